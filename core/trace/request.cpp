#include "core/trace/request.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/wording.h"

#include <fmt/core.h>

namespace fuselens::trace {

namespace {

passes::Options passOptionsOf(const Request& request)
{
    passes::Options options;
    if (!request.rulesFile.empty())
        options.rules = passes::parseRules(readFile(request.rulesFile), request.rulesFile);
    for (const std::string& guard : request.ignoredGuards)
        options.ignoredGuards.push_back(passes::parseIgnoredGuard(guard));
    return options;
}

} // namespace

Opened open(const Request& request, const Progress& progress)
{
    Opened opened;
    Pipeline& pipeline = opened.pipeline;
    pipeline.passOptions = passOptionsOf(request);
    if (!request.passes.empty()) {
        for (std::string& name : passes::expandPassList(request.passes))
            pipeline.stages.push_back({.name = std::move(name)});
    }

    if (!request.pasted && request.paths.size() != 1)
        throw Error("expected one file");
    opened.dump = request.pasted ? formats::readBytes(*request.pasted, "pasted text", progress)
                                 : formats::readPath(request.paths.front(), progress);
    opened.graph = request.graph.value_or(0);
    if (opened.graph >= opened.dump.graphs.size())
        throw Error(fmt::format("there is no graph {}: the file has {}, counted from 0", opened.graph,
                                counted(opened.dump.graphs.size(), "graph")));

    Graph graph = opened.dump.graphs[opened.graph].graph;
    requireDeclaredNames(graph, request.declarations);
    graph = declare(std::move(graph), request.declarations);
    if (!request.inputsFolder.empty()) {
        pipeline.inputs = eval::loadInputs(request.inputsFolder, graph);
        graph = eval::attachInputs(std::move(graph), pipeline.inputs);
    }
    pipeline.input = std::make_shared<const Graph>(std::move(graph));
    return opened;
}

} // namespace fuselens::trace
