#include "core/formats/jit/hidden_ids.h"

#include "core/formats/jit/jit.h"

#include <map>
#include <set>
#include <unordered_set>

namespace fuselens::formats::jit {

namespace {

class IdFinder {
public:
    IdFinder(const Graph& graph, BlockId block) : graph_(graph)
    {
        for (const NodeId id : graph.nodes(block)) {
            for (const ValueId result : graph.node(id).results)
                taken_.insert(numberOf(result));
        }
        for (const NodeId id : graph.nodes(block)) {
            for (const ValueId result : graph.node(id).results)
                collect(result);
        }
    }

    /// The usual id, if a use list confirms it.
    std::optional<std::int64_t> confirmed(const Node& node)
    {
        const std::int64_t usual = numberOf(node.result()) - 1;
        for (std::uint32_t slot = 0; slot < node.operands.size(); ++slot) {
            if (listed_[{node.operands[slot], slot}].contains(usual) && taken_.insert(usual).second)
                return usual;
        }
        return std::nullopt;
    }

    /// The earliest free id that an operand lists, since ids grow in the order in which nodes are made.
    std::optional<std::int64_t> listed(const Node& node)
    {
        for (std::uint32_t slot = 0; slot < node.operands.size(); ++slot) {
            for (auto& ids = listed_[{node.operands[slot], slot}]; !ids.empty();) {
                const std::int64_t id = ids.extract(ids.begin()).value();
                if (taken_.insert(id).second)
                    return id;
            }
        }
        return std::nullopt;
    }

    std::optional<std::int64_t> guessed(const Node& node)
    {
        if (const std::int64_t usual = numberOf(node.result()) - 1; usual > 0 && taken_.insert(usual).second)
            return usual;
        while (!taken_.insert(spare_).second)
            ++spare_;
        return spare_;
    }

private:
    std::int64_t numberOf(ValueId value) const
    {
        return value ? std::max<std::int64_t>(parseInteger(graph_.value(value).name).value_or(0), 0) : 0;
    }

    void collect(ValueId value)
    {
        for (const PrintedUse& use : graph_.value(value).printedUses.value_or(std::vector<PrintedUse>())) {
            if (const auto id = parseInteger(use.user); id && !taken_.contains(*id))
                listed_[{value, use.slot}].insert(*id);
        }
    }

    const Graph& graph_;
    std::unordered_set<std::int64_t> taken_{0};
    std::map<std::pair<ValueId, std::uint32_t>, std::set<std::int64_t>> listed_; ///< Ids that name no printed value.
    std::int64_t spare_ = 1;
};

void markDirectUse(GraphBuilder& builder, ValueId tuple, ValueId firstResult)
{
    if (!tuple || !firstResult)
        return;
    Value value = builder.graph().value(tuple);
    setArgument(value.declared, firstSelectionKey, Attribute::text(builder.graph().value(firstResult).name));
    builder.update(tuple, std::move(value));
}

} // namespace

void recoverHiddenIds(GraphBuilder& builder, const ValueTable& values, BlockId block, const std::vector<NodeId>& tuples)
{
    if (tuples.empty())
        return;
    IdFinder finder(builder.graph(), block);
    for (const auto find : {&IdFinder::confirmed, &IdFinder::listed, &IdFinder::guessed}) {
        for (const NodeId id : tuples) {
            Node node = builder.graph().node(id);
            if (const auto number = findArgument(node.declared, hiddenIdKey) ? std::nullopt : (finder.*find)(node)) {
                setArgument(node.declared, hiddenIdKey, Attribute::text(std::to_string(*number)));
                markDirectUse(builder, values.find(std::to_string(*number)), node.result());
                builder.update(id, std::move(node));
            }
        }
    }
}

} // namespace fuselens::formats::jit
