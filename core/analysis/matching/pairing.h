#pragma once

#include "core/ir/graph.h"

#include <tuple>
#include <vector>

namespace fuselens::analysis {

/// A one-to-one relation between some of the nodes, values and blocks of two graphs.
class Pairing {
public:
    Pairing(const Graph& before, const Graph& after)
        : tables_{{before.nodeCapacity(), after.nodeCapacity()},
                  {before.valueCapacity(), after.valueCapacity()},
                  {before.blockCapacity(), after.blockCapacity()}}
    {
    }

    template <typename Item> Item afterOf(Item before) const
    {
        const auto& table = std::get<Table<Item>>(tables_).forward;
        return before.index < table.size() ? table[before.index] : Item();
    }
    template <typename Item> Item beforeOf(Item after) const
    {
        const auto& table = std::get<Table<Item>>(tables_).backward;
        return after.index < table.size() ? table[after.index] : Item();
    }

    /// Does nothing, and says so, if either has a counterpart already.
    template <typename Item> bool pair(Item before, Item after)
    {
        if (afterOf(before) || beforeOf(after))
            return false;
        auto& table = std::get<Table<Item>>(tables_);
        table.forward[before.index] = after;
        table.backward[after.index] = before;
        return true;
    }

private:
    template <typename Item> struct Table {
        Table(std::size_t before, std::size_t after) : forward(before), backward(after) {}
        std::vector<Item> forward, backward;
    };
    std::tuple<Table<NodeId>, Table<ValueId>, Table<BlockId>> tables_;
};

} // namespace fuselens::analysis
