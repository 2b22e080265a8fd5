#pragma once

#include "core/ir/graph.h"

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace fuselens {

/// Hands out names that nothing in a graph has.
class FreshNames {
public:
    explicit FreshNames(const Graph& graph);

    /// The first free one of "base", "base_1", "base_2". An empty base gives a bare number past the highest in use, as
    /// the 2017 JIT and Concrete need.
    std::string take(std::string_view base);
    void reserve(const std::string& name);

private:
    /// The values, and after them the nodes, are numbered from 1.
    struct Slot {
        NameTag tag;
        std::uint32_t bearer = 0;
    };

    const std::string& nameOf(std::uint32_t bearer) const;
    /// The first slot for the tag that is empty, or whose bearer passes the test.
    template <typename Test> Slot& slotFor(NameTag tag, Test isBearer);
    void note(NameTag tag);
    void fileAll();
    /// An edit asks for a name or two, so the first few are looked for without an index.
    bool isInGraph(const std::string& name);

    Graph graph_;
    std::vector<Slot> slots_; ///< The graph's own names, by open addressing; filing them reads few of its records.
    std::unordered_set<std::string> reserved_;
    std::unordered_map<std::string, std::size_t> nextSuffix_;
    std::size_t nextNumber_ = 1;
    std::size_t scans_ = 0;
};

} // namespace fuselens
