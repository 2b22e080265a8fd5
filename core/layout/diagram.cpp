#include "core/layout/diagram.h"

#include "core/ir/dialect.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/conventions.h"

#include <algorithm>

namespace fuselens::layout {

std::uint32_t Folding::frameOf(BoxKey key) const
{
    const std::vector<std::uint32_t>& table = key.isGroup() ? frameOfGroup : frameOfNode;
    return (key.isGroup() || key.node()) && key.index < table.size() ? table[key.index] : open;
}

bool Diagram::isInlined(NodeId node) const
{
    if (folding_ != nullptr && (*folding_)[node] == Folding::aside)
        return true;
    const Node& record = graph_.node(node);
    if (record.kind == NodeKind::Call && !ops::readsAttribute(record))
        return false;
    if (record.results.size() != 1 || !record.bodies.empty() || graph_.useCount(record.result()) == 0)
        return false;
    if (record.kind == NodeKind::Input && graph_.blockOf(node) != Graph::root)
        return false;
    return record.kind == NodeKind::Constant || ops::isParameter(graph_, record.result());
}

std::vector<NodeId> Diagram::inlinedIn(NodeId node) const
{
    std::vector<NodeId> inlined;
    std::unordered_set<NodeId> seen;
    for (const ValueId value : readsOf(graph_, node)) {
        const NodeId producer = graph_.producer(value);
        if (producer && isInlined(producer) && seen.insert(producer).second)
            inlined.push_back(producer);
    }
    return inlined;
}

BoxKey Diagram::boxOf(NodeId node) const
{
    if (!graph_.contains(node))
        return {};
    const NodeId shown = graph_.blockOf(node) == block_ ? node : ancestorIn(graph_, block_, node);
    if (!shown || isInlined(shown))
        return {};
    const std::uint32_t group = folding_ != nullptr ? (*folding_)[shown] : Folding::open;
    if (group == Folding::hidden)
        return {};
    return group == Folding::open ? BoxKey::of(shown) : BoxKey::ofGroup(group);
}

BoxKey Diagram::boxShowing(NodeId node) const
{
    if (const BoxKey own = boxOf(node); own || !graph_.contains(node) || !isInlined(node))
        return own;
    // A chain of attribute reads is inlined link by link, and a broken graph may close it into a ring.
    for (int hop = 0; hop < 64 && isInlined(node); ++hop) {
        const Node& record = graph_.node(node);
        if (!record.result() || graph_.useCount(record.result()) == 0)
            return record.operands.empty() ? BoxKey() : boxOf(graph_.producer(record.operands.front()));
        const auto uses = graph_.uses(record.result());
        for (const Use use : uses) {
            if (const BoxKey key = boxOf(use.user))
                return key;
        }
        node = uses.front().user;
    }
    return {};
}

std::uint32_t Diagram::outputBoxCount() const
{
    constexpr std::size_t mostOutputBoxes = 256;
    if (block_ != Graph::root || !traitsOf(graph_).namesOutputs || (folding_ != nullptr && folding_->gathersOutputs))
        return 0;
    const NodeId output = graph_.output();
    const std::size_t count = boxOf(output) ? graph_.node(output).operands.size() : 0;
    return count <= mostOutputBoxes ? static_cast<std::uint32_t>(count) : 0;
}

BoxKey Diagram::boxReading(Use use) const
{
    const bool named = use.slot > 0 && use.user == graph_.output() && use.slot < outputBoxCount();
    return named ? BoxKey::ofOutput(use.slot) : boxOf(use.user);
}

BoxKey Diagram::sourceOf(ValueId value) const
{
    const NodeId producer = graph_.producer(value);
    if (!producer)
        return BoxKey::of(value);
    if (isInlined(producer))
        return {};
    const BoxKey key = boxOf(producer);
    return key ? key : BoxKey::of(value);
}

bool Diagram::has(BoxKey key) const
{
    if (key.isGroup())
        return true;
    if (key.isOutput())
        return key.index < outputBoxCount();
    if (key.node())
        return boxOf(key.node()) == key;
    if (!graph_.contains(key.value()) || sourceOf(key.value()) != key)
        return false;
    const auto uses = graph_.uses(key.value());
    return std::any_of(uses.begin(), uses.end(), [&](Use use) {
        const NodeId shown = ancestorIn(graph_, block_, use.user);
        return boxOf(shown) && (shown == use.user || !graph_.block(graph_.blockOf(use.user)).isolated);
    });
}

void Diagram::appendLinks(NodeId node, std::vector<Link>& links) const
{
    const BoxKey to = boxOf(node);
    const Node& record = graph_.node(node);
    const auto append = [&](ValueId value, std::uint32_t slot) {
        const BoxKey from = sourceOf(value);
        if (from && !(from == to && to.isGroup()))
            links.push_back(
                {from, record.kind == NodeKind::Output ? boxReading({node, slot}) : to, value, {node, slot}});
    };
    for (std::uint32_t slot = 0; slot < record.operands.size(); ++slot)
        append(record.operands[slot], slot);
    if (!record.bodies.empty()) {
        for (const ValueId value : capturesOf(graph_, node))
            append(value, Link::captured);
    }
}

const std::string& Diagram::nameOf(BoxKey key) const
{
    if (key.isGroup())
        return folding_->groups[key.index].path;
    if (key.isOutput())
        return graph_.value(graph_.node(graph_.output()).operands[key.index]).name;
    return key.node() ? fuselens::nameOf(graph_, key.node()) : graph_.value(key.value()).name;
}

} // namespace fuselens::layout
