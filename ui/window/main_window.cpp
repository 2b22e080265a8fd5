#include "ui/window/main_window.h"

#include "core/ir/dialect.h"
#include "ui/canvas/graph_view.h"
#include "ui/widgets/note_list.h"
#include "ui/window/activity_bar.h"
#include "ui/window/centre_views.h"
#include "ui/window/docks.h"
#include "ui/window/help_commands.h"
#include "ui/window/menu_keys.h"
#include "ui/window/open_commands.h"
#include "ui/window/welcome_page.h"

#include <QApplication>
#include <QBoxLayout>
#include <QCloseEvent>
#include <QDockWidget>
#include <QLabel>
#include <QMenuBar>
#include <QMimeData>
#include <QStackedWidget>
#include <QStatusBar>
#include <QTabBar>
#include <QTabWidget>
#include <QToolBar>
#include <QUndoStack>

namespace fuselens::ui {

namespace {

constexpr int statusMilliseconds = 6000;

class BottomTabs : public QTabWidget {
public:
    /// Titles shorten where there is little room, so that every tab stays in sight.
    BottomTabs()
    {
        setUsesScrollButtons(false);
        setElideMode(Qt::ElideRight);
    }

    QSize sizeHint() const override { return {600, 9 * fontMetrics().height()}; }
    /// Only the open tab counts, and only the height that it sets itself.
    QSize minimumSizeHint() const override
    {
        const int asked = currentWidget() != nullptr ? currentWidget()->minimumHeight() : 0;
        constexpr int frame = 2;
        return {200, std::max(3 * fontMetrics().height(), tabBar()->sizeHint().height() + frame + asked)};
    }
};

} // namespace

struct MainWindow::Parts {
    MainWindow& window;
    std::span<const Feature> features;
    Document* document = new Document;
    GraphView* canvas = new GraphView;
    MessageBar* messages = new MessageBar;
    WelcomePage* welcome = new WelcomePage;
    QStackedWidget* pages = new QStackedWidget;
    QVBoxLayout* workArea = nullptr;
    QToolBar* toolbar = nullptr;
    QLabel* sourceLabel = new QLabel;
    QTabWidget* tabs = nullptr;
    Docks* docks = new Docks(window);
    std::vector<std::function<bool()>> discardChecks{};
    std::vector<std::function<bool(const trace::Request&, const Landing&)>> openers{};
    std::vector<QMenu*> viewMenus{};
    std::vector<QMenu*> menus{};
    std::vector<std::pair<QPointer<QAction>, Needs>> commands{};

    void buildFrame();
    void buildTabs();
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

    workArea->addWidget(new CentreViews(window), 1);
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

void MainWindow::Parts::buildTabs()
{
    tabs = new BottomTabs;
    QDockWidget* details =
        docks->add("details", tr("Problems and details"), tabs, Qt::BottomDockWidgetArea, Docks::Heading::Grip);
    // A list of notes does with a few lines; text and tables do not.
    connect(tabs, &QTabWidget::currentChanged, details, [this, details] {
        const int roomy = std::min(20 * tabs->fontMetrics().height(), window.height() / 3);
        if (qobject_cast<NoteList*>(tabs->currentWidget()) == nullptr && details->height() < roomy)
            window.resizeDocks({details}, {roomy}, Qt::Vertical);
    });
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
    for (QMenu* menu : viewMenus)
        window.menu(Menu::View).addMenu(menu);
    window.menu(Menu::View).addMenu(&docks->menu());
    installHelp(window);
    for (QMenu* menu : menus)
        menu->menuAction()->setVisible(!menu->isEmpty());
}

void MainWindow::Parts::connectMessages()
{
    connect(document, &Document::failed, messages, &MessageBar::postError);
    connect(document, &Document::openFailed, messages, &MessageBar::postError);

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
    const std::optional<Dialect> dialect = dialectNamed(source.format.toStdString());
    const QString format = dialect ? QString::fromUtf8(*traitsOf(*dialect).title) : source.format;
    sourceLabel->setText(document->isOpen()
                             ? window.fontMetrics().elidedText(name, Qt::ElideMiddle, 480) + "  ·  " + format
                             : QString());
}

MainWindow::MainWindow(std::span<const Feature> features) : parts_(new Parts{*this, features})
{
    Parts& parts = *parts_;
    setAcceptDrops(true);
    new MenuKeys(this);
    parts.buildFrame();

    parts.connectMessages();

    connect(parts.document, &Document::opened, this, [&parts] {
        parts.showPage();
        parts.refreshTitle();
    });
    connect(parts.document, &Document::sourceChanged, this, [&parts] { parts.refreshTitle(); });
    connect(parts.document, &Document::selectionChanged, this, [&parts] { parts.refreshCommands(); });

    for (const Feature install : features)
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

MainWindow& MainWindow::another() const
{
    auto* window = new MainWindow(parts_->features);
    window->setAttribute(Qt::WA_DeleteOnClose);
    return *window;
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

WelcomePage& MainWindow::welcome() const
{
    return *parts_->welcome;
}

QToolBar& MainWindow::toolbar() const
{
    return *parts_->toolbar;
}

void MainWindow::showStatus(const QString& text)
{
    statusBar()->showMessage(text, statusMilliseconds);
}

void MainWindow::open(trace::Request request, Landing landing)
{
    if (!mayDiscard())
        return;
    if (std::ranges::none_of(parts_->openers, [&](const auto& opener) { return opener(request, landing); }))
        document().open(std::move(request), std::move(landing));
}

bool MainWindow::mayDiscard()
{
    return std::ranges::all_of(parts_->discardChecks, [](const auto& check) { return check(); });
}

void MainWindow::addDiscardCheck(std::function<bool()> check)
{
    parts_->discardChecks.push_back(std::move(check));
}

void MainWindow::addOpener(std::function<bool(const trace::Request&, const Landing&)> opener)
{
    parts_->openers.push_back(std::move(opener));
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

QDockWidget* MainWindow::addDock(const QString& id, const QString& title, QWidget* panel, Qt::DockWidgetArea area,
                                 Docks::Heading heading)
{
    return parts_->docks->add(id, title, panel, area, heading);
}

void MainWindow::addViewMenu(QMenu& menu)
{
    parts_->viewMenus.push_back(&menu);
}

void MainWindow::addBanner(QWidget* banner)
{
    parts_->workArea->insertWidget(0, banner);
}

void MainWindow::addTab(const QString& title, QWidget* panel)
{
    if (parts_->tabs == nullptr)
        parts_->buildTabs();
    parts_->tabs->addTab(panel, title);
}

void MainWindow::setTabTitle(QWidget* panel, const QString& title)
{
    const int index = parts_->tabs->indexOf(panel);
    if (parts_->tabs->tabText(index) != title)
        parts_->tabs->setTabText(index, title);
}

void MainWindow::setTabVisible(QWidget* panel, bool visible)
{
    if (!visible && parts_->tabs->currentWidget() == panel)
        parts_->tabs->setCurrentIndex(0);
    parts_->tabs->setTabVisible(parts_->tabs->indexOf(panel), visible);
}

void MainWindow::showPanel(QWidget* panel)
{
    if (parts_->tabs != nullptr && parts_->tabs->indexOf(panel) >= 0)
        parts_->tabs->setCurrentWidget(panel);
    for (QWidget* holder = panel; holder != nullptr; holder = holder->parentWidget()) {
        if (auto* dock = qobject_cast<QDockWidget*>(holder)) {
            dock->show();
            dock->raise();
        }
    }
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
