#include "ui/kernels/kernel_section.h"

#include "core/base/wording.h"
#include "core/passes/kernels/pseudocode.h"

namespace fuselens::ui {

namespace {

using kernels::Kernel;
using Text = KernelsPanel::Text;

constexpr int mostLines = 40;
constexpr std::size_t mostNeighbours = 4;

/// Why two kernels of which one reads the other are two.
QString reasonApart(const kernels::Fusion& fusion, const Kernel& own, const Kernel& other)
{
    if (own.kind == "extern" || other.kind == "extern")
        return KernelSection::tr("A call into a library fuses with nothing.");
    const auto names = [](const Kernel& kernel, const std::string& side) {
        return std::ranges::count(kernel.operations, side.substr(0, side.find('_'))) > 0;
    };
    for (auto refusal = fusion.refusals.rbegin(); refusal != fusion.refusals.rend(); ++refusal) {
        if ((names(own, refusal->a) && names(other, refusal->b))
            || (names(own, refusal->b) && names(other, refusal->a)))
            return KernelSection::tr("%1 says “%2”. %3")
                .arg(oneLine(fusion.compiler), oneLine(refusal->reason), oneLine(refusal->explanation));
    }
    return fusion.refusals.empty() && !fusion.gaps.empty() ? oneLine(fusion.gaps.front())
                                                           : KernelSection::tr("The log gives no reason.");
}

} // namespace

KernelSection::KernelSection(Document& document, KernelList& list)
    : PassageLabel(mostLines), document_(document), list_(list)
{
    setObjectName("kernel-section");
    connect(&document, &Document::moved, this, &KernelSection::refresh);
    connect(&document, &Document::selectionChanged, this, &KernelSection::refresh);
    connect(&list, &KernelList::changed, this, &KernelSection::refresh);
    hide();
}

Span KernelSection::linkTo(std::size_t kernel, const QString& label, Text text)
{
    return Span::link(label, [this, kernel, text] { emit kernelWanted(kernel, text); });
}

Passage KernelSection::recordedFacts(NodeId node)
{
    const kernels::Fusion& fusion = *list_.fusion();
    const std::vector<std::size_t> found = list_.kernelsOf(node);
    if (found.empty()) {
        const trace::State& state = *document_.stateWith(node);
        const bool isFree = analysis::costOf(state.graph, state.types, node).kernels == 0;
        return state.graph.node(node).kind != NodeKind::Call ? Passage()
            : isFree ? Passage{{tr("It runs no kernel: its readers index through it."), Ink::Muted}}
                     : Passage{{tr("The files do not say which kernel it is in."), Ink::Muted}};
    }
    const Kernel& own = fusion.kernels[found.front()];
    Passage passage{{tr("%1's kernel ").arg(oneLine(fusion.compiler)), Ink::Text, true},
                    linkTo(found.front(), oneLine(own.name), Text::Loops)};
    append(passage, "  ·  ", linkTo(found.front(), tr("its code"), Text::Code));
    for (std::size_t index = 1; index < std::min(found.size(), mostNeighbours + 1); ++index) {
        append(passage, "\n", {tr("Also in "), Ink::Muted});
        passage.push_back(linkTo(found[index], oneLine(fusion.kernels[found[index]].name), Text::Loops));
    }
    for (std::size_t index = 0; index < std::min(own.neighbours.size(), mostNeighbours); ++index) {
        const Kernel& other = fusion.kernels[own.neighbours[index]];
        append(passage, "\n", {tr("Apart from ")});
        passage.push_back(linkTo(own.neighbours[index], oneLine(other.name), Text::Loops));
        passage.push_back({other.work.empty() ? ". " : " (" + oneLine(listed(other.work, 2)) + "). "});
        passage.push_back({reasonApart(fusion, own, other), Ink::Muted});
    }
    return passage;
}

void KernelSection::refresh()
{
    const NodeId node = document_.isOpen() ? document_.currentNode() : NodeId();
    Passage passage;
    if (node && list_.isRecorded() && list_.fusion() != nullptr) {
        passage = recordedFacts(node);
    } else if (const trace::State* state = node ? document_.stateWith(node) : nullptr) {
        const passes::Pseudocode loops = passes::pseudocodeOf(state->graph, state->types, node);
        for (QString line : QString::fromStdString(loops.text).split('\n', Qt::SkipEmptyParts))
            append(passage, "\n", {.text = line.replace("    ", QString(2, QChar::Nbsp)), .monospace = true});
    }
    setVisible(!passage.empty());
    setPassage(std::move(passage));
}

} // namespace fuselens::ui
