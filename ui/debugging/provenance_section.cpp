#include "ui/debugging/provenance_section.h"

#include "core/trace/provenance.h"
#include "ui/document/document.h"
#include "ui/widgets/passage.h"

#include <QBoxLayout>
#include <QLabel>

namespace fuselens::ui {

namespace {

constexpr std::size_t mostItems = 6;
constexpr int mostLines = 16;
/// Following a node reads every Step, so in a longer Trace it waits for a pause in stepping and editing.
constexpr std::size_t mostStepsAtOnce = 2000;
constexpr int pauseMilliseconds = 150;

QString tr(const char* text)
{
    return ProvenanceSection::tr(text);
}

template <typename Item, typename ToSpan>
void addLine(Passage& passage, const QString& label, const std::vector<Item>& items, const ToSpan& toSpan)
{
    if (items.empty())
        return;
    append(passage, "\n", {label + ' ', Ink::Muted});
    for (std::size_t i = 0; i < std::min(items.size(), mostItems); ++i) {
        if (i > 0)
            passage.push_back({", ", Ink::Muted});
        passage.push_back(toSpan(items[i]));
    }
    if (items.size() > mostItems)
        passage.push_back({tr(" and %1 more").arg(items.size() - mostItems), Ink::Muted});
}

Passage passageOf(Document& document, NodeId node, const trace::Origin& origin, const trace::Fate& fate)
{
    const auto link = [&document](const trace::NodeAt& place) {
        return Span::link(oneLine(place.name), [&document, place] {
            document.seek(place.position);
            document.reveal({place.node});
        });
    };
    Passage passage;
    if (origin.step || origin.roots.size() > 1) {
        addLine(passage, tr("In the input:"), origin.roots, link);
        addLine(passage, tr("Written at:"), origin.sources, [](const std::string& source) {
            const QString place = oneLine(source).section(' ', 0, 0);
            return Span{.text = place.section('/', -1), .monospace = true};
        });
    }
    std::vector<std::size_t> changes = origin.changedBy;
    changes.insert(changes.end(), fate.changedBy.begin(), fate.changedBy.end());
    addLine(passage, tr("Changed by:"), changes,
            [&](std::size_t index) { return link({index + 1, node, tr("Step %1").arg(index + 1).toStdString()}); });
    if (fate.step && fate.heirs.empty())
        append(passage, "\n", {tr("Nothing is left of it at the end."), Ink::Muted});
    else if (fate.step)
        addLine(passage, tr("At the end:"), fate.heirs, link);
    return passage;
}

} // namespace

ProvenanceSection::ProvenanceSection(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), label_(new PassageLabel(mostLines)),
      following_(document.jobs(), Jobs::Kind::Background)
{
    auto* heading = new QLabel(tr("PROVENANCE"));
    heading->setProperty("role", "heading");
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(4);
    column->addWidget(heading);
    column->addWidget(label_);
    pause_.setSingleShot(true);
    pause_.setInterval(pauseMilliseconds);
    connect(&pause_, &QTimer::timeout, this, &ProvenanceSection::follow);
    connect(&document, &Document::selectionChanged, this, &ProvenanceSection::refresh);
    connect(&document, &Document::moved, this, &ProvenanceSection::refresh);
    hide();
}

QString ProvenanceSection::text() const
{
    return label_->text();
}

void ProvenanceSection::refresh()
{
    following_.cancel();
    label_->setPassage({});
    hide();
    if (document_.isOpen() && document_.trace().stepCount() > mostStepsAtOnce)
        pause_.start();
    else
        follow();
}

void ProvenanceSection::follow()
{
    if (!document_.isOpen() || document_.selection().empty())
        return;
    const NodeId node = document_.selection().front();
    const std::size_t position = document_.position() - (document_.graph().contains(node) ? 0 : 1);
    following_.start(
        tr("Following the node"),
        [trace = document_.cursor().sharedTrace(), position, node](const Progress&) {
            return std::pair(originOf(trace, position, node), fateOf(trace, position, node));
        },
        [this, node](const std::pair<trace::Origin, trace::Fate>& found) {
            label_->setPassage(passageOf(document_, node, found.first, found.second));
            setVisible(!text().isEmpty());
        });
}

} // namespace fuselens::ui
