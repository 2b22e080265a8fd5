#pragma once

#include "ui/widgets/passage.h"

#include <QListView>

namespace fuselens::ui {

/// A sentence about some nodes.
struct Note {
    Span mark;
    Passage text;
    Passage tail{}; ///< At the right: the rule or guard, and a link that acts on it.
};

struct NamedLink {
    QString name;
    std::function<void()> follow;
};

/// The sentence, with a link wherever one of the names stands as a whole word.
Passage linkNames(const QString& sentence, const std::vector<NamedLink>& links);

/// A list of Notes, each made only when it is on screen.
class NoteList : public QListView {
    Q_OBJECT

public:
    explicit NoteList(QWidget* parent = nullptr);

    /// `whenEmpty` is shown if there are none.
    void setNotes(std::size_t count, std::function<Note(std::size_t row)> noteAt, const QString& whenEmpty);
    /// Makes a row current without emitting chosen().
    void mark(std::size_t row);
    /// Where in the viewport to click to follow a link in a row's tail.
    QPoint placeOfTailLink(std::size_t row) const;

signals:
    /// By a click or by the keyboard.
    void chosen(std::size_t row);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    class Model;
    class Delegate;
    std::function<void()> linkAt(QPoint point) const;

    Model* model_;
    QString whenEmpty_;
};

} // namespace fuselens::ui
