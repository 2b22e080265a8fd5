#include "core/rewrite/fresh_names.h"

#include "core/ir/dialect.h"

#include <algorithm>
#include <bit>

namespace fuselens {

template <typename Test> FreshNames::Slot& FreshNames::slotFor(NameTag tag, Test isBearer)
{
    for (std::size_t at = mixHash(tag.code(), 0);; ++at) {
        Slot& slot = slots_[at & (slots_.size() - 1)];
        if (!slot.tag || (slot.tag == tag && isBearer(slot.bearer)))
            return slot;
    }
}

FreshNames::FreshNames(const Graph& graph) : graph_(graph) {}

void FreshNames::fileAll()
{
    if (!slots_.empty())
        return;
    const Graph& graph = graph_;
    slots_.resize(std::bit_ceil((graph.valueCapacity() + graph.nodeCapacity()) * 5 / 4 + 1));
    const auto file = [&](NameTag tag, std::size_t number) {
        if (!tag)
            return;
        const auto bearer = static_cast<std::uint32_t>(number);
        const auto hasThisName = [&](std::uint32_t other) {
            return &nameOf(other) == &nameOf(bearer) || nameOf(other) == nameOf(bearer);
        };
        slotFor(tag, hasThisName) = {tag, bearer};
        note(tag);
    };
    for (ValueId id{0}; id.index < graph.valueCapacity(); ++id.index) {
        if (graph.producer(id) || graph.useCount(id) > 0)
            file(graph.nameTag(id), id.index + 1);
    }
    const bool hasHiddenIds = traitsOf(graph).printsUseLists;
    for (NodeId id{0}; id.index < graph.nodeCapacity(); ++id.index) {
        file(graph.nameTag(id), graph.valueCapacity() + id.index + 1);
        if (!hasHiddenIds || !graph.contains(id))
            continue;
        if (const Attribute* hiddenId = findArgument(graph.node(id).declared, "id"))
            reserve(std::string(hiddenId->asText().value_or("")));
    }
}

const std::string& FreshNames::nameOf(std::uint32_t bearer) const
{
    const std::size_t values = graph_.valueCapacity();
    return bearer <= values ? graph_.value(ValueId(bearer - 1)).name : graph_.node(NodeId(bearer - values - 1)).name;
}

bool FreshNames::isInGraph(const std::string& name)
{
    constexpr std::size_t scansWorthAnIndex = 16;
    const NameTag tag(name);
    if (!slots_.empty() || ++scans_ > scansWorthAnIndex) {
        fileAll();
        return static_cast<bool>(slotFor(tag, [&](std::uint32_t bearer) { return nameOf(bearer) == name; }).tag);
    }
    for (ValueId id{0}; id.index < graph_.valueCapacity(); ++id.index) {
        if (graph_.nameTag(id) == tag && (graph_.producer(id) || graph_.useCount(id) > 0)
            && graph_.value(id).name == name)
            return true;
    }
    for (NodeId id{0}; id.index < graph_.nodeCapacity(); ++id.index) {
        if (graph_.nameTag(id) == tag && graph_.node(id).name == name)
            return true;
    }
    return false;
}

std::string FreshNames::take(std::string_view base)
{
    if (base.empty() || traitsOf(graph_).printsUseLists)
        fileAll();
    std::string name(base);
    std::size_t& suffix = nextSuffix_[name];
    while (name.empty() || reserved_.contains(name) || isInGraph(name))
        name = base.empty() ? std::to_string(nextNumber_++) : std::string(base) + "_" + std::to_string(++suffix);
    reserve(name);
    return name;
}

void FreshNames::reserve(const std::string& name)
{
    if (!name.empty() && reserved_.insert(name).second)
        note(NameTag(name));
}

void FreshNames::note(NameTag tag)
{
    nextNumber_ = std::max(nextNumber_, std::size_t{tag.number().value_or(0)} + 1);
}

} // namespace fuselens
