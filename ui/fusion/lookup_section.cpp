#include "ui/fusion/lookup_section.h"

#include "core/passes/lookups/lookup_table.h"
#include "ui/document/document.h"
#include "ui/widgets/plot_view.h"

#include <QLabel>
#include <QVBoxLayout>

namespace fuselens::ui {

namespace {

QString widthText(const passes::IntegerRange& range)
{
    return LookupSection::tr("%1 %2%3, %4 to %5")
        .arg(range.bits())
        .arg(range.isSigned() ? LookupSection::tr("signed ") : "", range.bits() == 1 ? "bit" : "bits")
        .arg(range.low)
        .arg(range.high);
}

Plot plotOf(const passes::LookupTable& table)
{
    constexpr std::size_t mostSeries = 6;
    Plot plot{.x = {.title = LookupSection::tr("input"), .integral = true},
              .y = {.title = LookupSection::tr("output"), .integral = true}};
    for (std::size_t i = 0; i < std::min(table.tables.size(), mostSeries); ++i) {
        PlotSeries& series = plot.series.emplace_back(PlotSeries{.shape = PlotSeries::Shape::Stairs});
        for (std::size_t point = 0; point < table.points.size(); ++point) {
            const std::int64_t x = table.points[point];
            const std::int64_t y = table.tables[i][point];
            series.points.push_back({static_cast<double>(x), static_cast<double>(y), QString("%1 → %2").arg(x).arg(y)});
        }
    }
    QStringList notes;
    if (table.tables.size() > 1)
        notes << LookupSection::tr("The elements have %1 different tables.").arg(table.tables.size());
    if (table.tables.size() > mostSeries)
        notes << LookupSection::tr("The first %1 are shown.").arg(mostSeries);
    if (!table.exact || table.points.front() + std::ssize(table.points) <= table.input.high)
        notes << LookupSection::tr("The ranges come from a sample, and may be wider.");
    plot.note = notes.join(' ');
    return plot;
}

} // namespace

LookupSection::LookupSection(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), job_(document.jobs(), Jobs::Kind::Background), widths_(new QLabel),
      plot_(new PlotView)
{
    auto* heading = new QLabel(tr("TABLE"));
    heading->setProperty("role", "heading");
    widths_->setObjectName("lookupWidths");
    widths_->setTextFormat(Qt::PlainText);
    widths_->setWordWrap(true);
    plot_->setMinimumHeight(150);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(heading);
    layout->addWidget(widths_);
    layout->addWidget(plot_);
    hide();

    job_.onFailed = [this](const QString& reason) {
        widths_->setText(tr("The table cannot be computed: %1").arg(reason));
        plot_->hide();
    };
    for (const auto signal : {&Document::opened, &Document::moved, &Document::selectionChanged})
        connect(&document, signal, this, &LookupSection::refresh);
}

void LookupSection::refresh()
{
    job_.cancel();
    const NodeId node = document_.isOpen() ? document_.currentNode() : NodeId();
    const trace::State* state = node ? document_.stateWith(node) : nullptr;
    const bool isLookup =
        state != nullptr && state->graph.node(node).callsBody() && state->graph.node(node).form == Form::Lookup;
    setVisible(isLookup);
    if (!isLookup)
        return;
    widths_->setText(tr("Computing…\n"));
    plot_->setPlot({});
    job_.start(
        tr("Computing the table"),
        [state = *state, node](const Progress& progress) {
            return passes::tabulate(state.graph, state.types, node, progress);
        },
        [this](const passes::LookupTable& table) { showTable(table); });
}

void LookupSection::showTable(const passes::LookupTable& table)
{
    widths_->setText(tr("Input: %1\nOutput: %2").arg(widthText(table.input), widthText(table.output)));
    plot_->setPlot(plotOf(table));
    plot_->show();
}

} // namespace fuselens::ui
