#include "ui/text/text_view.h"

#include "ui/document/passes.h"

#include <QScopedValueRollback>
#include <QScrollBar>
#include <QSplitter>

namespace fuselens::ui {

TextView::TextView(Document& document) : document_(document), job_(document.jobs(), Jobs::Kind::Background)
{
    auto* splitter = new QSplitter;
    splitter->setChildrenCollapsible(false);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(splitter);
    for (const std::size_t side : {0, 1}) {
        headings_[side] = new QLabel(tr("BEFORE"));
        headings_[side]->setProperty("role", "heading");
        headings_[side]->setContentsMargins(10, 6, 0, 2);
        editors_[side] = new CodeEditor;
        editors_[side]->setReadOnly(true);
        editors_[side]->setFrameShape(QFrame::NoFrame);
        editors_[side]->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
        editors_[side]->setAccessibleName(side == 0 ? tr("Text before") : tr("Text after"));
        splitter->addWidget(columns_[side] = new QWidget);
        auto* column = new QVBoxLayout(columns_[side]);
        column->setContentsMargins({});
        column->setSpacing(0);
        column->addWidget(headings_[side]);
        column->addWidget(editors_[side]);
        connect(editors_[side], &CodeEditor::lineChosen, this, [this, side](int line) {
            const auto row = static_cast<std::size_t>(line) - 1;
            if (outdated_ || row >= nodes_[side].size() || !nodes_[side][row])
                return;
            const QScopedValueRollback guard(selecting_, true);
            document_.reveal({nodes_[side][row]});
        });
    }
    for (const std::size_t side : {0, 1}) {
        connect(editors_[side]->verticalScrollBar(), &QScrollBar::valueChanged, editors_[1 - side]->verticalScrollBar(),
                &QScrollBar::setValue);
    }
    connect(&document, &Document::moved, this, &TextView::outdate);
    connect(&Passes::of(document), &Passes::selectionChanged, this, &TextView::outdate);
    connect(&document, &Document::selectionChanged, this, &TextView::markSelection);
}

void TextView::showEvent(QShowEvent*)
{
    if (outdated_)
        list();
    else
        markSelection();
}

void TextView::outdate()
{
    outdated_ = true;
    job_.cancel();
    if (isVisible())
        list();
}

void TextView::list()
{
    if (!document_.isOpen())
        return;
    const std::optional<std::size_t> stage = Passes::of(document_).selected();
    const std::size_t end = document_.position();
    const std::size_t begin = stage ? document_.trace().runs()[*stage].begin : end - std::min<std::size_t>(end, 1);
    job_.start(
        {},
        [trace = document_.cursor().sharedTrace(), begin, end](const Progress& progress) {
            return alignedText(trace, begin, end, progress);
        },
        [this, hasBefore = begin < end](std::array<TextSide, 2> sides) { present(std::move(sides), hasBefore); });
}

void TextView::present(std::array<TextSide, 2> sides, bool hasBefore)
{
    outdated_ = false;
    columns_[0]->setVisible(hasBefore);
    headings_[1]->setText(hasBefore ? tr("AFTER") : document_.position() == 0 ? tr("INPUT") : tr("UNCHANGED"));
    std::size_t firstChange = sides[0].tints.size();
    for (const std::size_t side : {0, 1}) {
        // Weights that come or go are listed first, and say less than the operators do.
        const Graph& graph = side == 0 ? document_.cursor().before().graph : document_.graph();
        for (std::size_t row = 0; row < firstChange; ++row) {
            const NodeId node = sides[side].nodes[row];
            if (sides[side].tints[row] != CodeEditor::Tint::None && node
                && (!graph.contains(node) || graph.node(node).kind >= NodeKind::Call))
                firstChange = row;
        }
        editors_[side]->showText(sides[side].text);
        editors_[side]->setTints(std::move(sides[side].tints));
        nodes_[side] = std::move(sides[side].nodes);
    }
    if (firstChange < nodes_[0].size())
        scrollTo(firstChange);
    markSelection();
}

void TextView::markSelection()
{
    if (outdated_ || !isVisible())
        return;
    const std::unordered_set<NodeId> selected(document_.selection().begin(), document_.selection().end());
    std::optional<std::size_t> first;
    for (const std::size_t side : {0, 1}) {
        std::vector<int> lines;
        for (std::size_t row = 0; row < nodes_[side].size(); ++row) {
            if (selected.contains(nodes_[side][row])) {
                lines.push_back(static_cast<int>(row) + 1);
                first = first.value_or(row);
            }
        }
        editors_[side]->setMarkedLines(std::move(lines));
    }
    if (first && !selecting_)
        scrollTo(*first);
}

void TextView::scrollTo(std::size_t row)
{
    QScrollBar& bar = *editors_[1]->verticalScrollBar();
    const int line = static_cast<int>(row);
    if (line < bar.value() || line > bar.value() + bar.pageStep() * 2 / 3)
        bar.setValue(line - bar.pageStep() / 4);
}

} // namespace fuselens::ui
