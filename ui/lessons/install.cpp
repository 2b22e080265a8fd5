#include "ui/lessons/install.h"

#include "core/base/files.h"
#include "core/base/wording.h"
#include "ui/canvas/graph_view.h"
#include "ui/lessons/lesson_panel.h"
#include "ui/lessons/presenter.h"
#include "ui/lessons/shelf.h"
#include "ui/lessons/slides.h"
#include "ui/widgets/passage.h"
#include "ui/window/main_window.h"

#include <QDockWidget>
#include <QFileDialog>
#include <QMessageBox>

namespace fuselens::ui {

namespace {

using namespace lessons;

QString tr(const char* text)
{
    return MainWindow::tr(text);
}

/// Over the pipeline, of which a lesson needs only a few rows.
QDockWidget& addPanel(MainWindow& window, Tutor& tutor)
{
    auto* panel = new LessonPanel(tutor, window.document());
    QDockWidget* dock = window.addDock("learn", tr("Learn"), panel, Qt::LeftDockWidgetArea);
    dock->hide();
    auto* pipeline = window.findChild<QDockWidget*>("pipeline");
    window.splitDockWidget(dock, pipeline, Qt::Vertical);
    const auto makeRoom = [&window, dock, pipeline] {
        const QFontMetrics metrics = window.fontMetrics();
        const int width = std::max(dock->width(), std::min(27 * metrics.height(), window.width() * 3 / 10));
        const int below = 13 * metrics.height();
        window.resizeDocks({dock}, {width}, Qt::Horizontal);
        window.resizeDocks({dock, pipeline}, {dock->height() + pipeline->height() - below, below}, Qt::Vertical);
    };
    // The other docks come back only once a graph is open.
    const auto isNew = std::make_shared<bool>(true);
    QObject::connect(&tutor, &Tutor::pageChanged, dock, [&window, panel] { window.showPanel(panel); });
    QObject::connect(&window.document(), &Document::opened, dock, [&tutor, dock, makeRoom, isNew] {
        if (tutor.isOnPage() && *isNew)
            QTimer::singleShot(0, dock, makeRoom);
        *isNew = !tutor.isOnPage();
    });
    return *dock;
}

void addShelves(MainWindow& window, Tutor& tutor)
{
    for (const Shelf shelf : shelves) {
        const auto entries = [&tutor, shelf] {
            std::vector<WelcomeEntry> made;
            for (const Cover& cover : coversOn(shelf))
                made.push_back(
                    {labelOf(cover), cover.summary, [&tutor, folder = cover.folder] { tutor.open(folder); }});
            return made;
        };
        window.addWelcomeSection(titleOf(shelf), entries);
        QMenu* menu = window.menu(Menu::Learn).addMenu('&' + titleOf(shelf));
        QObject::connect(menu, &QMenu::aboutToShow, menu, [menu, entries, shelf] {
            menu->clear();
            for (const WelcomeEntry& entry : entries())
                menu->addAction(plainLabel(entry.title), menu, entry.open);
            if (shelf == Shelf::Own) {
                const bool any = !menu->isEmpty();
                menu->addSeparator();
                menu->addAction(tr("Clear this list"), menu, clearOwnShelf)->setEnabled(any);
            }
        });
    }
}

void addLessonCommands(MainWindow& window, Tutor& tutor, QDockWidget& dock)
{
    const auto command = [&](const char* text, const QKeySequence& key, std::function<void()> action) {
        return window.addCommand(Menu::Learn, tr(text), key, Needs::Nothing, std::move(action));
    };
    command("&Open a lesson folder…", {}, [&] {
        if (const QString folder = QFileDialog::getExistingDirectory(&window, tr("Open a lesson folder"));
            !folder.isEmpty())
            tutor.openOwn(folder);
    });
    command("&Forget my progress…", {}, [&] {
        if (QMessageBox::question(&window, tr("Forget progress"), tr("Mark every lesson as not begun?"))
            != QMessageBox::Yes)
            return;
        forgetProgress();
        tutor.close();
    });
    window.menu(Menu::Learn).addSeparator();
    const QList<QAction*> inLesson{
        command("&Next page", Qt::ALT | Qt::Key_PageDown, [&] { tutor.next(); }),
        command("Pre&vious page", Qt::ALT | Qt::Key_PageUp, [&] { tutor.back(); }),
        command("&Read the lesson's files again", {}, [&] { tutor.open(tutor.lesson()->cover.folder); })};
    command("&Close the Learn panel", {}, [&] {
        tutor.close();
        dock.hide();
    });
    const auto refresh = [&tutor, inLesson] {
        for (QAction* action : inLesson)
            action->setEnabled(tutor.lesson() != nullptr);
    };
    QObject::connect(&tutor, &Tutor::pageChanged, &window, refresh);
    refresh();
    window.menu(Menu::Learn).addSeparator();
}

/// Lists the stages that took a Step, and saves the chosen one's slides.
class SlidesMenu : public QMenu {
public:
    explicit SlidesMenu(MainWindow& window)
        : QMenu(tr("&Slides of a pass"), &window), window_(window),
          saving_(window.document().jobs(), Jobs::Kind::Saving)
    {
        setObjectName("slides");
        connect(this, &QMenu::aboutToShow, this, &SlidesMenu::list);
    }

private:
    void list()
    {
        clear();
        const SharedTrace trace = window_.document().isOpen() ? window_.document().cursor().sharedTrace() : nullptr;
        for (std::size_t run = 0; trace && run < trace->runs().size(); ++run) {
            if (const trace::StageRun& stage = trace->runs()[run]; stage.stepCount() > 0) {
                addAction(plainLabel(oneLine(stage.stage.name + ", " + counted(stage.stepCount(), "Step") + "…")), this,
                          [this, trace, run] { choosePath(trace, run); });
            }
        }
        if (isEmpty())
            addAction(tr("No pass has taken a Step"))->setEnabled(false);
    }

    void choosePath(const SharedTrace& trace, std::size_t run)
    {
        auto* dialog = new QFileDialog(&window_, tr("Save slides"), {}, tr("PDF document (*.pdf)"));
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        dialog->setAcceptMode(QFileDialog::AcceptSave);
        dialog->setDefaultSuffix("pdf");
        dialog->selectFile(oneLine(trace->runs()[run].stage.name).replace('/', '-') + ".pdf");
        connect(dialog, &QFileDialog::fileSelected, this, [this, trace, run](const QString& path) {
            saving_.start(
                tr("Making slides"),
                [trace, run, path, title = window_.document().source().title,
                 direction = window_.canvas().options().direction](const Progress& progress) {
                    writeFile(path.toStdString(), slidesOf(trace, run, title, direction, progress).toStdString());
                    return QFileInfo(path).fileName();
                },
                [this](const QString& name) { window_.showStatus(tr("Saved %1.").arg(name)); });
        });
        dialog->open();
    }

    MainWindow& window_;
    Job saving_;
};

} // namespace

void installLessons(MainWindow& window)
{
    auto* tutor = new Tutor(window);
    QDockWidget& dock = addPanel(window, *tutor);
    addShelves(window, *tutor);
    addLessonCommands(window, *tutor, dock);
    new Presenter(window, *tutor, dock);
    window.menu(Menu::Learn).addMenu(new SlidesMenu(window));
}

} // namespace fuselens::ui
