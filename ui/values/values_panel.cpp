#include "ui/values/values_panel.h"

#include "core/ir/names.h"
#include "ui/document/standing.h"
#include "ui/values/witness_table.h"
#include "ui/widgets/plot_view.h"

#include <QAction>
#include <QBoxLayout>
#include <QClipboard>
#include <QComboBox>
#include <QGuiApplication>
#include <QHeaderView>
#include <QSplitter>
#include <QTableView>

#include <cmath>

namespace fuselens::ui {

namespace {

void appendStatistics(Passage& passage, const eval::Statistics& statistics)
{
    const auto add = [&](const QString& label, const QString& figure, Ink ink = Ink::Text) {
        append(passage, "    ", {label + " ", Ink::Muted});
        passage.push_back({figure, ink});
    };
    if (!std::isnan(statistics.mean) && statistics.count > 1) {
        add(ValuesPanel::tr("min"), QString::number(statistics.least, 'g', 4));
        add(ValuesPanel::tr("max"), QString::number(statistics.greatest, 'g', 4));
        add(ValuesPanel::tr("mean"), QString::number(statistics.mean, 'g', 4));
        add(ValuesPanel::tr("std"), QString::number(statistics.deviation, 'g', 4));
        add(ValuesPanel::tr("zeros"),
            QString::number(100.0 * static_cast<double>(statistics.zeros) / static_cast<double>(statistics.count), 'g',
                            3)
                + "%");
    }
    if (statistics.nans > 0)
        add("NaN", QString::number(statistics.nans), Ink::Error);
    if (statistics.infinities > 0)
        add(ValuesPanel::tr("infinite"), QString::number(statistics.infinities), Ink::Error);
}

const judge::Witness* witnessOnScreen(const Document& document)
{
    const eval::Comparison* finding = findingOnScreen(document);
    return finding != nullptr ? finding->witness.get() : nullptr;
}

} // namespace

ValuesPanel::ValuesPanel(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), job_(document.jobs()), chooser_(new QComboBox),
      summary_(new PassageLabel(3)), body_(new QSplitter), model_(new CellsModel(this)), table_(new QTableView),
      histogram_(new PlotView), witness_(new WitnessTable)
{
    table_->setObjectName("elements");
    table_->setModel(model_);
    table_->setFrameShape(QFrame::NoFrame);
    table_->setWordWrap(false);
    table_->setAccessibleName(tr("Elements"));
    table_->horizontalHeader()->setDefaultSectionSize(fontMetrics().horizontalAdvance("-0.0001234") + 14);
    table_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 4);
    table_->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    table_->setContextMenuPolicy(Qt::ActionsContextMenu);
    QAction* copy = table_->addAction(tr("Copy"), QKeySequence::Copy, this, &ValuesPanel::copyCells);
    copy->setShortcutContext(Qt::WidgetShortcut);
    chooser_->setAccessibleName(tr("Result"));
    chooser_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    histogram_->setMinimumHeight(60);
    body_->addWidget(table_);
    body_->addWidget(histogram_);
    body_->setSizes({600, 400});

    auto* heading = new QHBoxLayout;
    heading->setContentsMargins(10, 6, 10, 2);
    heading->addWidget(chooser_);
    heading->addWidget(summary_, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(2);
    layout->addLayout(heading);
    layout->addWidget(body_, 1);
    layout->addWidget(witness_, 1);
    layout->addStretch();

    job_.onFailed = [this](const QString& reason) {
        explain({{tr("Not evaluated: "), Ink::Warning, true}, {oneLine(reason.toStdString()) + ".  "}, inputsLink()});
    };
    job_.onCancelled = [this] {
        explain({{tr("Cancelled.  "), Ink::Muted}, Span::link(tr("Evaluate"), [this] { refresh(); })});
    };
    connect(chooser_, &QComboBox::activated, this, &ValuesPanel::present);
    for (const auto change : {&Document::opened, &Document::moved, &Document::selectionChanged})
        connect(&document, change, this, &ValuesPanel::refresh);
    connect(&document, &Document::valuesChanged, this, [this] {
        if (witnessOnScreen(document_) != knownWitness_)
            refresh();
    });
    explain({});
}

void ValuesPanel::showEvent(QShowEvent* /*event*/)
{
    // The tabs share one height, and the others make do with less.
    constexpr int lines = 12;
    setMinimumHeight(lines * fontMetrics().height());
    refresh();
}

void ValuesPanel::hideEvent(QHideEvent* /*event*/)
{
    setMinimumHeight(0);
    job_.cancel();
    explain({});
}

Span ValuesPanel::inputsLink()
{
    return Span::link(tr("Set inputs…"), [this] { emit inputsRequested(); });
}

void ValuesPanel::refresh()
{
    job_.cancel();
    knownWitness_ = witnessOnScreen(document_);
    if (!presentWitness())
        evaluate();
}

bool ValuesPanel::presentWitness()
{
    const eval::Comparison* finding = isVisible() ? findingOnScreen(document_) : nullptr;
    if (finding == nullptr || !finding->witness || finding->witness->rows.empty()
        || (!document_.selection().empty() && document_.currentNode() != finding->at))
        return false;
    const judge::Witness& witness = *finding->witness;
    Passage passage{{oneLine(witness.valueName), Ink::Text, true}};
    append(passage, "    ",
           {(witness.isForWholeGraph ? tr("On the witness") : tr("On the witness, which is for the rewrite alone"))
                + tr("  ·  %1% of the elements differ  ·  largest first").arg(100 * witness.shareDiffering, 0, 'g', 3),
            Ink::Muted});
    append(passage, "    ", Span::link(tr("Show all elements"), [this] { evaluate(); }));
    explain(std::move(passage));
    witness_->present(witness);
    witness_->show();
    return true;
}

void ValuesPanel::evaluate()
{
    const NodeId node = isVisible() && document_.isOpen() ? document_.currentNode() : NodeId();
    const trace::State* state = node ? document_.stateWith(node) : nullptr;
    if (state == nullptr) {
        explain({{tr("Select a node to see what it computes.  "), Ink::Muted}, inputsLink()});
        return;
    }
    isBeforeStep_ = state != &document_.cursor().after();
    const QString label = tr("Evaluating %1").arg(oneLine(nameOf(state->graph, node)));
    explain({{label + "…", Ink::Muted}});
    const judge::Witness* witness = witnessOnScreen(document_);
    const bool usesWitness = witness != nullptr && witness->isForWholeGraph;
    const eval::Inputs& inputs = usesWitness ? witness->inputs : document_.pipeline().inputs;
    basis_ = usesWitness ? tr("on the witness")
        : state->graph.node(node).storedValue() != nullptr || state->graph.node(node).kind == NodeKind::Constant
        ? tr("as stored in the file")
        : inputs.tensors.empty() ? tr("on random inputs")
                                 : tr("on the loaded inputs");
    job_.start(
        label,
        [graph = state->graph, node, inputs](const Progress& progress) {
            return readNode(graph, node, inputs, progress);
        },
        [this](std::vector<Reading> readings) {
            explain({{tr("This node makes no tensor or number."), Ink::Muted}});
            readings_ = std::move(readings);
            for (const Reading& reading : readings_)
                chooser_->addItem(reading.name);
            if (!readings_.empty())
                present(0);
        });
}

void ValuesPanel::explain(Passage passage)
{
    readings_.clear();
    model_->show(DType::Unknown, {}, nullptr);
    chooser_->clear();
    chooser_->hide();
    body_->hide();
    witness_->hide();
    summary_->setPassage(std::move(passage));
}

void ValuesPanel::present(int index)
{
    const Reading& reading = readings_.at(static_cast<std::size_t>(index));
    model_->show(reading.type.dtype, reading.shape, reading.cells);

    Passage passage;
    if (readings_.size() == 1)
        passage.push_back({reading.name, Ink::Text, true});
    append(passage, "  ", {oneLine(toString(reading.type)), Ink::Muted, false, true});
    appendStatistics(passage, reading.statistics);
    if (isBeforeStep_)
        append(passage, "    ", {tr("before this Step"), Ink::Muted});
    if (model_->isCutShort())
        append(passage, "    ", {tr("the table shows only the first elements"), Ink::Muted});
    append(passage, "    ", {basis_, Ink::Muted});
    append(passage, "  ", inputsLink());
    summary_->setPassage(std::move(passage));
    chooser_->setVisible(readings_.size() > 1);
    body_->show();
    histogram_->setPlot(reading.histogram);
}

void ValuesPanel::copyCells() const
{
    constexpr int mostCells = 1'000'000;
    const QItemSelection selection = table_->selectionModel()->selection();
    if (selection.isEmpty())
        return;
    const QItemSelectionRange& range = selection.first();
    QString text;
    for (int row = range.top(); row <= std::min(range.bottom(), range.top() + mostCells / range.width()); ++row) {
        for (int column = range.left(); column <= range.right(); ++column)
            text += model_->index(row, column).data(Qt::EditRole).toString() + (column < range.right() ? '\t' : '\n');
    }
    QGuiApplication::clipboard()->setText(text);
}

} // namespace fuselens::ui
