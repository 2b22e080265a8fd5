#include "ui/window/main_window.h"

#include "ui/canvas/graph_view.h"
#include "ui/debugging/install.h"
#include "ui/editing/install.h"
#include "ui/explore/install.h"
#include "ui/export/install.h"
#include "ui/fusion/install.h"
#include "ui/lessons/install.h"
#include "ui/panels/inspector.h"
#include "ui/panels/pipeline_panel.h"
#include "ui/panels/problems_panel.h"
#include "ui/panels/remarks_panel.h"
#include "ui/panels/step_banner.h"
#include "ui/panels/transport.h"
#include "ui/plots/cost_plots.h"
#include "ui/plots/plot_view.h"
#include "ui/plots/plots_panel.h"
#include "ui/values/install.h"
#include "ui/window/activity_bar.h"
#include "ui/window/canvas_link.h"
#include "ui/window/docks.h"
#include "ui/window/help_commands.h"
#include "ui/window/menu_keys.h"
#include "ui/window/open_commands.h"
#include "ui/window/welcome_page.h"
#include "ui/workspace/recovery.h"

#include <QApplication>
#include <QBoxLayout>
#include <QCloseEvent>
#include <QDockWidget>
#include <QLabel>
#include <QMenuBar>
#include <QMimeData>
#include <QStackedWidget>
#include <QStatusBar>
#include <QTabWidget>
#include <QToolBar>
#include <QUndoStack>

namespace fuselens::ui {

namespace {

constexpr int statusMilliseconds = 6000;

class BottomTabs : public QTabWidget {
public:
    QSize sizeHint() const override { return {600, 9 * fontMetrics().height()}; }
    QSize minimumSizeHint() const override { return {200, 3 * fontMetrics().height()}; }
};

} // namespace

struct MainWindow::Parts {
    MainWindow& window;
    Document* document = new Document;
    GraphView* canvas = new GraphView;
    MessageBar* messages = new MessageBar;
    WelcomePage* welcome = new WelcomePage;
    QStackedWidget* pages = new QStackedWidget;
    QVBoxLayout* workArea = nullptr;
    QToolBar* toolbar = nullptr;
    QLabel* sourceLabel = new QLabel;
    QTabWidget* tabs = new BottomTabs;
    Docks* docks = new Docks(window);
    PipelinePanel* pipeline = new PipelinePanel(*document);
    ProblemsPanel* problems = new ProblemsPanel(*document);
    Inspector* inspector = new Inspector(*document);
    PlotsPanel* plots = new PlotsPanel(*document);
    Transport* transport = new Transport(*document, [this] { return canvas->isDrawn(); }, &window);
    Saving* saving = nullptr;
    std::vector<QMenu*> menus{};
    std::vector<std::pair<QPointer<QAction>, Needs>> commands{};

    void buildFrame();
    void buildPanels();
    void addOwnCommands();
    void addLastCommands();
    void connectMessages();
    void showPage() const;
    void refreshCommands() const;
    void refreshTitle() const;
};

void MainWindow::Parts::buildFrame()
{
    for (const QString& title :
         {tr("&File"), tr("&Edit"), tr("&View"), tr("&Passes"), tr("&Debug"), tr("&Learn"), tr("&Help")})
        menus.push_back(window.menuBar()->addMenu(title));
    toolbar = window.addToolBar(tr("Toolbar"));
    toolbar->setObjectName("toolbar");
    toolbar->setMovable(false);
    toolbar->toggleViewAction()->setVisible(false);

    auto* work = new QWidget;
    workArea = new QVBoxLayout(work);
    workArea->addWidget(new StepBanner(*document));
    workArea->addWidget(canvas, 1);
    pages->addWidget(welcome);
    pages->addWidget(work);
    auto* centre = new QWidget;
    auto* column = new QVBoxLayout(centre);
    column->addWidget(messages);
    column->addWidget(pages, 1);
    for (QVBoxLayout* layout : {workArea, column}) {
        layout->setContentsMargins({});
        layout->setSpacing(0);
    }
    window.setCentralWidget(centre);

    sourceLabel->setTextFormat(Qt::PlainText);
    sourceLabel->setProperty("role", "muted");
    sourceLabel->setIndent(8);
    window.statusBar()->setSizeGripEnabled(false);
    window.statusBar()->addWidget(sourceLabel);
    window.statusBar()->addPermanentWidget(new ActivityBar(document->jobs()));
}

void MainWindow::Parts::buildPanels()
{
    docks->add("pipeline", tr("Pipeline"), pipeline, Qt::LeftDockWidgetArea);
    docks->add("node", tr("Node"), inspector, Qt::RightDockWidgetArea);
    docks->add("chart", tr("Chart"), plots, Qt::RightDockWidgetArea, Docks::Heading::Grip);
    QDockWidget* details =
        docks->add("details", tr("Problems and details"), tabs, Qt::BottomDockWidgetArea, Docks::Heading::Grip);
    // A list of notes does with a few lines; text and tables do not.
    connect(tabs, &QTabWidget::currentChanged, details, [this, details] {
        const int roomy = std::min(20 * tabs->fontMetrics().height(), window.height() / 3);
        if (qobject_cast<NoteList*>(tabs->currentWidget()) == nullptr && details->height() < roomy)
            window.resizeDocks({details}, {roomy}, Qt::Vertical);
    });

    auto* remarks = new RemarksPanel(*document);
    window.addTab(tr("Problems"), problems);
    window.addTab(tr("Not fused"), remarks);
    for (PlotKind& kind : costPlots())
        plots->addKind(std::move(kind));

    connect(problems, &ProblemsPanel::titleChanged, &window,
            [this](const QString& title) { window.setTabTitle(problems, title); });
    connect(remarks, &RemarksPanel::titleChanged, &window,
            [this, remarks](const QString& title) { window.setTabTitle(remarks, title); });
    connect(inspector, &Inspector::bodyRequested, canvas, &GraphView::openBody);
    connect(pipeline, &PipelinePanel::addMenuOpening, &window, &MainWindow::addPassMenuOpening);
    connect(pipeline, &PipelinePanel::openRequested, &window,
            [this](const trace::Request& request) { window.open(request); });
}

void MainWindow::Parts::addOwnCommands()
{
    toolbar->addAction(installOpening(window, *welcome));
    toolbar->actions().back()->setIconText(tr("Open"));
    toolbar->addSeparator();
    transport->fillToolbar(*toolbar);
    auto* gap = new QWidget;
    QSizePolicy yielding(QSizePolicy::Expanding, QSizePolicy::Preferred);
    yielding.setHorizontalStretch(1);
    gap->setSizePolicy(yielding);
    toolbar->addWidget(gap);
    installCanvas(window);
    toolbar->addSeparator();

    QMenu& passes = window.menu(Menu::Passes);
    transport->fillMenu(passes);
    passes.addSeparator();
    pipeline->fillMenu(passes);
    passes.addSeparator();

    const auto goToProblem = [this](bool forward) {
        window.showPanel(problems);
        problems->goToNext(forward);
    };
    window.addCommand(Menu::Debug, tr("&Next problem"), Qt::Key_F8, Needs::Graph, [=] { goToProblem(true); });
    window.addCommand(Menu::Debug, tr("&Previous problem"), Qt::SHIFT | Qt::Key_F8, Needs::Graph,
                      [=] { goToProblem(false); });
    QAction* checking = window.addCommand(Menu::Debug, tr("Check &values at every Step"), {}, Needs::Nothing,
                                          [this] { document->setChecksValues(!document->checksValues()); });
    checking->setCheckable(true);
    checking->setChecked(document->checksValues());
    window.menu(Menu::Debug).addSeparator();

    QAction* newGraph = installEditing(window, *inspector);
    welcome->addCommand(tr("Start an empty graph"), newGraph);
    QMenu& file = window.menu(Menu::File);
    file.insertAction(file.actions().front(), newGraph);
    saving = new Saving(window);
    new Recovery(window, *saving);
}

void MainWindow::Parts::addLastCommands()
{
    window.menu(Menu::File).addSeparator();
    window.addCommand(Menu::File, tr("&Close"), Qt::CTRL | Qt::Key_W, Needs::Graph, [this] {
        if (window.mayDiscard())
            document->close();
    });
    window.addCommand(Menu::File, tr("&Quit"), Qt::CTRL | Qt::Key_Q, Needs::Nothing, QApplication::closeAllWindows);
    window.menu(Menu::View).addSeparator();
    window.menu(Menu::View).addMenu(&plots->menu());
    window.menu(Menu::View).addMenu(&docks->menu());
    installHelp(window);
    for (QMenu* menu : menus)
        menu->menuAction()->setVisible(!menu->isEmpty());
}

void MainWindow::Parts::connectMessages()
{
    connect(document, &Document::failed, messages, &MessageBar::postError);
    connect(document, &Document::openFailed, messages, &MessageBar::postError);
    connect(&plots->view(), &PlotView::saveFailed, messages, &MessageBar::postError);
    connect(document, &Document::edited, messages, [this] { messages->dismiss({}); });
    connect(document, &Document::opened, messages, [this] {
        messages->clear();
        if (const QStringList& notices = document->source().notices; !notices.isEmpty())
            messages->post({notices.join('\n'), Message::Tone::Warning, {}, "notices"});
    });
    connect(document, &Document::pipelineChanged, messages, [this] { messages->dismiss("interrupted"); });
    connect(document, &Document::interrupted, messages, [this] {
        messages->post({tr("Some passes have not run."),
                        Message::Tone::Note,
                        {{tr("Run them"), [this] { document->resume(); }}},
                        "interrupted"});
    });
}

void MainWindow::Parts::showPage() const
{
    pages->setCurrentIndex(document->isOpen() ? 1 : 0);
    docks->setAway(!document->isOpen());
    toolbar->setVisible(document->isOpen());
    if (document->isOpen())
        canvas->setFocus();
}

void MainWindow::Parts::refreshCommands() const
{
    for (const auto& [action, needs] : commands) {
        if (action)
            action->setEnabled(needs == Needs::Graph ? document->isOpen() : !document->selection().empty());
    }
}

void MainWindow::Parts::refreshTitle() const
{
    const Source& source = document->source();
    const QString name = source.workspacePath.isEmpty() ? source.title : source.workspacePath.section('/', -1);
    window.setWindowTitle(document->isOpen() ? QString(name).replace("[*]", "[*][*]") + "[*] – Fuselens"
                                             : "[*]Fuselens");
    static const QHash<QString, QString> formatNames{{"fx", "torch.fx"},
                                                     {"torchscript", "TorchScript"},
                                                     {"jit2017", "JIT of 2017"},
                                                     {"onnx", "ONNX"},
                                                     {"concrete", "Concrete"}};
    const QString format = formatNames.value(source.format, source.format);
    sourceLabel->setText(document->isOpen()
                             ? window.fontMetrics().elidedText(name, Qt::ElideMiddle, 480) + "  ·  " + format
                             : QString());
}

MainWindow::MainWindow() : parts_(new Parts{*this})
{
    Parts& parts = *parts_;
    setAcceptDrops(true);
    new MenuKeys(this);
    parts.buildFrame();
    parts.buildPanels();
    parts.connectMessages();
    parts.addOwnCommands();
    connect(parts.document, &Document::opened, this, [&parts] {
        parts.showPage();
        parts.refreshTitle();
    });
    connect(parts.document, &Document::sourceChanged, this, [&parts] { parts.refreshTitle(); });
    connect(parts.document, &Document::selectionChanged, this, [&parts] { parts.refreshCommands(); });

    for (const auto install :
         {installValues, installFusion, installDebugging, installExplore, installExport, installLessons})
        install(*this);

    parts.addLastCommands();
    parts.docks->restore();
    parts.showPage();
    parts.refreshTitle();
}

MainWindow::~MainWindow()
{
    // Children are destroyed in the order of their adoption, so the Document outlives every panel.
    Document& document = *parts_->document;
    for (QObject* sender :
         std::initializer_list<QObject*>{&document, &document.jobs(), &document.undoStack(), parts_->canvas})
        sender->blockSignals(true);
    document.setParent(this);
}

Document& MainWindow::document() const
{
    return *parts_->document;
}

GraphView& MainWindow::canvas() const
{
    return *parts_->canvas;
}

MessageBar& MainWindow::messages() const
{
    return *parts_->messages;
}

void MainWindow::showStatus(const QString& text)
{
    statusBar()->showMessage(text, statusMilliseconds);
}

void MainWindow::open(trace::Request request, Landing landing)
{
    if (!mayDiscard())
        return;
    if (request.paths.size() == 1 && request.paths.front().ends_with(workspaceExtension.data()))
        parts_->saving->openWorkspace(QString::fromStdString(request.paths.front()), Saving::Origin::Saved,
                                      std::move(landing));
    else
        document().open(std::move(request), std::move(landing));
}

bool MainWindow::mayDiscard()
{
    return parts_->saving->mayDiscard();
}

QMenu& MainWindow::menu(Menu which) const
{
    return *parts_->menus[static_cast<std::size_t>(which)];
}

QAction* MainWindow::addCommand(Menu menu, const QString& text, const QKeySequence& shortcut, Needs needs,
                                std::function<void()> action)
{
    QAction* command = this->menu(menu).addAction(text, shortcut, this, std::move(action));
    if (needs != Needs::Nothing)
        parts_->commands.emplace_back(command, needs);
    parts_->refreshCommands();
    return command;
}

void MainWindow::addToToolbar(QAction* action)
{
    parts_->toolbar->addAction(action);
}

void MainWindow::addToToolbar(QWidget* widget)
{
    parts_->toolbar->addWidget(widget);
}

QDockWidget* MainWindow::addDock(const QString& id, const QString& title, QWidget* panel, Qt::DockWidgetArea area)
{
    QDockWidget* dock = parts_->docks->add(id, title, panel, area);
    dock->hide();
    return dock;
}

void MainWindow::addBanner(QWidget* banner)
{
    parts_->workArea->insertWidget(0, banner);
}

void MainWindow::addTab(const QString& title, QWidget* panel)
{
    parts_->tabs->addTab(panel, title);
}

void MainWindow::setTabTitle(QWidget* panel, const QString& title)
{
    const int index = parts_->tabs->indexOf(panel);
    if (parts_->tabs->tabText(index) != title)
        parts_->tabs->setTabText(index, title);
}

void MainWindow::showPanel(QWidget* panel)
{
    if (parts_->tabs->indexOf(panel) >= 0)
        parts_->tabs->setCurrentWidget(panel);
    for (QWidget* holder = panel; holder != nullptr; holder = holder->parentWidget()) {
        if (auto* dock = qobject_cast<QDockWidget*>(holder)) {
            dock->show();
            dock->raise();
        }
    }
}

void MainWindow::addInspectorSection(QWidget* section)
{
    parts_->inspector->addSection(section);
}

void MainWindow::addPlot(PlotKind kind)
{
    parts_->plots->addKind(std::move(kind));
}

void MainWindow::showPlot(const QString& title)
{
    showPanel(parts_->plots);
    parts_->plots->showKind(title);
}

void MainWindow::addFixFinder(FixFinder finder)
{
    parts_->problems->addFixFinder(std::move(finder));
}

void MainWindow::addWelcomeSection(const QString& title, std::function<std::vector<WelcomeEntry>()> entries)
{
    parts_->welcome->addSection(title, std::move(entries));
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    event->setAccepted(mayDiscard());
    if (event->isAccepted())
        parts_->docks->save();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    if (event->source() == nullptr && (event->mimeData()->hasUrls() || event->mimeData()->hasText()))
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event)
{
    const std::optional<trace::Request> request = requestFor(*event->mimeData());
    if (!request)
        return;
    event->setDropAction(Qt::CopyAction);
    event->accept();
    // Later, so that the program it was dragged from is not held up by a question about unsaved work.
    QTimer::singleShot(0, this, [this, request] { open(*request); });
}

} // namespace fuselens::ui
