#include "core/lint/interface.h"

#include "core/analysis/types.h"
#include "core/base/wording.h"
#include "core/ir/traversal.h"
#include "core/ops/mlir/memory.h"

#include <fmt/core.h>

#include <utility>

namespace fuselens::lint {

Interface::Interface(const Graph& graph, const analysis::Types& types) : present_(graph.output())
{
    for (const Attribute& leaf : outputLeaves(graph)) {
        const auto slot = leaf.asSlot();
        const ValueId value = slot ? graph.node(graph.output()).operands[*slot] : ValueId();
        if (value)
            leavesOfValue_.emplace(value, leaves_.size());
        leaves_.push_back({slot, value ? types.of(value) : Type()});
    }
}

std::vector<Finding> Interface::update(const Graph& graph, const analysis::Types& types,
                                       const std::vector<ValueId>& values, bool returnEdited)
{
    std::vector<Finding> found;
    const NodeId output = graph.output();
    const auto compare = [&](std::size_t index, const Type& old) {
        const Leaf& leaf = leaves_[index];
        if (!leaf.slot || !contradicts(old, leaf.type))
            return;
        const ValueId value = graph.node(output).operands[*leaf.slot];
        found.push_back({.rule = "interface",
                         .node = graph.producer(value) ? graph.producer(value) : output,
                         .related = {output},
                         .message = fmt::format("Output {} ({}) was {} and is now {}.", index, graph.value(value).name,
                                                toString(old), toString(leaf.type))});
    };

    if (!returnEdited) {
        for (const ValueId value : values) {
            for (auto [entry, end] = leavesOfValue_.equal_range(value); entry != end; ++entry)
                compare(entry->second, std::exchange(leaves_[entry->second].type, types.of(value)));
        }
        return found;
    }

    const Interface old = std::exchange(*this, Interface(graph, types));
    if (!old.present_ || !present_)
        return found;
    // Lowering to memory may pack the results, or pass them through arguments.
    const bool differs = !std::ranges::equal(old.leaves_, leaves_,
                                             [](const Leaf& a, const Leaf& b) { return !contradicts(a.type, b.type); });
    if (differs && ops::mlir::dependsOnOrder(graph, Graph::root))
        return found;
    if (old.leaves_.size() != leaves_.size())
        return {{.rule = "interface",
                 .node = output,
                 .message = fmt::format("The graph returned {} and now returns {}.",
                                        counted(old.leaves_.size(), "value"), leaves_.size())}};
    for (std::size_t i = 0; i < leaves_.size(); ++i)
        compare(i, old.leaves_[i].type);
    return found;
}

} // namespace fuselens::lint
