#include "core/lint/name_index.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <bitset>
#include <set>
#include <utility>

namespace fuselens::lint {

NameIndex::NameIndex(const Graph& graph, bool distinct) : graph_(graph)
{
    if (!distinct)
        fileAll();
}

NameIndex::Key NameIndex::keyOf(ValueId value) const
{
    const NodeId producer = graph_.producer(value);
    const NameTag tag = graph_.nameTag(value);
    return producer && tag ? Key{graph_.blockOf(producer).index} << 32U | tag.code() : 0;
}

bool NameIndex::staysDistinct(const std::vector<ValueId>& values)
{
    if (values.empty())
        return true;
    if (sweepsLeft_-- == 0)
        return false;
    std::bitset<4096> likely;
    std::unordered_map<Key, int> counts;
    for (const ValueId value : values) {
        likely.set(graph_.nameTag(value).code() % likely.size());
        counts[keyOf(value)];
    }
    counts.erase(0);
    for (ValueId value{0}; value.index < graph_.valueCapacity(); ++value.index) {
        if (!likely[graph_.nameTag(value).code() % likely.size()])
            continue;
        if (const auto count = counts.find(keyOf(value)); count != counts.end() && ++count->second > 1)
            return false;
    }
    return true;
}

void NameIndex::fileAll()
{
    buckets_.assign(std::bit_ceil(graph_.valueCapacity() + 1), {});
    entries_.assign(graph_.valueCapacity(), {});
    crowds_.clear();
    for (ValueId value{0}; value.index < entries_.size(); ++value.index)
        file(value);
    for (auto& [key, crowd] : crowds_)
        sort(crowd);
}

ValueId& NameIndex::linkTo(Key key)
{
    ValueId* link = &buckets_[mixHash(key, key >> 32U) & (buckets_.size() - 1)];
    while (*link && entries_[link->index].key != key)
        link = &entries_[link->index].next;
    return *link;
}

NameIndex::Key NameIndex::file(ValueId value)
{
    const Key key = keyOf(value);
    if (key == 0)
        return 0;
    entries_[value.index] = {key};
    if (ValueId& holder = linkTo(key); holder)
        crowds_.try_emplace(key, 1, holder).first->second.push_back(value);
    else
        holder = value;
    return key;
}

NameIndex::Key NameIndex::unfile(ValueId value)
{
    const Entry entry = entries_[value.index];
    if (entry.key == 0)
        return 0;
    ValueId& link = linkTo(entry.key);
    const auto crowd = crowds_.find(entry.key);
    if (crowd != crowds_.end() && std::erase(crowd->second, value) > 0 && !crowd->second.empty()) {
        if (link == value)
            entries_[(link = crowd->second.front()).index].next = entry.next;
    } else {
        link = entry.next;
        crowds_.erase(entry.key);
    }
    entries_[value.index] = {};
    return entry.key;
}

void NameIndex::sort(std::vector<ValueId>& crowd) const
{
    std::ranges::sort(crowd, {}, [&](ValueId value) { return std::pair(graph_.rank(graph_.producer(value)), value); });
}

void NameIndex::update(const std::vector<ValueId>& values, std::vector<NodeId>& affected)
{
    for (const ValueId value : values)
        affected.push_back(graph_.producer(value));
    if (buckets_.empty()) {
        if (staysDistinct(values))
            return;
        fileAll();
    }
    entries_.resize(graph_.valueCapacity());
    std::set<Key> crowded;
    for (const ValueId value : values) {
        for (const Key key : {unfile(value), file(value)}) {
            if (crowds_.contains(key))
                crowded.insert(key);
        }
    }
    for (const Key key : crowded) {
        if (const auto crowd = crowds_.find(key); crowd != crowds_.end()) {
            sort(crowd->second);
            for (const ValueId value : crowd->second)
                affected.push_back(graph_.producer(value));
        }
    }
    if (entries_.size() > 2 * buckets_.size())
        fileAll();
}

void NameIndex::check(NodeId id, std::vector<Finding>& found) const
{
    if (crowds_.empty())
        return;
    for (const ValueId result : graph_.node(id).results) {
        const auto crowd = crowds_.find(entries_[result.index].key);
        if (crowd == crowds_.end())
            continue;
        const std::string& name = graph_.value(result).name;
        const ValueId first =
            *std::ranges::find_if(crowd->second, [&](ValueId value) { return graph_.value(value).name == name; });
        if (first != result)
            found.push_back({.rule = "unique-ids",
                             .node = id,
                             .related = {graph_.producer(first)},
                             .message = fmt::format("{} is defined a second time in one scope.", name)});
    }
}

} // namespace fuselens::lint
