#pragma once

#include <QPlainTextEdit>
#include <QTimer>

#include <vector>

namespace fuselens::ui {

/// An editor for graphs, rules and generated code. It colours only the lines on screen, so any length of text opens
/// quickly.
class CodeEditor : public QPlainTextEdit {
    Q_OBJECT

public:
    struct Underline {
        int line = 1;
        int column = 0; ///< From 1, in bytes of UTF-8; 0 for the whole line.
        bool isError = true;
        QString message{};
    };

    enum class Tint : std::uint8_t { None, Removed, Added, Changed, Gap };

    explicit CodeEditor(QWidget* parent = nullptr);

    /// Replaces only the lines that differ, so the view stays where it is. Does not emit typed().
    void showText(const QString& text);
    /// Whether a line that starts with + or − is coloured as added or removed.
    void setDiff(bool diff) { diff_ = diff; }
    /// A background and a sign in the margin for each line, from the first on.
    void setTints(std::vector<Tint> tints);
    const std::vector<Tint>& tints() const { return tints_; }
    void setUnderlines(std::vector<Underline> underlines);
    const std::vector<Underline>& underlines() const { return underlines_; }
    /// Shades these lines, which count from 1.
    void setMarkedLines(std::vector<int> lines);
    const std::vector<int>& markedLines() const { return marked_; }
    /// Puts the caret there without emitting lineChosen().
    void goToLine(int line);

    /// Fills `panel` with this editor, over a bar that has `status` at the left and `controls` at the right.
    void placeIn(QWidget& panel, QWidget* status, std::initializer_list<QWidget*> controls);

signals:
    void typed();
    /// The user moved the caret to another line.
    void lineChosen(int line);

protected:
    void insertFromMimeData(const QMimeData* source) override;
    bool viewportEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void changeEvent(QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void colourVisibleLines();
    void decorate();

    QTimer colouring_;
    std::vector<Underline> underlines_;
    std::vector<Tint> tints_;
    std::vector<int> marked_;
    int caretLine_ = 0;
    bool diff_ = false;
    bool quiet_ = false; ///< The program, and not the user, is changing the text or the caret.
};

} // namespace fuselens::ui
