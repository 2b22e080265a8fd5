#include "core/sources/request.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/wording.h"
#include "core/eval/input_files.h"
#include "core/kernels/playback.h"
#include "core/lint/dtypes/dtype_table.h"
#include "core/sources/bound_sizes.h"
#include "core/sources/inductor_files.h"
#include "core/sources/lineages.h"
#include "core/sources/mlir_folder.h"
#include "core/sources/phases.h"
#include "core/sources/series.h"
#include "core/sources/workspace.h"
#include "core/sources/xla_folder.h"

#include <QDir>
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
                                 : formats::skimPath(request.paths.front(), progress);
    const std::vector<formats::Entry>& graphs = opened.dump.graphs;
    requireGraph(request.graph.value_or(0), graphs.size(), "file", "graph");
    if (opened.dump.passLog) {
        opened.graph = request.graph.value_or(0);
        Series series = seriesOfLog(opened.dump.passLog, opened.graph);
        series.dumps.resize(request.passes.empty() ? series.dumps.size() : 1);
        return series;
    }

    const auto lineages =
        graphs.size() > 1 ? sortIntoLineages(graphs, progress) : std::vector<std::vector<std::size_t>>{{0}};
    const auto lowered =
        request.playsSchedule ? loweredGraphsOf(opened.dump) : std::vector<std::optional<std::size_t>>();
    const auto compilationOf = [&](const std::vector<std::size_t>& lineage) {
        return std::ranges::find_first_of(lowered, lineage, [](const auto& a, std::size_t b) { return a == b; });
    };
    const auto weight = [&](const std::vector<std::size_t>& lineage) {
        std::size_t nodes = 0;
        for (const std::size_t index : lineage)
            nodes += graphs[index].graph.nodeCount();
        if (compilationOf(lineage) != lowered.end())
            return std::pair(phaseOf(graphs[lineage.back()].graph, {}) == Phase::Backward ? 2 : 3, nodes);
        return std::pair(lineage.size() > 1 ? 1 : 0, lineage.size() > 1 ? nodes : 0);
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
            const std::string frame = frameTitleOf(opened.dump, lineage.front());
            opened.lineages.push_back({!frame.empty()            ? frame
                                           : first.title.empty() ? place
                                                                 : first.title + ", " + place,
                                       lineage.front(), lineage.size(), compilationOf(lineage) != lowered.end()});
        }
        if (const auto compiled = compilationOf(lineage); chosen != lineage.end() && compiled != lowered.end())
            series.schedule = [log = opened.dump.log, index = compiled - lowered.begin()] {
                return log->compilations[index].texts;
            };
        for (auto index = chosen; index != lineage.end() && (index == chosen || request.passes.empty()); ++index) {
            const formats::Entry& entry = graphs[*index];
            const std::string name =
                entry.title.empty() ? fmt::format("graph {}", *index) : passNameOfTitle(entry.title);
            series.dumps.push_back({graphs.size() == 1 && entry.title != formats::schedulerGraphTitle ? "input" : name,
                                    [graph = entry.graph](const Progress&) { return graph; }});
        }
    }
    return series;
}

/// A folder with one file opens as that file does, but keeps its data folder and its name for a lone graph.
Series seriesInOnlyFile(const Series& folder, Request request, Opened& opened, const Progress& progress)
{
    const std::vector<std::string> notices = std::move(opened.dump.notices);
    request.paths = {folder.onlyFile};
    Series series = seriesInFile(request, opened, progress);
    std::ranges::copy(notices, std::back_inserter(opened.dump.notices));
    series.dataFolder = folder.dataFolder;
    if (opened.dump.graphs.size() == 1)
        series.dumps.front().name = folder.dumps.front().name;
    return series;
}

Series findSeries(const Request& request, Opened& opened, const Progress& progress)
{
    if (!request.pasted && request.paths.empty())
        throw Error("there is no file to open");
    std::error_code ignored;
    if (request.pasted || (request.paths.size() == 1 && !std::filesystem::is_directory(request.paths.front(), ignored)))
        return seriesInFile(request, opened, progress);
    const bool isFolder = request.paths.size() == 1;
    for (const std::string& path : request.paths) {
        if (!isFolder && !std::filesystem::is_regular_file(path, ignored))
            readFile(path); // A slip in a name is bad usage, and no failed step; this says what is wrong.
    }
    std::vector<Series> all = isFolder ? seriesInFolder(request.paths.front(), opened.dump.notices, progress)
                                       : seriesAmongFiles(request.paths, progress);
    if (!all.front().onlyFile.empty())
        return seriesInOnlyFile(all.front(), request, opened, progress);
    const auto forward = std::ranges::find_if(all, [](const Series& each) {
        return each.title.find("forward") != std::string::npos && !each.title.starts_with("module_");
    });
    opened.lineage = request.graph.value_or(forward == all.end() ? 0 : forward - all.begin());
    requireGraph(opened.lineage, all.size(), isFolder ? "folder" : "list of files", "lineage");
    for (std::size_t index = 0; all.size() > 1 && index < all.size(); ++index)
        opened.lineages.push_back({all[index].title, index, all[index].dumps.size(), all[index].schedule != nullptr});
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
    const auto load = [&](const std::string& folder) {
        eval::InputFiles files = eval::readInputFiles(folder, graph);
        // A folder that was only found beside the dumps may hold anything.
        if (std::string notice = unmatchedNotice(files, graph);
            !notice.empty() && (folder == request.inputsFolder || !files.unmatched.empty()))
            opened.dump.notices.push_back(std::move(notice));
        return std::move(files.inputs);
    };
    if (series.sharedTensors || !request.inputsFolder.empty()) {
        eval::Inputs inputs = request.inputsFolder.empty() ? eval::Inputs() : load(request.inputsFolder);
        if (series.sharedTensors)
            inputs.tensors.merge(series.sharedTensors(progress));
        attach(std::move(inputs));
    } else if (!series.dataFolder.empty()) {
        try {
            attach(load(series.dataFolder));
        } catch (const std::runtime_error& error) {
            opened.dump.notices.push_back(
                fmt::format("The folder {} is not used: {}", series.dataFolder, error.what()));
        }
    }
}

void tellStages(Pipeline& pipeline)
{
    for (Stage& stage : pipeline.stages) {
        if (auto action = stage.behaviour()->redeclared(pipeline))
            stage.action = std::move(action);
    }
}

Opened openWorkspace(const Request& request, const Progress& progress)
{
    const std::string& path = request.paths.front();
    requireGraph(request.graph.value_or(0), 1, "workspace", "graph");
    Workspace workspace =
        readWorkspace(readFile(path), path, request.runsSavedCommands ? Commands::Run : Commands::Withhold, progress);
    Opened opened{.pipeline = std::move(workspace.pipeline), .withheld = std::move(workspace.withheld)};
    Pipeline& pipeline = opened.pipeline;
    opened.dump = {workspace.format, {{workspace.title, 0, *pipeline.input}}, std::move(workspace.notices)};
    requireDeclaredNames(*pipeline.input, request.declarations);
    if (request.declarations != Declarations() || !request.inputsFolder.empty())
        pipeline = redeclared(std::move(pipeline), request.declarations, request.inputsFolder);
    if (!request.inputsFolder.empty()) {
        if (std::string notice =
                unmatchedNotice(eval::readInputFiles(request.inputsFolder, *pipeline.input), *pipeline.input);
            !notice.empty())
            opened.dump.notices.push_back(std::move(notice));
    }
    return opened;
}

/// Files that cannot be made sense of must not keep the graphs from opening.
void addPlayback(formats::ScheduleTexts texts, Opened& opened)
try {
    Pipeline& pipeline = opened.pipeline;
    const bool isLowered = pipeline.inputName == formats::schedulerGraphTitle;
    const auto schedule = std::make_shared<const formats::Schedule>(std::move(texts));
    std::ranges::copy(kernels::playbackStages(schedule, isLowered), std::back_inserter(pipeline.stages));
} catch (const Error& error) {
    opened.dump.notices.push_back(fmt::format("The kernels are not shown: {}.", error.what()));
}

Opened openDumps(const Request& request, const Progress& progress)
{
    Opened opened;
    Pipeline& pipeline = opened.pipeline;
    Series series = findSeries(request, opened, progress);
    addFusionLog(series, request.fusionLog);
    auto [name, graph] = takeInput(series, progress);
    if (opened.dump.graphs.empty()) {
        opened.dump.format = nameOf(graph.dialect());
        opened.dump.graphs.push_back({name, 0, graph});
    } else if (opened.dump.passLog) {
        opened.dump.graphs[opened.graph].graph = graph;
    }
    if (!request.namesMayBeGone)
        requireDeclaredNames(graph, request.declarations);
    graph = declare(std::move(graph), request.declarations);
    attachData(request, series, graph, opened, progress);
    pipeline.input = std::make_shared<const Graph>(std::move(graph));
    pipeline.inputName = std::move(name);
    pipeline.declarations = request.declarations;
    pipeline.inputsFolder = request.inputsFolder;
    for (NamedDump& dump : series.dumps) {
        pipeline.stages.push_back(dumpStage(std::move(dump.name), std::move(dump.read), std::move(dump.remarks)));
        pipeline.stages.back().section = std::move(dump.section);
    }
    if (series.schedule && request.playsSchedule && request.passes.empty())
        addPlayback(series.schedule(), opened);
    tellStages(pipeline);
    return opened;
}

} // namespace

std::vector<Stage> passStagesOf(const Request& request)
{
    const std::chrono::seconds timeout = request.externalTimeout ? timeoutOf(*request.externalTimeout) : defaultTimeout;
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

std::string titleOf(const Request& request)
{
    if (request.pasted || request.paths.empty())
        return "Pasted text";
    if (request.paths.size() > 1)
        return counted(request.paths.size(), "file");
    if (request.paths.front() == "-")
        return "Standard input";
    return QDir(QDir(QString::fromStdString(request.paths.front())).absolutePath()).dirName().toStdString();
}

bool isWorkspace(const Request& request)
{
    return !request.pasted && request.paths.size() == 1 && request.paths.front().ends_with(workspaceExtension);
}

Opened open(const Request& request, const Progress& progress)
{
    // A slip in the options is reported ahead of a long read.
    const passes::Options options = passOptionsOf(request);
    const auto dtypeTable = request.dtypeSpec.empty() ? nullptr
                                                      : std::make_shared<const lint::DtypeTable>(lint::parseDtypeTable(
                                                            readFile(request.dtypeSpec), request.dtypeSpec));
    const std::vector<Stage> passStages = passStagesOf(request);

    Opened opened = isWorkspace(request) ? openWorkspace(request, progress) : openDumps(request, progress);
    Pipeline& pipeline = opened.pipeline;
    if (options.rules)
        pipeline.passOptions.rules = options.rules;
    std::ranges::copy(options.ignoredGuards, std::back_inserter(pipeline.passOptions.ignoredGuards));
    if (dtypeTable)
        pipeline.lintOptions.dtypeTable = dtypeTable;
    JudgingOptions& judging = pipeline.judging;
    judging.effort = request.judging.effort == Effort::Normal ? judging.effort : request.judging.effort;
    judging.strict = judging.strict || request.judging.strict;
    judging.keepGoing = judging.keepGoing || request.judging.keepGoing;
    judging.tolerance = request.judging.tolerance.isGiven() ? request.judging.tolerance : judging.tolerance;
    pipeline.inputs.seed = request.seed.value_or(pipeline.inputs.seed);
    pipeline.inputs.memoryLimit = request.memoryLimit.value_or(pipeline.inputs.memoryLimit);
    pipeline.stages.insert(pipeline.stages.end(), passStages.begin(), passStages.end());
    identify(pipeline.stages);
    return opened;
}

Request toReopen(Request request, const Pipeline& pipeline)
{
    request.declarations = pipeline.declarations;
    request.namesMayBeGone = true;
    request.inputsFolder = pipeline.inputsFolder;
    request.seed = pipeline.inputs.seed;
    request.memoryLimit = pipeline.inputs.memoryLimit;
    return request;
}

Pipeline redeclared(Pipeline pipeline, const Declarations& more, const std::string& inputsFolder)
{
    Graph graph = declare(*pipeline.input, more);
    for (const auto& [name, type] : more.types)
        pipeline.declarations.types.insert_or_assign(name, type);
    for (const auto& [name, module] : more.modules)
        pipeline.declarations.modules.insert_or_assign(name, module);
    for (const auto& [name, size] : more.sizes)
        pipeline.declarations.sizes.insert_or_assign(name, size);
    std::erase_if(pipeline.declarations.sizes, [](const auto& entry) { return entry.second == leftOpen; });
    if (!more.definitions.empty())
        pipeline.declarations.definitions = more.definitions;
    if (!inputsFolder.empty()) {
        pipeline.inputsFolder = inputsFolder;
        pipeline.inputs.tensors = eval::loadInputs(inputsFolder, graph).tensors;
        if (pipeline.inputs.tensors.empty())
            throw Error({inputsFolder}, "it holds no .npy, .npz or input_N.pb file that the graph can take");
    }
    pipeline.input = std::make_shared<const Graph>(eval::attachInputs(std::move(graph), pipeline.inputs));
    tellStages(pipeline);
    return pipeline;
}

} // namespace fuselens::trace
