#pragma once

#include <QImage>
#include <QMap>
#include <QTextBrowser>

#include <string>
#include <vector>

namespace fuselens::ui::lessons {

/// The names in "node:a,b"; none for any other address.
std::vector<std::string> nodesLinkedBy(const QString& address);

/// A lesson's Markdown. HTML in it is only text, and it loads nothing: its images are those that it is handed.
class Prose : public QTextDocument {
public:
    explicit Prose(const QString& markdown, QMap<QString, QImage> images = {}, QObject* parent = nullptr);

    /// Gives links, code and paragraphs the theme's look.
    void dress();
    /// Shrinks the images that are wider.
    void fitImages(double width);

protected:
    QVariant loadResource(int type, const QUrl& name) override;

private:
    QMap<QString, QImage> images_;
};

/// Shows Prose at its full height, and hides when there is none. It follows no link, and only emits anchorClicked.
class ProseView : public QTextBrowser {
public:
    explicit ProseView(QWidget* parent = nullptr);

    void setProse(const QString& markdown, const QMap<QString, QImage>& images = {});

protected:
    void changeEvent(QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void rebuild();
    void fit();

    QString markdown_;
    QMap<QString, QImage> images_;
    Prose* prose_ = nullptr;
};

} // namespace fuselens::ui::lessons
