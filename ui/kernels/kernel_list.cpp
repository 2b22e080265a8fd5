#include "ui/kernels/kernel_list.h"

#include "core/ir/names.h"
#include "core/ir/traversal.h"

namespace fuselens::ui {

namespace {

/// The position after the last stage that plays a record back, if the cursor is not past it.
std::optional<std::size_t> recordedPosition(const Document& document)
{
    std::optional<std::size_t> end;
    for (const trace::StageRun& run : document.trace().runs()) {
        if (run.stage.enabled && run.stage.traits().onlyDescribes)
            end = run.end;
    }
    return end >= document.position() ? end : std::nullopt;
}

} // namespace

KernelList::KernelList(Document& document, QObject* parent)
    : QObject(parent), document_(document), job_(document.jobs(), Jobs::Kind::Background)
{
    connect(&document, &Document::moved, this, &KernelList::refresh);
    connect(&document, &Document::settled, this, &KernelList::refresh);
}

bool KernelList::isRecorded() const
{
    return document_.isOpen() && recordedPosition(document_);
}

void KernelList::setWanted(bool wanted)
{
    wanted_ = wanted;
    refresh();
}

void KernelList::refresh()
{
    const auto trace = document_.isOpen() ? document_.cursor().sharedTrace() : nullptr;
    std::optional<std::size_t> position = trace ? recordedPosition(document_) : std::nullopt;
    if (trace && !position && wanted_)
        position = document_.position();
    if (trace == trace_.lock() && position == position_)
        return;
    trace_ = trace;
    position_ = position;
    job_.cancel();
    fusion_.reset();
    byName_.clear();
    emit changed();
    if (!position)
        return;
    job_.start(
        {}, [trace, position](const Progress& progress) { return kernels::fusionOf(trace, *position, progress); },
        [this](kernels::Fusion fusion) {
            for (std::size_t index = 0; index < fusion.kernels.size(); ++index) {
                const kernels::Kernel& kernel = fusion.kernels[index];
                std::unordered_set<std::string> names(kernel.nodes.begin(), kernel.nodes.end());
                names.insert(kernel.work.begin(), kernel.work.end());
                names.insert(kernel.name);
                if (isRecorded())
                    names.insert(kernel.operations.begin(), kernel.operations.end());
                for (const std::string& name : names)
                    byName_.emplace(name, index);
            }
            fusion_ = std::move(fusion);
            emit changed();
        });
}

std::vector<std::size_t> KernelList::kernelsOf(NodeId node) const
{
    const trace::State* state = node && fusion_ ? document_.stateWith(node) : nullptr;
    if (state == nullptr)
        return {};
    const std::string& name = nameOf(state->graph, node);
    // A group that is still being merged goes by its operations: "op3_op4".
    const bool isPart = isRecorded() && state->graph.node(node).callsBody();
    const auto [first, last] = byName_.equal_range(isPart ? name.substr(0, name.find('_')) : name);
    std::vector<std::size_t> found;
    std::transform(first, last, std::back_inserter(found), [](const auto& entry) { return entry.second; });
    std::ranges::sort(found);
    // A product is also among the origins of the loop that lays out its operand.
    std::ranges::stable_partition(
        found, [&](std::size_t index) { return std::ranges::count(fusion_->kernels[index].work, name) > 0; });
    return found;
}

std::vector<NodeId> KernelList::nodesOf(std::size_t index) const
{
    const Graph& graph = document_.graph();
    const kernels::Kernel& kernel = fusion_->kernels.at(index);
    if (kernel.node && graph.contains(kernel.node))
        return {kernel.node};
    std::vector<NodeId> nodes;
    for (const NodeId id : graph.nodes()) {
        if (graph.node(id).kind == NodeKind::Call && std::ranges::count(kernelsOf(id), index) > 0)
            nodes.push_back(id);
    }
    return nodes;
}

} // namespace fuselens::ui
