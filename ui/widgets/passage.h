#pragma once

#include <QTextLayout>
#include <QWidget>

#include <functional>
#include <string_view>
#include <vector>

/// Text with colours and links that is never read as markup, so that names from a file are safe in it.
namespace fuselens::ui {

enum class Ink : std::uint8_t { Text, Muted, Faint, Accent, Good, Warning, Error };
QColor colourOf(Ink ink);

struct Span {
    QString text{};
    Ink ink = Ink::Text;
    bool bold = false;
    bool monospace = false;
    std::function<void()> follow{}; ///< Makes it a link.

    static Span link(QString text, std::function<void()> follow)
    {
        return {.text = std::move(text), .ink = Ink::Accent, .follow = std::move(follow)};
    }
};

using Passage = std::vector<Span>;

QString plainText(const Passage& passage);
/// Appends `more`, after `separator` unless the passage is empty.
void append(Passage& passage, const QString& separator, Span more);
/// A name or sentence from a file, on one line and cut short if it is enormous.
QString oneLine(std::string_view text);
/// A tooltip that shows `text` as it is, wrapped.
QString plainTooltip(const QString& text);
/// For a menu or a button, where & would mark a shortcut.
QString plainLabel(QString text);

/// A Passage broken into lines. What does not fit in `mostLines` gives way to an ellipsis.
class PassageLayout {
public:
    PassageLayout(const Passage& passage, const QFont& font, int width, int mostLines);

    int lineCount() const { return layout_.lineCount(); }
    int height() const { return std::max(lineCount(), 1) * lineHeight_; }
    bool isElided() const { return elided_; }

    void draw(QPainter& painter, QPoint topLeft) const;
    /// Empty if there is no link at that point.
    std::function<void()> linkAt(QPoint point) const;
    /// The middle of the first character of a span.
    QPoint placeOf(std::size_t span) const;

    static int lineHeight(const QFont& font);

private:
    void breakLines(int width, int mostLines);

    const Passage& passage_;
    QTextLayout layout_;
    int lineHeight_;
    bool elided_ = false;
};

/// Shows a Passage, as tall as its width requires. Text that is cut short is whole in the tooltip.
class PassageLabel : public QWidget {
    Q_OBJECT

public:
    explicit PassageLabel(int mostLines, QWidget* parent = nullptr);

    void setPassage(Passage passage);
    void setMostLines(int mostLines);
    QString text() const { return plainText(passage_); }
    /// Where to click to follow the link with this text; null if there is none.
    QPoint placeOfLink(const QString& text) const;

    int heightForWidth(int width) const override;
    QSize sizeHint() const override;
    QSize minimumSizeHint() const override;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    PassageLayout laidOut(int width) const { return {passage_, font(), width, mostLines_}; }

    Passage passage_;
    int mostLines_;
};

} // namespace fuselens::ui
