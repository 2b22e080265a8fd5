#include "core/lint/name_index.h"

#include "core/ir/traversal.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::lint {

NameIndex::NameIndex(const Graph& graph)
    : graph_(graph), holders_(graph.valueCapacity()), entries_(graph.valueCapacity())
{
    for (const NodeId id : allNodes(graph)) {
        for (const ValueId result : graph.node(id).results)
            file(result);
    }
}

NameIndex::Holders::value_type* NameIndex::file(ValueId value)
{
    const NodeId producer = graph_.producer(value);
    if (!producer || graph_.value(value).name.empty())
        return entries_[value.index] = nullptr;
    auto& entry = *holders_.try_emplace({graph_.blockOf(producer), graph_.value(value).name}).first;
    entry.second.push_back(value);
    return entries_[value.index] = &entry;
}

void NameIndex::update(const std::vector<ValueId>& values, std::vector<NodeId>& affected)
{
    entries_.resize(graph_.valueCapacity());
    std::vector<Holders::value_type*> touched;
    for (const ValueId value : values) {
        if (Holders::value_type* old = entries_[value.index]) {
            std::erase(old->second, value);
            touched.push_back(old);
        }
        if (Holders::value_type* entry = file(value))
            touched.push_back(entry);
    }
    for (Holders::value_type* entry : touched) {
        std::vector<ValueId>& same = entry->second;
        if (same.size() > 1)
            std::ranges::stable_sort(same, {}, [&](ValueId value) { return graph_.rank(graph_.producer(value)); });
        for (const ValueId value : same)
            affected.push_back(graph_.producer(value));
    }
}

void NameIndex::check(NodeId id, std::vector<Finding>& found) const
{
    for (const ValueId result : graph_.node(id).results) {
        const Holders::value_type* entry = entries_[result.index];
        if (entry != nullptr && entry->second.front() != result)
            found.push_back({.rule = "unique-ids",
                             .node = id,
                             .related = {graph_.producer(entry->second.front())},
                             .message = fmt::format("{} is defined a second time in one scope.", entry->first.name)});
    }
}

} // namespace fuselens::lint
