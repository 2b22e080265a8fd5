#include "ui/explore/explorer.h"

#include "ui/canvas/graph_view.h"
#include "ui/explore/match_list.h"
#include "ui/explore/reach.h"
#include "ui/explore/search_field.h"
#include "ui/scene/scene_maker.h"
#include "ui/theme/theme.h"
#include "ui/window/main_window.h"

#include <QActionGroup>
#include <QSettings>

namespace fuselens::ui {
namespace {

constexpr double zoomStep = 1.25;

} // namespace

Explorer::Explorer(MainWindow& window)
    : QObject(&window), window_(window), view_(window.canvas()), focusing_(window.document().jobs())
{
    addSearch();
    QMenu& menu = window.menu(Menu::View);
    menu.addSeparator();
    addZooming(menu);
    menu.addSeparator();
    addGoing(*menu.addMenu("&Go"));
    addScopes(*menu.addMenu("Sc&opes"));
    addFocus(*menu.addMenu("Foc&us on"));
    addColours(*menu.addMenu("Colour b&y"));
    menu.addSeparator();
    addAppearance(menu);
    connect(&window, &MainWindow::contextMenuOpening, this, &Explorer::fillContextMenu);
}

QAction* Explorer::add(QMenu& menu, const QString& text, const QKeySequence& shortcut, std::function<void()> action)
{
    QAction* added = menu.addAction(text, this, std::move(action));
    added->setShortcut(shortcut);
    // A key with no modifier belongs to whichever list or field has the focus.
    if (!shortcut.isEmpty() && shortcut[0].keyboardModifiers() == Qt::NoModifier) {
        added->setShortcutContext(Qt::WidgetWithChildrenShortcut);
        view_.addAction(added);
    }
    return added;
}

void Explorer::addSwitch(QMenu& menu, const QString& text, const QString& key, bool initial,
                         const std::function<void(bool)>& apply)
{
    QAction* action = menu.addAction(text);
    action->setCheckable(true);
    action->setChecked(QSettings().value(key, initial).toBool());
    if (action->isChecked() != initial)
        apply(action->isChecked());
    connect(action, &QAction::toggled, this, [key, apply](bool on) {
        QSettings().setValue(key, on);
        apply(on);
    });
}

void Explorer::changeOptions(const std::function<void(ViewOptions&)>& change)
{
    ViewOptions options = view_.options();
    change(options);
    view_.setOptions(std::move(options));
}

void Explorer::addSearch()
{
    auto* field = new SearchField(window_.document(), view_);
    window_.addToToolbar(field);
    new MatchList(window_, *field);
    window_.menu(Menu::Edit).addSeparator();
    window_.addCommand(Menu::Edit, "&Find nodes", QKeySequence::Find, Needs::Graph, [field] {
        field->setFocus();
        field->selectAll();
    });
    window_.addCommand(Menu::Edit, "Find &next", Qt::Key_F3, Needs::Graph, [field] { field->goToMatch(true); });
    window_.addCommand(Menu::Edit, "Find pre&vious", Qt::SHIFT | Qt::Key_F3, Needs::Graph,
                       [field] { field->goToMatch(false); });
}

void Explorer::addZooming(QMenu& menu)
{
    add(menu, "Zoom &in", QKeySequence::ZoomIn, [this] {
        view_.zoomBy(zoomStep);
    })->setShortcuts({QKeySequence::ZoomIn, QKeySequence(Qt::CTRL | Qt::Key_Equal)});
    add(menu, "Zoom out", QKeySequence::ZoomOut, [this] { view_.zoomBy(1 / zoomStep); });
    add(menu, "Actual si&ze", Qt::CTRL | Qt::Key_1, [this] { view_.zoomBy(1 / view_.zoom()); });
    fit_ = add(menu, "&Fit", Qt::CTRL | Qt::Key_0, [this] { view_.fit(); });
    add(menu, "F&rame selection", Qt::Key_F, [this] { view_.frameSelection(); });
    compact_ = add(menu, "&Compact", Qt::CTRL | Qt::Key_K, [this] { view_.compact(); });
}

void Explorer::addGoing(QMenu& menu)
{
    add(menu, "&Back", Qt::ALT | Qt::Key_Left, [this] { view_.goBack(); });
    add(menu, "&Forward", Qt::ALT | Qt::Key_Right, [this] { view_.goForward(); });
    menu.addSeparator();
    add(menu, "To an &operand", Qt::Key_Up, [this] { view_.walk(false); });
    add(menu, "To a &user", Qt::Key_Down, [this] { view_.walk(true); });
    open_ = add(menu, "Look &inside", Qt::Key_Return, [this] { view_.openSelected(); });
    add(menu, "&Come back out", Qt::Key_Backspace, [this] { view_.leaveBody(); });
}

void Explorer::addScopes(QMenu& menu)
{
    const auto collapse = [this](Collapse::Mode mode) {
        changeOptions([&](ViewOptions& options) {
            options = {.direction = options.direction,
                       .collapse = {mode, {}, options.collapse.foldRepeats, options.collapse.foldSizes}};
        });
    };
    add(menu, "Show &architecture", Qt::CTRL | Qt::Key_2, [collapse] { collapse(Collapse::Mode::Chosen); });
    add(menu, "&Expand all", Qt::CTRL | Qt::Key_3, [collapse] { collapse(Collapse::Mode::None); });
    add(menu, "E&xpand selected", Qt::Key_BracketRight, [this] { view_.openSelected(); });
    collapse_ = add(menu, "&Collapse scope", Qt::Key_BracketLeft, [this] { view_.collapseSelected(); });
    menu.addSeparator();
    addSwitch(menu, "&Fold repeated blocks", "view/foldRepeats", true,
              [this](bool on) { changeOptions([on](ViewOptions& options) { options.collapse.foldRepeats = on; }); });
    addSwitch(menu, "Fold &size arithmetic", "view/foldSizes", true,
              [this](bool on) { changeOptions([on](ViewOptions& options) { options.collapse.foldSizes = on; }); });
}

void Explorer::addFocus(QMenu& menu)
{
    focusMenu_ = &menu;
    add(menu, "&Neighbourhood", Qt::Key_N, [this] { focusOn(neighbourhoodOf); });
    add(menu, "&Ancestors", Qt::Key_A, [this] { focusOn(ancestorsOf); });
    add(menu, "&Descendants", Qt::Key_D, [this] { focusOn(descendantsOf); });
    add(menu, "&Paths between", Qt::Key_P, [this] { focusOn(pathsBetween); });
    menu.addSeparator();
    add(menu, "&Everything", {}, [this] { changeOptions([](ViewOptions& options) { options.focus = nullptr; }); });
}

void Explorer::focusOn(Reach reach)
{
    const Document& document = window_.document();
    std::vector<NodeId> nodes = document.selection();
    if (nodes.size() < (reach == pathsBetween ? 2 : 1)) {
        window_.showStatus(reach == pathsBetween ? "Select two nodes first; Shift adds to the selection."
                                                 : "Select a node first.");
        return;
    }
    // A node that this Step fused is meant as it was, in the block on show.
    const Graph& before = document.cursor().before().graph;
    const bool consumed =
        document.graph().blockOf(nodes.front()) != view_.options().block && before.contains(nodes.front());
    const Graph& graph = consumed ? before : document.graph();
    std::erase_if(nodes, [&](NodeId node) { return !graph.contains(node); });
    if (nodes.empty())
        return;
    focusing_.start(
        "Focusing", [graph, nodes, reach](const Progress&) { return reach(graph, nodes); },
        [this, block = graph.blockOf(nodes.front())](std::vector<NodeId> reached) {
            changeOptions([&](ViewOptions& options) {
                options.block = block;
                options.focus = std::make_shared<const std::vector<NodeId>>(std::move(reached));
            });
        });
}

void Explorer::addColours(QMenu& menu)
{
    auto* choices = new QActionGroup(this);
    const auto choice = [&](const QString& text, const std::function<Colouring()>& make) {
        QAction* action = choices->addAction(add(menu, text, {}, [this, make] { view_.setColouring(make()); }));
        action->setCheckable(true);
        return action;
    };
    choice("&Nothing", [] { return Colouring(); })->setChecked(true);
    choice("Operator &kind", Colouring::byKind);
    choice("&Dtype", Colouring::byDtype);
    choice("&FLOPs", Colouring::byFlops);
    choice("Memory &traffic", Colouring::byTraffic);
    byError_ = choice("&Error", [this] { return errors_; });
    connect(byError_, &QAction::triggered, this, &Explorer::errorsWanted);
    connect(&window_.document(), &Document::opened, this, [this] { setErrors({}); });
}

void Explorer::setErrors(std::unordered_map<NodeId, double> errors)
{
    const bool none = errors.empty();
    errors_ = Colouring::byError(std::move(errors));
    if (none)
        errors_.title = "Error: nothing measured";
    if (byError_->isChecked())
        view_.setColouring(errors_);
}

void Explorer::colourByError()
{
    byError_->setChecked(true);
    view_.setColouring(errors_);
}

void Explorer::addAppearance(QMenu& menu)
{
    addSwitch(menu, "&Left to right", "view/leftToRight", false, [this](bool on) {
        changeOptions([on](ViewOptions& options) {
            options.direction = on ? layout::Direction::LeftToRight : layout::Direction::TopDown;
        });
    });
    addSwitch(menu, "Ani&mate", "view/animate", true, [this](bool on) { view_.setAnimated(on); });
    addSwitch(menu, "Large typ&e", "view/largeType", false, [this](bool on) {
        theme::setLargeType(on);
        view_.zoomBy((on ? theme::largeTypeFactor : 1) / view_.zoom());
    });

    QMenu& themes = *menu.addMenu("&Theme");
    auto* choices = new QActionGroup(this);
    const QString remembered = QSettings().value("view/theme").toString();
    for (const auto& [name, mode] :
         {std::pair("System", theme::Mode::System), {"Light", theme::Mode::Light}, {"Dark", theme::Mode::Dark}}) {
        if (remembered == name && mode != theme::mode())
            theme::apply(mode);
        QAction* action = choices->addAction(add(themes, QString("&") + name, {}, [word = name, chosen = mode] {
            QSettings().setValue("view/theme", word);
            theme::apply(chosen);
        }));
        action->setCheckable(true);
        action->setChecked(mode == theme::mode());
    }
}

void Explorer::fillContextMenu(QMenu& menu, NodeId node)
{
    const trace::State* state = node ? window_.document().stateWith(node) : nullptr;
    menu.addSeparator();
    if (state == nullptr) {
        menu.addActions({fit_, compact_});
        return;
    }
    if (!state->graph.node(node).bodies.empty())
        menu.addAction(open_);
    menu.addMenu(focusMenu_);
    if (state->graph.blockOf(node) == Graph::root)
        menu.addAction(collapse_);
}

} // namespace fuselens::ui
