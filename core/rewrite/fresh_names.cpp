#include "core/rewrite/fresh_names.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace fuselens {

FreshNames::FreshNames(const Graph& graph) : taken_(std::bit_ceil(2 * graph.valueCapacity() + 16))
{
    for (ValueId id{0}; id.index < graph.valueCapacity(); ++id.index) {
        if (graph.producer(id) || graph.useCount(id) > 0)
            insert(graph.nameTag(id));
    }
    for (NodeId id{0}; id.index < graph.nodeCapacity(); ++id.index) {
        insert(graph.nameTag(id));
        if (graph.dialect() != Dialect::Jit2017 || !graph.contains(id))
            continue;
        if (const Attribute* hiddenId = findArgument(graph.node(id).declared, "id"))
            insert(NameTag(hiddenId->asText().value_or("")));
    }
}

std::string FreshNames::take(std::string_view base)
{
    std::string name(base);
    std::size_t& suffix = nextSuffix_[name];
    while (!insert(NameTag(name)))
        name = base.empty() ? std::to_string(nextNumber_++) : std::string(base) + "_" + std::to_string(++suffix);
    return name;
}

bool FreshNames::insert(NameTag tag)
{
    if (!tag)
        return false;
    if (2 * count_ >= taken_.size()) {
        count_ = 0;
        for (const NameTag old : std::exchange(taken_, std::vector<NameTag>(2 * taken_.size())))
            insert(old);
    }
    for (std::size_t at = mixHash(tag.code(), 0);; ++at) {
        NameTag& slot = taken_[at & (taken_.size() - 1)];
        if (slot == tag)
            return false;
        if (!slot) {
            slot = tag;
            ++count_;
            nextNumber_ = std::max(nextNumber_, std::size_t{tag.number().value_or(0)} + 1);
            return true;
        }
    }
}

} // namespace fuselens
