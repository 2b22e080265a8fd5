#include "ui/pipeline/pipeline_panel.h"

#include "core/base/wording.h"
#include "core/editing/edit_stages.h"
#include "ui/pipeline/pipeline_model.h"
#include "ui/pipeline/pipeline_tree.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QMenu>
#include <QScopedValueRollback>
#include <QScrollBar>

#include <algorithm>

namespace fuselens::ui {

namespace {

/// A compiler that dumps after every pass mostly dumps the same graph, so a longer series opens with those hidden.
constexpr std::size_t mostDumpsShown = 14;

} // namespace

PipelinePanel::PipelinePanel(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), model_(new PipelineModel(document, this)), chooser_(new QComboBox),
      pipelines_(new PassageLabel(1)), hiddenNote_(new PassageLabel(2)), tree_(new PipelineTree(*model_)),
      addMenu_(new QMenu(tr("&Add pass"), this)), hideIdle_(new QAction(tr("&Hide stages that changed nothing"), this))
{
    chooser_->setObjectName("graph-chooser");
    chooser_->setToolTip(tr("This file holds several graphs"));
    chooser_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    chooser_->hide();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    auto* inset = new QVBoxLayout;
    inset->setContentsMargins(8, 0, 8, 0);
    inset->addWidget(chooser_);
    inset->addWidget(pipelines_);
    inset->addWidget(hiddenNote_);
    pipelines_->setObjectName("pipeline-choice");
    connect(&document, &Document::pipelineChanged, this, &PipelinePanel::offerPipelines);
    layout->addLayout(inset);
    layout->addWidget(tree_);
    buildCommands();

    connect(chooser_, &QComboBox::activated, this, &PipelinePanel::chooseGraph);
    connect(&document, &Document::opened, this, [this] {
        keptOpen_.clear();
        chosenStage_.reset();
        refreshChooser();
        hideIdle_->setChecked(countWith(document_.pipeline().stages, &trace::StageTraits::comesFromFiles)
                              > mostDumpsShown);
    });
    connect(&document, &Document::edited, this, [this] {
        chosenStage_.reset();
        followCursor();
    });
    connect(&document, &Document::moved, this, &PipelinePanel::followCursor);
    connect(&Passes::of(document), &Passes::selectionChanged, this, &PipelinePanel::followCursor);
    connect(&document, &Document::settled, this, [this] { chosenStage_.reset(); });
    connect(model_, &PipelineModel::modelAboutToBeReset, this,
            [this] { scrollBeforeReset_ = tree_->verticalScrollBar()->value(); });
    connect(model_, &PipelineModel::modelReset, this, &PipelinePanel::restoreRows);
    connect(model_, &PipelineModel::moveRequested, this, &PipelinePanel::moveStage, Qt::QueuedConnection);
    connect(tree_->selectionModel(), &QItemSelectionModel::currentChanged, this, &PipelinePanel::activate);
    const auto offerPasses = [this](const QModelIndex& index) {
        if (model_->isAddRow(index))
            addMenu_->popup(tree_->viewport()->mapToGlobal(tree_->visualRect(index).bottomLeft()));
    };
    connect(tree_, &QTreeView::clicked, this, offerPasses);
    connect(tree_, &QTreeView::activated, this, offerPasses);
    connect(tree_, &QTreeView::expanded, this, [this](const QModelIndex& index) {
        if (!following_ && !index.parent().isValid())
            keptOpen_.insert(idOf(index));
    });
    connect(tree_, &QTreeView::collapsed, this, [this](const QModelIndex& index) {
        if (!index.parent().isValid())
            keptOpen_.remove(idOf(index));
    });
    connect(tree_, &QWidget::customContextMenuRequested, this, [this](QPoint point) {
        QMenu menu;
        fillMenu(menu);
        menu.exec(tree_->viewport()->mapToGlobal(point));
    });
    refreshCommands();
}

void PipelinePanel::buildCommands()
{
    const auto command = [this](const QString& text, const QKeySequence& key, auto perform) {
        QAction* action = tree_->addAction(text, key, this, [this, perform] {
            if (const auto stage = currentStage())
                perform(*stage);
        });
        action->setShortcutContext(Qt::WidgetShortcut);
        return action;
    };
    toggle_ = command({}, Qt::CTRL | Qt::Key_Slash, [this](std::size_t stage) { toggleStage(stage); });
    moveUp_ =
        command(tr("Move &up"), Qt::CTRL | Qt::Key_Up, [this](std::size_t stage) { moveStage(stage, stage - 1); });
    moveDown_ =
        command(tr("Move &down"), Qt::CTRL | Qt::Key_Down, [this](std::size_t stage) { moveStage(stage, stage + 1); });
    remove_ = command(tr("&Remove"), Qt::Key_Delete, [this](std::size_t stage) { removeStage(stage); });
    hideIdle_->setCheckable(true);
    connect(hideIdle_, &QAction::triggered, this, &PipelinePanel::hideIdleRows);
    addMenu_->setToolTipsVisible(true);
    connect(addMenu_, &QMenu::aboutToShow, this, &PipelinePanel::fillAddMenu);
}

void PipelinePanel::fillMenu(QMenu& menu) const
{
    menu.addMenu(addMenu_);
    menu.addActions({toggle_, moveUp_, moveDown_, remove_, hideIdle_});
}

void PipelinePanel::fillAddMenu()
{
    addMenu_->clear();
    for (const passes::Pass& pass : passes::allPasses())
        addMenu_->addAction(oneLine(pass.name), this, [this, &pass] { addPasses(std::string(pass.name)); })
            ->setToolTip(plainTooltip(oneLine(pass.summary)));
    addMenu_->addSeparator();
    for (const passes::NamedPipeline& named : passes::namedPipelines())
        addMenu_
            ->addAction(tr("The %1 passes").arg(oneLine(named.name)), this,
                        [this, &named] { addPasses(std::string(named.name)); })
            ->setToolTip(plainTooltip(oneLine(named.summary)));
    emit addMenuOpening(*addMenu_);
}

/// Where the stages are all built-in passes or the user's edits, one click swaps the passes for a named list.
void PipelinePanel::offerPipelines()
{
    const bool isOwn =
        document_.isOpen() && countWith(document_.pipeline().stages, &trace::StageTraits::comesFromFiles) == 0;
    pipelines_->setVisible(isOwn);
    if (!isOwn)
        return;
    std::vector<std::string> present;
    for (const trace::Stage& stage : document_.pipeline().stages) {
        if (stage.builtInPass() != nullptr)
            present.push_back(stage.name);
    }
    Passage passage{{tr("Passes:"), Ink::Muted}};
    for (const passes::NamedPipeline& named : passes::namedPipelines()) {
        const std::vector<std::string> names = passes::expandPassList(named.name);
        const auto choose = [this, names, &named] {
            trace::Pipeline pipeline = document_.pipeline();
            std::erase_if(pipeline.stages, [](const trace::Stage& stage) { return stage.builtInPass() != nullptr; });
            for (const std::string& name : names)
                pipeline.stages.push_back({.name = name});
            document_.change(tr("Choose the %1 passes").arg(oneLine(named.name)), std::move(pipeline), landAt(1));
        };
        append(passage, "  ",
               names == present ? Span{oneLine(named.name), Ink::Text, true} : Span::link(oneLine(named.name), choose));
    }
    pipelines_->setPassage(std::move(passage));
}

void PipelinePanel::refreshChooser()
{
    const Source& source = document_.source();
    chooser_->clear();
    chooser_->setVisible(!source.choices.empty());
    for (const GraphChoice& choice : source.choices)
        chooser_->addItem(choice.title);
    chooser_->setCurrentIndex(static_cast<int>(source.choice));
    chooser_->view()->setMinimumWidth(chooser_->view()->sizeHintForColumn(0) + 30);
}

void PipelinePanel::chooseGraph(int entry)
{
    trace::Request request = document_.source().request;
    const GraphChoice& choice = document_.source().choices.at(static_cast<std::size_t>(entry));
    request.graph = choice.graph;
    request.passes = choice.passes;
    // Until the other graph is open, the chooser names the one that is shown.
    refreshChooser();
    emit openRequested(request);
}

void PipelinePanel::restoreRows()
{
    {
        const QScopedValueRollback guard(following_, true);
        for (int row = 0; !keptOpen_.isEmpty() && row < model_->rowCount(); ++row) {
            if (keptOpen_.contains(idOf(model_->index(row, 0))))
                tree_->expand(model_->index(row, 0));
        }
    }
    hideIdleRows();
    tree_->doItemsLayout();
    tree_->verticalScrollBar()->setValue(scrollBeforeReset_);
    if (!document_.isSettled())
        followCursor();
}

void PipelinePanel::hideIdleRows()
{
    std::size_t hidden = 0;
    for (std::size_t stage = 0; stage < document_.pipeline().stages.size(); ++stage) {
        const QModelIndex index = model_->indexOfStage(stage);
        const bool idle = hideIdle_->isChecked() && document_.runOf(stage) != nullptr
            && document_.pipeline().stages[stage].enabled && index.data(PipelineModel::DimmedRole).toBool();
        if (index.isValid() && idle != tree_->isRowHidden(index.row(), {}))
            tree_->setRowHidden(index.row(), {}, idle);
        hidden += idle ? 1 : 0;
    }
    hiddenNote_->setVisible(hidden > 0);
    hiddenNote_->setPassage({{tr("%1 changed nothing. ").arg(oneLine(counted(hidden, "stage"))), Ink::Muted},
                             Span::link(tr("Show"), [this] { hideIdle_->trigger(); })});
}

void PipelinePanel::followCursor()
{
    if (document_.isOpen() && !following_) {
        const QScopedValueRollback guard(following_, true);
        const std::optional<std::size_t> selected = Passes::of(document_).selected();
        const std::optional<std::size_t> stage = chosenStage_ ? chosenStage_ : selected;
        const QModelIndex index = stage ? model_->indexOfStage(*stage) : model_->indexOfPosition(document_.position());
        QModelIndexList way;
        for (QModelIndex above = selected ? index : index.parent(); above.isValid(); above = above.parent())
            way.prepend(above);
        for (QModelIndex left = tree_->currentIndex(); left.isValid(); left = left.parent()) {
            if (!way.contains(left) && (left.parent().isValid() || !keptOpen_.contains(idOf(left))))
                tree_->collapse(left);
        }
        for (const QModelIndex& above : way)
            tree_->expand(above);
        tree_->setCurrentIndex(index);
        tree_->scrollTo(index);
    }
    refreshCommands();
}

void PipelinePanel::activate(const QModelIndex& index)
{
    if (following_)
        return;
    const QScopedValueRollback guard(following_, true);
    chosenStage_.reset();
    const std::optional<std::size_t> position = model_->positionOf(index), stage = model_->stageOf(index);
    if (position && stage && !index.parent().isValid() && model_->hasChildren(index)) {
        Passes::of(document_).select(*stage);
        tree_->expand(index);
    } else if (position) {
        Passes::of(document_).showStep(*position);
    }
    refreshCommands();
}

std::optional<std::size_t> PipelinePanel::currentStage() const
{
    const auto stage = model_->stageOf(tree_->currentIndex());
    return stage && *stage < document_.pipeline().stages.size() ? stage : std::nullopt;
}

void PipelinePanel::refreshCommands()
{
    const auto stage = currentStage();
    const auto& stages = document_.pipeline().stages;
    addMenu_->menuAction()->setEnabled(document_.isOpen());
    toggle_->setText(stage && !stages[*stage].enabled ? tr("&Switch on") : tr("&Switch off"));
    toggle_->setEnabled(stage.has_value());
    remove_->setEnabled(stage.has_value());
    moveUp_->setEnabled(stage && *stage > 0);
    moveDown_->setEnabled(stage && *stage + 1 < stages.size());
}

QString PipelinePanel::idOf(const QModelIndex& row) const
{
    const std::optional<std::size_t> stage = model_->stageOf(row);
    return stage && *stage < document_.pipeline().stages.size()
        ? QString::fromStdString(document_.pipeline().stages[*stage].id)
        : QString();
}

void PipelinePanel::addPasses(const std::string& list)
{
    trace::Pipeline pipeline = document_.pipeline();
    const std::size_t first = pipeline.stages.size();
    for (const std::string& name : passes::expandPassList(list))
        pipeline.stages.push_back({.name = name});
    document_.change(tr("Add %1").arg(oneLine(list)), std::move(pipeline), [first](const trace::Trace& trace) {
        return first < trace.runs().size() ? trace.runs()[first].begin + 1 : trace.stepCount();
    });
}

void PipelinePanel::moveStage(std::size_t from, std::size_t to)
{
    trace::Pipeline pipeline = document_.pipeline();
    auto& stages = pipeline.stages;
    if (from == to || std::max(from, to) >= stages.size())
        return;
    const trace::Stage moved = stages[from];
    stages.erase(stages.begin() + static_cast<std::ptrdiff_t>(from));
    stages.insert(stages.begin() + static_cast<std::ptrdiff_t>(to), moved);
    chosenStage_ = to;
    document_.change(tr("Move %1").arg(oneLine(moved.name)), std::move(pipeline));
}

void PipelinePanel::removeStage(std::size_t stage)
{
    trace::Pipeline pipeline = document_.pipeline();
    const QString description = tr("Remove %1").arg(oneLine(pipeline.stages[stage].name));
    trace::removeStage(pipeline.stages, stage);
    document_.change(description, std::move(pipeline));
}

void PipelinePanel::toggleStage(std::size_t stage)
{
    trace::Pipeline pipeline = document_.pipeline();
    trace::Stage& toggled = pipeline.stages[stage];
    toggled.enabled = !toggled.enabled;
    const QString description = (toggled.enabled ? tr("Switch on %1") : tr("Switch off %1")).arg(oneLine(toggled.name));
    chosenStage_ = stage;
    document_.change(description, std::move(pipeline));
}

} // namespace fuselens::ui
