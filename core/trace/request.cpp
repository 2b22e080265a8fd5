#include "core/trace/request.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/wording.h"
#include "core/lint/dtype_table.h"
#include "core/trace/lineages.h"
#include "core/trace/series.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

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

void requireGraph(std::size_t graph, std::size_t count, std::string_view holder, std::string_view noun)
{
    if (graph >= count)
        throw Error(
            fmt::format("there is no {} {}: the {} has {}, counted from 0", noun, graph, holder, counted(count, noun)));
}

/// Fills in all of `opened` but its pipeline.
Series seriesInFile(const Request& request, Opened& opened, const Progress& progress)
{
    opened.dump = request.pasted ? formats::readBytes(*request.pasted, "pasted text", progress)
                                 : formats::readPath(request.paths.front(), progress);
    const std::vector<formats::Entry>& graphs = opened.dump.graphs;
    requireGraph(request.graph.value_or(0), graphs.size(), "file", "graph");

    const auto lineages =
        graphs.size() > 1 ? sortIntoLineages(graphs, progress) : std::vector<std::vector<std::size_t>>{{0}};
    const auto weight = [&](const std::vector<std::size_t>& lineage) {
        std::size_t nodes = 0;
        for (const std::size_t index : lineage)
            nodes += graphs[index].graph.nodeCount();
        return std::pair(lineage.size() > 1, lineage.size() > 1 ? nodes : 0);
    };
    opened.graph = request.graph.value_or(std::ranges::max_element(lineages, {}, weight)->front());

    Series series;
    for (const std::vector<std::size_t>& lineage : lineages) {
        const formats::Entry& first = graphs[lineage.front()];
        const auto chosen = std::ranges::find(lineage, opened.graph);
        if (chosen != lineage.end())
            opened.lineage = opened.lineages.size();
        if (lineages.size() > 1) {
            const std::string place = fmt::format("line {}", first.line);
            opened.lineages.push_back(
                {first.title.empty() ? place : first.title + ", " + place, lineage.front(), lineage.size()});
        }
        for (auto index = chosen; index != lineage.end() && (index == chosen || request.passes.empty()); ++index) {
            const formats::Entry& entry = graphs[*index];
            const std::string name =
                entry.title.empty() ? fmt::format("graph {}", *index) : passNameOfTitle(entry.title);
            series.dumps.push_back(
                {graphs.size() == 1 ? "input" : name, [graph = entry.graph](const Progress&) { return graph; }});
        }
    }
    return series;
}

Series findSeries(const Request& request, Opened& opened, const Progress& progress)
{
    if (!request.pasted && request.paths.empty())
        throw Error("there is no file to open");
    std::error_code ignored;
    if (request.pasted || (request.paths.size() == 1 && !std::filesystem::is_directory(request.paths.front(), ignored)))
        return seriesInFile(request, opened, progress);
    if (request.paths.size() > 1) {
        for (const std::string& path : request.paths) {
            if (!std::filesystem::is_regular_file(path, ignored))
                readFile(path); // A slip in a name is bad usage, and no failed step; this says what is wrong.
        }
        return seriesOfFiles(request.paths);
    }

    std::vector<Series> all = seriesInFolder(request.paths.front(), opened.dump.notices);
    const auto forward =
        std::ranges::find_if(all, [](const Series& each) { return each.title.find("forward") != std::string::npos; });
    opened.lineage = request.graph.value_or(forward == all.end() ? 0 : forward - all.begin());
    requireGraph(opened.lineage, all.size(), "folder", "lineage");
    for (std::size_t index = 0; all.size() > 1 && index < all.size(); ++index)
        opened.lineages.push_back({all[index].title, index, all[index].dumps.size()});
    return std::move(all[opened.lineage]);
}

/// Takes the first dump that can be read out of the series. Throws the Error of the first if none can.
std::pair<std::string, Graph> takeInput(Series& series, const Progress& progress)
{
    std::exception_ptr failure;
    for (auto dump = series.dumps.begin(); dump != series.dumps.end(); ++dump) {
        try {
            std::pair input(dump->name, dump->read(progress));
            series.dumps.erase(dump);
            return input;
        } catch (const Error&) {
            failure = failure ? failure : std::current_exception();
        }
    }
    std::rethrow_exception(failure);
}

/// A data folder that nobody asked for must not keep the dumps from opening.
void attachData(const Request& request, const Series& series, Graph& graph, Opened& opened, const Progress& progress)
{
    const auto attach = [&](eval::Inputs inputs) {
        graph = eval::attachInputs(graph, inputs);
        opened.pipeline.inputs = std::move(inputs);
    };
    if (series.sharedTensors || !request.inputsFolder.empty()) {
        eval::Inputs inputs =
            request.inputsFolder.empty() ? eval::Inputs() : eval::loadInputs(request.inputsFolder, graph);
        if (series.sharedTensors)
            inputs.tensors.merge(series.sharedTensors(progress));
        attach(std::move(inputs));
    } else if (!series.dataFolder.empty()) {
        try {
            attach(eval::loadInputs(series.dataFolder, graph));
        } catch (const std::runtime_error& error) {
            opened.dump.notices.push_back(
                fmt::format("The folder {} is not used: {}", series.dataFolder, error.what()));
        }
    }
}

DumpReader prepared(DumpReader read, const Declarations& declarations, std::shared_ptr<const eval::Inputs> inputs)
{
    return [read = std::move(read), declarations, inputs = std::move(inputs)](const Progress& progress) {
        Graph graph = declare(read(progress), declarations);
        try {
            return inputs->tensors.empty() ? graph : eval::attachInputs(graph, *inputs);
        } catch (const Error&) {
            return graph; // The pass changed an input's type. The dump is still worth seeing, and the value check says
                          // why it cannot run.
        }
    };
}

} // namespace

std::vector<Stage> passStagesOf(const Request& request)
{
    constexpr std::size_t longestTimeout = 1'000'000;
    const std::chrono::seconds timeout(
        std::min(request.externalTimeout.value_or(defaultTimeout.count()), longestTimeout));
    std::map<std::string, Stage> external;
    std::vector<std::string> names;
    for (const std::string& definition : request.externalPasses) {
        const std::size_t equals = definition.find('=');
        const std::string name = definition.substr(0, equals);
        if (name.empty() || equals == std::string::npos || name.find_first_of(" ,") != std::string::npos)
            throw Error(fmt::format("--exec takes NAME='COMMAND {{in}} {{out}}', not '{}'", definition));
        if (passes::findPass(name) != nullptr || name == "default")
            throw Error(fmt::format("--exec cannot take the name of the built-in '{}'", name));
        external[name] = externalStage(name, definition.substr(equals + 1), timeout);
        names.push_back(name);
    }
    std::vector<Stage> stages;
    if (request.passes.empty())
        return stages;
    for (std::string& name : passes::expandPassList(request.passes, names))
        stages.push_back(external.contains(name) ? external[name] : Stage{.name = std::move(name)});
    return stages;
}

Opened open(const Request& request, const Progress& progress)
{
    Opened opened;
    Pipeline& pipeline = opened.pipeline;
    pipeline.passOptions = passOptionsOf(request);
    if (!request.dtypeSpec.empty())
        pipeline.lintOptions.dtypeTable = std::make_shared<const lint::DtypeTable>(
            lint::parseDtypeTable(readFile(request.dtypeSpec), request.dtypeSpec));
    const std::vector<Stage> passStages = passStagesOf(request);

    Series series = findSeries(request, opened, progress);
    auto [name, graph] = takeInput(series, progress);
    if (opened.dump.graphs.empty()) {
        opened.dump.format = nameOf(graph.dialect());
        opened.dump.graphs.push_back({name, 0, graph});
    }
    requireDeclaredNames(graph, request.declarations);
    graph = declare(std::move(graph), request.declarations);
    attachData(request, series, graph, opened, progress);
    pipeline.input = std::make_shared<const Graph>(std::move(graph));
    pipeline.inputName = std::move(name);

    const auto inputs = std::make_shared<const eval::Inputs>(pipeline.inputs);
    for (NamedDump& dump : series.dumps)
        pipeline.stages.push_back(
            dumpStage(std::move(dump.name), prepared(std::move(dump.read), request.declarations, inputs)));
    pipeline.stages.insert(pipeline.stages.end(), passStages.begin(), passStages.end());
    return opened;
}

} // namespace fuselens::trace
