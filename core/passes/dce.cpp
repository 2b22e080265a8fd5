/// Dead code elimination.
///
///     a = sin(x); b = cos(a); return x    =>    return x

#include "core/base/wording.h"
#include "core/ir/traversal.h"
#include "core/passes/rewriting.h"
#include "core/passes/sentences.h"
#include "core/passes/table.h"

#include <fmt/core.h>

namespace fuselens::passes {

namespace {

void remove(Context& context, NodeId node)
{
    const std::string name = mention(context.graph(), node);
    std::vector<ValueId> reads = readsOf(context.graph(), node);
    Step step;
    consume(context, node, step);
    consumeDead(context, std::move(reads), step);

    const std::size_t more = step.consumed.size() - 1;
    step.title = more == 0 ? name : fmt::format("{} + {}", name, more);
    step.summary = more == 0 ? fmt::format("Removed {}.", name)
                             : fmt::format("Removed {} and {} that only it needed.", name, counted(more, "node"));
    step.why = "Nothing reads its result, and running it has no other effect.";
    context.commit(std::move(step));
}

void run(Context& context)
{
    std::vector<NodeId> dead;
    context.forEachNode([&](NodeId node) {
        if (isDead(context, node))
            dead.push_back(node);
    });
    for (const NodeId node : dead) {
        if (context.graph().contains(node)) {
            context.effects();
            remove(context, node);
        }
    }
}

} // namespace

Pass dce()
{
    return {"dce", "Removes nodes that nothing reads and that have no effect.", {}, run};
}

} // namespace fuselens::passes
