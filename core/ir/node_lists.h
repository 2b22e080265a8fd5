#pragma once

#include "core/ir/ids.h"

#include <algorithm>
#include <vector>

namespace fuselens {

/// A list of items for each node, in two flat tables, so that it is quick to build and to drop.
template <typename Item> class NodeLists {
public:
    void add(NodeId node, Item item)
    {
        if (node.index >= latest_.size())
            latest_.resize(std::max(std::size_t{node.index} + 1, 2 * latest_.size()), none);
        links_.push_back({std::move(item), node, latest_[node.index]});
        latest_[node.index] = static_cast<std::uint32_t>(links_.size() - 1);
    }

    /// Takes back the items that were added last, for as long as they pass `test`.
    template <typename Test> void dropWhile(Test test)
    {
        for (; !links_.empty() && test(links_.back().item); links_.pop_back())
            latest_[links_.back().node.index] = links_.back().earlier;
    }

    /// Hands over the node's items, the latest first, for as long as `take` returns true.
    template <typename Take> void visit(NodeId node, Take take) const
    {
        std::uint32_t at = node.index < latest_.size() ? latest_[node.index] : none;
        while (at != none && take(links_[at].item))
            at = links_[at].earlier;
    }

private:
    static constexpr std::uint32_t none = NodeId::none;
    struct Link {
        Item item;
        NodeId node;
        std::uint32_t earlier;
    };

    std::vector<std::uint32_t> latest_;
    std::vector<Link> links_;
};

} // namespace fuselens
