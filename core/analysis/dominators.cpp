#include "core/analysis/dominators.h"

#include <utility>

namespace fuselens::analysis {

void Dominators::add(NodeId node, std::span<const NodeId> predecessors)
{
    std::uint32_t parent = predecessors.empty() ? 0 : places_.at(predecessors.front());
    for (const NodeId predecessor : predecessors)
        parent = commonAncestor(parent, places_.at(predecessor));

    // Skew-binary jump pointers: where the parent's jump and the next are equally long, span both.
    const Entry above = entries_[parent];
    const Entry far = entries_[above.jump];
    const bool doubles = above.depth - far.depth == far.depth - entries_[far.jump].depth;
    places_[node] = static_cast<std::uint32_t>(entries_.size());
    entries_.push_back({node, parent, doubles ? far.jump : parent, above.depth + 1});
}

std::uint32_t Dominators::commonAncestor(std::uint32_t a, std::uint32_t b) const
{
    if (entries_[a].depth < entries_[b].depth)
        std::swap(a, b);
    while (entries_[a].depth > entries_[b].depth)
        a = entries_[entries_[a].jump].depth >= entries_[b].depth ? entries_[a].jump : entries_[a].parent;
    while (a != b) {
        const bool overshoots = entries_[a].jump == entries_[b].jump;
        a = overshoots ? entries_[a].parent : entries_[a].jump;
        b = overshoots ? entries_[b].parent : entries_[b].jump;
    }
    return a;
}

} // namespace fuselens::analysis
