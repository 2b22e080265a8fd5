#pragma once

#include <QWidget>

namespace fuselens::ui {

class Document;
class PassageLabel;

/// Above the canvas: what the Step did and why, what it saved, and whether the graph is still right. Its height never
/// depends on the text, so that stepping does not shift the picture.
class StepBanner : public QWidget {
    Q_OBJECT

public:
    explicit StepBanner(Document& document, QWidget* parent = nullptr);

    QString sentence() const;
    QString verdicts() const;
    QSize sizeHint() const override;

protected:
    void resizeEvent(QResizeEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    void refresh();
    void shareLines();

    Document& document_;
    PassageLabel* sentence_;
    PassageLabel* verdicts_;
};

} // namespace fuselens::ui
