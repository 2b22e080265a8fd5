#pragma once

#include "ui/document/document.h"
#include "ui/lessons/marking.h"

namespace fuselens::ui {
class MainWindow;
}

namespace fuselens::ui::lessons {

/// Takes the window through a lesson: opens each page's graph, has replies marked, and notes progress.
///
/// A prediction's passes, and its dtype table, are held back until it is over, since the window would give the answer
/// away.
class Tutor : public QObject {
    Q_OBJECT

public:
    explicit Tutor(MainWindow& window);

    /// Reads in the background, and goes to where the user left off. If that fails, the window says why, and what was
    /// open stays open.
    void open(const QString& folder);
    /// Shelves the user's folder of one or several lessons, and opens the first.
    void openOwn(const QString& folder);
    /// Leaves the graph as it is.
    void close();

    /// Null if none is open. Nothing below may then be read, and no command below does anything.
    const Lesson* lesson() const { return lesson_.get(); }
    std::size_t pageIndex() const { return pageIndex_; }
    const Page& page() const { return lesson_->pages[pageIndex_]; }
    /// Whether the window has the page's graph, however it has been edited since.
    bool isOnPage() const;
    /// Whether the challenge has been met, or its answer shown.
    bool isOver() const { return over_; }
    /// The marks of the last try.
    const std::vector<Outcome>& outcomes() const { return outcomes_; }
    /// The answer, if it was asked for.
    const QString& answer() const { return answer_; }

    /// Starts a page afresh.
    void goTo(std::size_t page);
    /// From the last page, opens the next lesson or else closes this one.
    void next();
    void back();
    /// The selection stands for the reply's nodes.
    void check(Reply reply);
    void showAnswer();
    /// Shows the nodes of a link, or copies a web address.
    void follow(const QUrl& link);

signals:
    /// Another page, or none, or the same page afresh.
    void pageChanged();
    /// isOver(), outcomes(), answer() or isOnPage() has changed.
    void stateChanged();

private:
    bool mayLeave();
    void enter(std::size_t page);
    void arrange();
    void makeRoomToType(bool typing);
    void withTruth(std::function<void(const Reply& truth)> use);
    void checkTask();
    void conclude(std::vector<Outcome> outcomes);
    void runPasses();
    void whenSettled(std::function<void()> action);

    MainWindow& window_;
    Document& document_;
    Job reading_, marking_;
    std::shared_ptr<const Lesson> lesson_;
    std::size_t pageIndex_ = 0;
    /// The input of the last page that was opened. Changes to it are exercises, which nobody is asked to save.
    std::shared_ptr<const Graph> exercise_;
    bool over_ = false;
    std::vector<Outcome> outcomes_;
    QString answer_;
    int usualTabsHeight_ = 0;       ///< While they are made taller.
    std::function<void()> waiting_; ///< For the Document to settle.
};

} // namespace fuselens::ui::lessons
