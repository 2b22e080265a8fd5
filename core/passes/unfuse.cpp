/// Puts the body of each group, pattern and lookup back in its place.

#include "core/base/wording.h"
#include "core/passes/context.h"
#include "core/passes/sentences.h"
#include "core/passes/table.h"
#include "core/rewrite/outline.h"

#include <fmt/core.h>

namespace fuselens::passes {

namespace {

void run(Context& context)
{
    const Graph& graph = context.graph();
    Inliner inliner(context.rewriter());
    context.untilSettled([&] { // Each round opens one level of nesting.
        context.forEachNode([&](NodeId node) {
            if (!Inliner::canInline(graph, node) || !context.isSound(node))
                return;
            Step step{.title = mention(graph, node), .why = "A fused node means exactly its body.", .consumed = {node}};
            step.produced = inliner.inlineBody(node);
            step.summary = fmt::format("Put the {} of {} back.", counted(step.produced.size(), "node"), step.title);
            context.commit(std::move(step));
        });
    });
}

} // namespace

Pass unfuse()
{
    return {"unfuse", "Inlines groups, patterns and lookups again.", {}, run};
}

} // namespace fuselens::passes
