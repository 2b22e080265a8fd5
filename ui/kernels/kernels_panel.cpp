#include "ui/kernels/kernels_panel.h"

#include "core/base/wording.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "ui/widgets/code_editor.h"
#include "ui/widgets/note_list.h"
#include "ui/widgets/paths.h"

#include <QFileDialog>
#include <QHeaderView>
#include <QScopedValueRollback>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>
#include <QTreeWidget>

namespace fuselens::ui {

namespace {

using kernels::Kernel;

enum Column : std::uint8_t { Name, Kind, Traffic, Ranges, Nodes };

class Row : public QTreeWidgetItem {
public:
    Row(const Kernel& kernel, std::size_t place) : index(place), traffic_(kernel.traffic.value_or(-1))
    {
        const std::vector<std::string>& nodes = kernel.work.empty() ? kernel.nodes : kernel.work;
        const std::array texts{kernel.name, kernel.kind, kernel.traffic ? scaled(*kernel.traffic, "B") : "",
                               kernel.ranges, nodes.empty() ? kernel.function : listed(nodes, 12)};
        for (int column = 0; column < std::ssize(texts); ++column) {
            setText(column, oneLine(texts[column]));
            setToolTip(column, plainTooltip(text(column)));
        }
        setTextAlignment(Traffic, Qt::AlignRight | Qt::AlignVCenter);
    }

    bool operator<(const QTreeWidgetItem& item) const override
    {
        const auto& other = static_cast<const Row&>(item);
        const int column = treeWidget()->sortColumn();
        return column == Name   ? index < other.index
            : column == Traffic ? traffic_ < other.traffic_
                                : text(column) < other.text(column);
    }

    const std::size_t index;

private:
    double traffic_;
};

} // namespace

KernelsPanel::KernelsPanel(Document& document, KernelList& list)
    : document_(document), list_(list), job_(document.jobs()), heading_(new PassageLabel(2)),
      pages_(new QStackedWidget), table_(new QTreeWidget), texts_(new QTabBar), code_(new CodeEditor),
      differences_(new NoteList)
{
    heading_->setObjectName("kernels-heading");
    table_->setHeaderLabels({tr("Kernel"), tr("Kind"), tr("Traffic"), tr("Loops"), tr("Nodes")});
    table_->setRootIsDecorated(false);
    table_->setUniformRowHeights(true);
    table_->setFrameShape(QFrame::NoFrame);
    table_->sortByColumn(Name, Qt::AscendingOrder);
    for (const auto& [column, characters] : {std::pair(Name, 15), {Kind, 11}, {Traffic, 10}, {Ranges, 15}})
        table_->setColumnWidth(column, characters * fontMetrics().averageCharWidth() + 8);
    for (const QString& title : {tr("Loops"), tr("Loop body"), tr("Generated code")})
        texts_->addTab(title);
    texts_->setExpanding(false);
    texts_->setDrawBase(false);
    code_->setReadOnly(true);
    code_->setFrameShape(QFrame::NoFrame);

    auto* right = new QWidget;
    auto* column = new QVBoxLayout(right);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(texts_);
    column->addWidget(code_);
    auto* splitter = new QSplitter;
    splitter->addWidget(table_);
    splitter->addWidget(right);
    splitter->setSizes({1100, 900});
    pages_->addWidget(splitter);
    pages_->addWidget(differences_);
    auto* layout = new QVBoxLayout(this);
    auto* inset = new QHBoxLayout;
    inset->setContentsMargins(12, 5, 12, 3);
    inset->addWidget(heading_);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(inset);
    layout->addWidget(pages_, 1);

    connect(&list, &KernelList::changed, this, &KernelsPanel::fillTable);
    connect(&document, &Document::selectionChanged, this, &KernelsPanel::followSelection);
    connect(&document, &Document::moved, this, &KernelsPanel::followSelection);
    connect(texts_, &QTabBar::currentChanged, this, &KernelsPanel::showText);
    connect(table_, &QTreeWidget::currentItemChanged, this, [this] {
        showText();
        if (following_ || !current())
            return;
        const QScopedValueRollback guard(following_, true);
        if (std::vector<NodeId> nodes = list_.nodesOf(*current()); !nodes.empty())
            document_.reveal(std::move(nodes));
    });
    connect(differences_, &NoteList::chosen, this, [this](std::size_t row) {
        const Graph& graph = document_.graph();
        std::vector<NodeId> nodes;
        for (const NodeId id : allNodes(graph)) {
            const NodeId top = ancestorIn(graph, Graph::root, id);
            if (graph.node(id).kind == NodeKind::Call && std::ranges::count(nodes, top) == 0
                && std::ranges::count(differingNodes_.at(row / 2), nameOf(graph, id)) > 0)
                nodes.push_back(top);
        }
        document_.reveal(std::move(nodes));
    });
}

void KernelsPanel::showEvent(QShowEvent*)
{
    list_.setWanted(true);
    followSelection();
}

void KernelsPanel::hideEvent(QHideEvent*)
{
    list_.setWanted(false);
}

std::optional<std::size_t> KernelsPanel::current() const
{
    const auto* row = static_cast<const Row*>(table_->currentItem());
    return row != nullptr && list_.fusion() != nullptr ? std::optional(row->index) : std::nullopt;
}

void KernelsPanel::fillTable()
{
    job_.cancel();
    table_->setSortingEnabled(false);
    table_->clear();
    QList<QTreeWidgetItem*> rows;
    for (std::size_t index = 0; list_.fusion() != nullptr && index < list_.fusion()->kernels.size(); ++index) {
        if (list_.fusion()->kernels[index].runs())
            rows << new Row(list_.fusion()->kernels[index], index);
    }
    table_->addTopLevelItems(rows);
    table_->setSortingEnabled(true);
    showHeading();
    showText();
    followSelection();
}

void KernelsPanel::showHeading()
{
    pages_->setCurrentIndex(0);
    const kernels::Fusion* fusion = list_.fusion();
    if (fusion == nullptr) {
        heading_->setPassage({{tr("Listing the kernels…"), Ink::Muted}});
        return;
    }
    const QString count = oneLine(counted(static_cast<std::size_t>(table_->topLevelItemCount()), "kernel"));
    const auto choose = [this] {
        const QString path = QFileDialog::getOpenFileName(this, tr("Compare with another log or dump of this graph"));
        if (!path.isEmpty())
            compareWith(pathOfText(path));
    };
    heading_->setPassage({{list_.isRecorded() ? tr("%1 made %2.").arg(oneLine(fusion->compiler), count)
                                              : tr("The graph has %1 at this Step.").arg(count),
                           Ink::Text, true},
                          {tr("   Compare with "), Ink::Muted},
                          Span::link(tr("Fuselens' kernels"), [this] { compareWith({}); }),
                          {tr(" or "), Ink::Muted},
                          Span::link(tr("another file…"), choose)});
}

void KernelsPanel::followSelection()
{
    if (following_ || !isVisible() || !document_.isOpen())
        return;
    const std::vector<std::size_t> kernels = list_.kernelsOf(document_.currentNode());
    if (!kernels.empty() && !(current() && std::ranges::count(kernels, *current()) > 0))
        showKernel(kernels.front());
}

void KernelsPanel::showKernel(std::size_t kernel, std::optional<Text> text)
{
    const QScopedValueRollback guard(following_, true);
    for (int row = 0; row < table_->topLevelItemCount(); ++row) {
        if (static_cast<Row*>(table_->topLevelItem(row))->index == kernel)
            table_->setCurrentItem(table_->topLevelItem(row));
    }
    if (text) {
        showHeading();
        texts_->setCurrentIndex(static_cast<int>(*text));
    }
}

void KernelsPanel::showText()
{
    const kernels::Fusion* fusion = list_.fusion();
    for (const Text text : {Text::Body, Text::Code})
        texts_->setTabVisible(static_cast<int>(text), list_.isRecorded());
    if (!current()) {
        code_->showText(tr("# Choose a kernel."));
        return;
    }
    const Kernel& kernel = fusion->kernels[*current()];
    const auto gap = [&](std::string_view setting, const QString& otherwise) {
        const auto found = std::ranges::find_if(
            fusion->gaps, [&](const std::string& each) { return each.find(setting) != each.npos; });
        return "# " + (found != fusion->gaps.end() ? oneLine(*found) : otherwise);
    };
    QString text;
    switch (static_cast<Text>(texts_->currentIndex())) {
    case Text::Loops:
        for (const auto& [label, items] : {std::pair(tr("reads"), kernel.reads), {tr("writes"), kernel.writes}}) {
            for (const std::string& item : items)
                text += QString("# %1 %2\n").arg(label, oneLine(item));
        }
        text.prepend(QString::fromStdString(kernel.pseudocode));
        break;
    case Text::Body:
        text = kernel.body.empty() ? gap("ir_pre_fusion", tr("It calls a library, and has no loop of its own."))
                                   : QString::fromStdString(kernel.body);
        break;
    case Text::Code:
        text = kernel.code.empty() ? gap("output_code", tr("No call in the generated code was found for it."))
                                   : "# " + oneLine(kernel.function) + '\n' + QString::fromStdString(kernel.code);
        if (const auto sharers = std::ranges::count(fusion->kernels, kernel.function, &Kernel::function);
            sharers > 1 && kernel.kind != "extern" && !kernel.code.empty())
            text.prepend(tr("# %1 kernels share this function.\n").arg(sharers));
        break;
    }
    code_->showText({});
    code_->showText(text);
}

void KernelsPanel::compareWith(const std::string& path)
{
    if (list_.fusion() == nullptr)
        return;
    job_.start(
        tr("Comparing the kernels"),
        [ours = *list_.fusion(), trace = document_.cursor().sharedTrace(), path](const Progress& progress) {
            std::array fusions{ours, kernels::Fusion()};
            if (path.empty()) {
                fusions[1] = kernels::ownFusionOf(trace, progress);
            } else {
                const auto other = std::make_shared<const trace::Trace>(
                    trace::open({.paths = {path}, .playsSchedule = true}, progress).pipeline, progress);
                fusions[1] = kernels::fusionOf(other, other->stepCount(), progress);
            }
            if (fusions[0].compiler == fusions[1].compiler) {
                fusions[0].compiler = "This graph";
                fusions[1].compiler = path.empty() ? "The kernels pipeline" : titleOf(trace::Request{.paths = {path}});
            }
            compare(fusions[0], fusions[1]);
            return fusions;
        },
        [this](const std::array<kernels::Fusion, 2>& fusions) { showComparison(fusions); });
}

void KernelsPanel::showComparison(const std::array<kernels::Fusion, 2>& fusions)
{
    const kernels::Comparison comparison = compare(fusions[0], fusions[1]);
    std::vector<Note> notes;
    differingNodes_.clear();
    for (const kernels::Disagreement& each : comparison.disagreements) {
        differingNodes_.emplace_back();
        for (const std::size_t side : {0, 1}) {
            for (const std::size_t kernel : each.kernels[side])
                std::ranges::copy(fusions[side].kernels[kernel].work, std::back_inserter(differingNodes_.back()));
            notes.push_back(
                {{side == 0 ? "≠" : "", Ink::Warning},
                 {{oneLine(describe(fusions[side], each.kernels[side], 0))}},
                 {{oneLine(counted(each.kernels[side].size(), "kernel") + ", " + scaled(each.traffic[side], "B")),
                   Ink::Muted}}});
        }
    }
    differences_->setNotes(
        notes.size(), [notes](std::size_t row) { return notes[row]; }, tr("They put the same nodes together."));
    heading_->setPassage({{tr("%1 alike. Traffic: %2 %3, %4 %5.   ")
                               .arg(oneLine(counted(comparison.alike, "kernel")), oneLine(fusions[0].compiler),
                                    oneLine(scaled(comparison.traffic[0], "B")), oneLine(fusions[1].compiler),
                                    oneLine(scaled(comparison.traffic[1], "B"))),
                           Ink::Text, true},
                          Span::link(tr("Back to the table"), [this] { showHeading(); })});
    pages_->setCurrentIndex(1);
}

} // namespace fuselens::ui
