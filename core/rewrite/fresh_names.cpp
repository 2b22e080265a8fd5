#include "core/rewrite/fresh_names.h"

#include <algorithm>
#include <charconv>

namespace fuselens {

FreshNames::FreshNames(const Graph& graph)
{
    taken_.reserve(graph.valueCapacity());
    for (ValueId id{0}; id.index < graph.valueCapacity(); ++id.index) {
        if (graph.producer(id) || graph.useCount(id) > 0)
            reserve(graph.value(id).name);
    }
    for (NodeId id{0}; id.index < graph.nodeCapacity(); ++id.index) {
        if (!graph.contains(id))
            continue;
        reserve(graph.node(id).name);
        if (const Attribute* hiddenId = findArgument(graph.node(id).declared, "id"))
            reserve(std::string(hiddenId->asText().value_or("")));
    }
}

std::string FreshNames::take(std::string_view base)
{
    std::string name(base);
    std::size_t& suffix = nextSuffix_[name];
    while (name.empty() || taken_.contains(name))
        name = base.empty() ? std::to_string(nextNumber_++) : std::string(base) + "_" + std::to_string(++suffix);
    reserve(name);
    return name;
}

void FreshNames::reserve(const std::string& name)
{
    if (name.empty())
        return;
    taken_.insert(name);
    std::uint32_t number = 0;
    const char* const end = name.data() + name.size();
    if (std::from_chars(name.data(), end, number).ptr == end)
        nextNumber_ = std::max(nextNumber_, std::size_t{number} + 1);
}

} // namespace fuselens
