#include "ui/lessons/tutor.h"

#include "core/ir/names.h"
#include "ui/canvas/graph_view.h"
#include "ui/editing/text_panel.h"
#include "ui/lessons/prose.h"
#include "ui/lessons/shelf.h"
#include "ui/plots/plots_panel.h"
#include "ui/window/main_window.h"

#include <QClipboard>
#include <QDir>
#include <QDockWidget>
#include <QTabWidget>
#include <QUndoStack>

namespace fuselens::ui::lessons {

namespace {

const QString messageTopic = QStringLiteral("lesson");

void showTab(MainWindow& window, const QString& title)
{
    for (const QTabWidget* tabs : window.findChildren<QTabWidget*>()) {
        for (int index = 0; index < tabs->count(); ++index) {
            if (tabs->tabText(index).startsWith(title, Qt::CaseInsensitive)) {
                window.showPanel(tabs->widget(index));
                return;
            }
        }
    }
    window.messages().postError(Tutor::tr("This page asks for a panel called '%1', and there is none.").arg(title));
}

/// The nodes with these names on either side of the Step.
std::vector<NodeId> nodesInView(const trace::Cursor& cursor, const std::vector<std::string>& names)
{
    std::vector<NodeId> nodes;
    for (const std::string& name : names) {
        const NodeId after = nodeNamed(cursor.after().graph, name), before = nodeNamed(cursor.before().graph, name);
        // A member of a fused node is best shown where it still stands in the open.
        const bool hidden = !after || cursor.after().graph.parent(after);
        if (const NodeId node = hidden && before ? before : after)
            nodes.push_back(node);
    }
    return nodes;
}

} // namespace

Tutor::Tutor(MainWindow& window)
    : QObject(&window), window_(window), document_(window.document()), reading_(document_.jobs()),
      marking_(document_.jobs())
{
    connect(&document_, &Document::opened, this, [this] {
        // Not at once, even with no pass to run: the panels still hold rows of the previous graph.
        waiting_ = [this] {
            if (isOnPage())
                arrange();
            emit stateChanged();
        };
    });
    connect(&document_, &Document::settled, this, [this] {
        if (const auto action = std::exchange(waiting_, {}))
            action();
    });
}

void Tutor::open(const QString& folder)
{
    window_.messages().dismiss(messageTopic);
    reading_.onFailed = [this, folder](const QString& cause) {
        window_.messages().post(
            {cause, Message::Tone::Error, {{tr("Read it again"), [this, folder] { open(folder); }}}, messageTopic});
    };
    reading_.start(
        tr("Reading the lesson"), [folder](const Progress& progress) { return readLesson(folder, progress); },
        [this](Lesson lesson) {
            if (!mayLeave())
                return;
            lesson_ = std::make_shared<const Lesson>(std::move(lesson));
            enter(bookmarkIn(*lesson_));
        });
}

void Tutor::openOwn(const QString& folder)
{
    const QString path = QDir(folder).absolutePath();
    const std::vector<Cover> covers = coversIn(path);
    if (!covers.empty())
        shelve(path);
    open(covers.empty() ? path : covers.front().folder);
}

void Tutor::close()
{
    marking_.cancel();
    waiting_ = {};
    lesson_.reset();
    makeRoomToType(false);
    emit pageChanged();
}

bool Tutor::isOnPage() const
{
    return lesson_ && document_.isOpen() && document_.pipeline().input == page().setup.pipeline.input;
}

void Tutor::goTo(std::size_t page)
{
    if (lesson_ && page < lesson_->pages.size() && mayLeave())
        enter(page);
}

void Tutor::next()
{
    if (!lesson_)
        return;
    if (pageIndex_ + 1 < lesson_->pages.size()) {
        goTo(pageIndex_ + 1);
        return;
    }
    setBookmark(*lesson_, 0);
    if (const std::optional<Cover> following = coverAfter(lesson_->cover.folder))
        open(following->folder);
    else
        close();
}

void Tutor::back()
{
    if (pageIndex_ > 0)
        goTo(pageIndex_ - 1);
}

bool Tutor::mayLeave()
{
    const bool isExercise =
        document_.isOpen() && document_.pipeline().input == exercise_ && document_.source().workspacePath.isEmpty();
    return isExercise || window_.mayDiscard();
}

void Tutor::enter(std::size_t index)
{
    marking_.cancel();
    waiting_ = {};
    pageIndex_ = index;
    over_ = false;
    outcomes_.clear();
    answer_.clear();
    setBookmark(*lesson_, index);
    makeRoomToType(false);

    const Setup& setup = page().setup;
    exercise_ = setup.pipeline.input;
    const QString dialect = QString::fromUtf8(nameOf(exercise_->dialect()));
    document_.open({.title = setup.graphFile, .format = dialect},
                   page().isPrediction() ? trace::Pipeline{.input = exercise_} : setup.pipeline,
                   landAt(setup.step.value_or(0)));
    emit pageChanged();
}

void Tutor::arrange()
{
    const Setup& setup = page().setup;
    window_.canvas().setSides(setup.sides);
    window_.canvas().setFocus();
    if (page().isPrediction() && !over_)
        return;
    if (!setup.panel.isEmpty())
        showTab(window_, setup.panel);
    makeRoomToType(setup.panel.compare("Text", Qt::CaseInsensitive) == 0);
    if (!setup.chart.isEmpty()) {
        window_.showPanel(&window_.part<PlotsPanel>());
        window_.part<PlotsPanel>().showKind(setup.chart);
    }
}

/// The tabs are usually too low to show a whole graph as text.
void Tutor::makeRoomToType(bool typing)
{
    auto* tabs = window_.findChild<QDockWidget*>("details");
    if (typing && usualTabsHeight_ == 0) {
        usualTabsHeight_ = tabs->height();
        window_.resizeDocks({tabs}, {std::max(tabs->height(), window_.height() * 2 / 5)}, Qt::Vertical);
    } else if (!typing && usualTabsHeight_ != 0) {
        window_.resizeDocks({tabs}, {std::exchange(usualTabsHeight_, 0)}, Qt::Vertical);
    }
}

void Tutor::whenSettled(std::function<void()> action)
{
    if (document_.isSettled())
        action();
    else
        waiting_ = std::move(action);
}

void Tutor::withTruth(std::function<void(const Reply&)> use)
{
    marking_.start(
        tr("Running the passes"),
        [pipeline = page().setup.pipeline, topic = page().challenge->topic](const Progress& progress) {
            return topic->truth(std::make_shared<const trace::Trace>(pipeline, progress), progress);
        },
        std::move(use));
}

void Tutor::check(Reply reply)
{
    if (!isOnPage() || !page().challenge || over_)
        return;
    if (!page().isPrediction() && window_.part<TextPanel>().hasDraft()) {
        conclude(
            {{false, tr("What you typed in the Text tab is not in the graph yet. Apply or revert it, then check.")}});
        return;
    }
    if (!page().isPrediction()) {
        whenSettled([this] { checkTask(); });
        return;
    }
    reply.nodes = document_.selection();
    withTruth([this, reply](const Reply& truth) {
        conclude({markPrediction(*page().challenge->topic, reply, truth, *exercise_)});
    });
}

void Tutor::checkTask()
{
    marking_.start(
        tr("Checking the task"),
        [goals = page().challenge->goals, pipeline = document_.pipeline(), earlier = document_.cursor().sharedTrace(),
         selection = document_.selection()](const Progress& progress) {
            const auto trace = std::make_shared<const trace::Trace>(pipeline, progress, earlier.get());
            return markTask(goals, trace, selection, progress);
        },
        [this](std::vector<Outcome> outcomes) { conclude(std::move(outcomes)); });
}

void Tutor::conclude(std::vector<Outcome> outcomes)
{
    outcomes_ = std::move(outcomes);
    over_ = std::ranges::all_of(outcomes_, &Outcome::met);
    if (over_) {
        setSolved(*lesson_, page());
        if (page().isPrediction())
            runPasses();
        else if (document_.source().workspacePath.isEmpty())
            document_.undoStack().setClean();
    }
    emit stateChanged();
}

void Tutor::runPasses()
{
    document_.select({});
    document_.change(tr("Run the passes"), page().setup.pipeline, landAt(page().setup.step.value_or(lastStep)));
    document_.undoStack().setClean();
    arrange();
}

void Tutor::showAnswer()
{
    if (!isOnPage() || !page().challenge || over_)
        return;
    const auto finish = [this](const QString& answer) {
        over_ = true;
        outcomes_.clear();
        answer_ = answer;
        emit stateChanged();
    };
    if (page().isPrediction()) {
        withTruth([this, finish](const Reply& truth) {
            finish(tr("The answer: %1.").arg(wordsFor(truth, *exercise_)));
            runPasses();
        });
        return;
    }
    marking_.start(
        tr("Solving the task"),
        [task = *page().challenge](const Progress& progress) {
            return viewingOf(task.goals, std::make_shared<const trace::Trace>(task.solution, progress), progress);
        },
        [this, finish](const Viewing& viewing) {
            document_.change(tr("Show a solution"), page().challenge->solution, landAt(viewing.position));
            document_.undoStack().setClean();
            whenSettled([this, viewing] {
                document_.seek(viewing.position);
                document_.reveal(viewing.selection);
            });
            finish(tr("The window shows one solution. Start over to try it yourself."));
        });
}

void Tutor::follow(const QUrl& link)
{
    const std::vector<std::string> names = nodesLinkedBy(link.toString());
    if (names.empty()) {
        QGuiApplication::clipboard()->setText(link.toString());
        window_.showStatus(tr("Copied %1").arg(link.toString()));
        return;
    }
    if (!isOnPage())
        return;
    trace::Cursor cursor = document_.cursor();
    for (std::size_t position = 0; nodesInView(cursor, names).size() < names.size(); ++position) {
        if (position > cursor.trace().stepCount()) {
            window_.showStatus(tr("That is not in the graph at present."));
            return;
        }
        cursor.seek(position);
    }
    document_.seek(cursor.position());
    document_.reveal(nodesInView(cursor, names));
}

} // namespace fuselens::ui::lessons
