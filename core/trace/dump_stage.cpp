#include "core/base/error.h"
#include "core/trace/difference.h"
#include "core/trace/stages.h"

#include <fmt/core.h>

namespace fuselens::trace {

namespace {

class NextDump : public Action {
public:
    explicit NextDump(DumpReader reader) : read(std::move(reader)) {}

    void perform(Workbench& bench) const override
    {
        const Graph next = read(bench.progress);
        if (const Dialect ours = bench.rewriter.graph().dialect(); next.dialect() != ours)
            throw Error(fmt::format("this dump is {}, and the one before is {}", nameOf(next.dialect()), nameOf(ours)));
        applyDifference(bench.rewriter, next, bench.commit, bench.progress);
    }

    DumpReader read;
};

} // namespace

Stage dumpStage(std::string name, DumpReader read)
{
    return {.kind = Stage::Kind::Dump, .name = std::move(name), .action = std::make_shared<NextDump>(std::move(read))};
}

Stage dumpStage(std::string name, std::shared_ptr<const Graph> graph)
{
    return dumpStage(std::move(name), [graph = std::move(graph)](const Progress&) { return *graph; });
}

Graph dumpOf(const Stage& stage, const Progress& progress)
{
    const auto* dump = dynamic_cast<const NextDump*>(stage.action.get());
    if (dump == nullptr)
        throw Error(fmt::format("the stage {} is not a dump", stage.name));
    return dump->read(progress);
}

} // namespace fuselens::trace
