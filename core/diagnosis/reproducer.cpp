#include "core/base/error.h"
#include "core/base/file_system.h"
#include "core/base/files.h"
#include "core/diagnosis/reduce.h"
#include "core/diagnosis/reproducer_folder.h"
#include "core/diagnosis/script.h"
#include "core/ir/dialect.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/sources/recording.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace fuselens::trace {

namespace {

namespace fs = std::filesystem;

std::string shellWord(const std::string& word)
{
    const auto isPlain = [](unsigned char c) {
        return std::isalnum(c) != 0 || std::string_view("_-./:,").find(static_cast<char>(c)) != std::string_view::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, isPlain))
        return word;
    std::string quoted = "'";
    for (const char c : word)
        quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
    return quoted + "'";
}

/// The command line of a request. `place` spells each of the reproducer's own paths.
std::string commandFor(const Request& request, const std::function<std::string(const std::string&)>& place)
{
    std::string command = "fuselens bisect";
    for (const std::string& path : request.paths)
        command += " " + place(path);
    if (!request.inputsFolder.empty())
        command += " --inputs " + place(request.inputsFolder);
    const auto add = [&](std::string_view option, const std::string& value) {
        if (!value.empty())
            command += fmt::format(" --{} {}", option, shellWord(value));
    };
    add("passes", request.passes);
    for (const std::string& definition : request.externalPasses)
        add("exec", definition);
    add("exec-timeout", request.externalTimeout ? std::to_string(*request.externalTimeout) : "");
    for (const std::string& guard : request.ignoredGuards)
        add("ignore-guard", guard);
    add("rules", request.rulesFile);
    add("dtype-spec", request.dtypeSpec);
    const auto text = [](const auto& number) { return number ? fmt::format("{}", *number) : std::string(); };
    const JudgingOptions& judging = request.judging;
    add("seed", text(request.seed));
    add("rtol", text(judging.tolerance.relative));
    add("atol", text(judging.tolerance.absolute));
    add("min-sqnr", text(judging.tolerance.leastSqnr));
    add("effort", judging.effort == Effort::Quick ? "quick" : judging.effort == Effort::Thorough ? "thorough" : "");
    command += judging.strict ? " --strict" : "";
    return command;
}

/// The given tensors that the graphs read, and the weights that a text dump of them would lose.
Tensors tensorsFor(const Trace& trace, const eval::Inputs& inputs)
{
    Tensors tensors;
    for (const Graph* graph : {&trace.input().graph, &trace.output().graph}) {
        for (const NodeId id : allNodes(*graph)) {
            const Node& node = graph->node(id);
            if (node.kind == NodeKind::Input || node.kind == NodeKind::Parameter) {
                const Attribute* stored = traitsOf(*graph).textOmitsWeights ? node.storedValue() : nullptr;
                const Tensor* given = eval::findInput(inputs, *graph, id);
                if (const Tensor* tensor = given != nullptr || stored == nullptr ? given : stored->asTensor();
                    tensor != nullptr && tensor->hasData())
                    tensors.try_emplace(nameOf(*graph, id), *tensor);
            }
        }
        for (const std::string& path : hiddenWeights(*graph, {})) {
            for (auto each = inputs.tensors.lower_bound(path);
                 each != inputs.tensors.end() && each->first.starts_with(path); ++each) {
                if (each->first == path || each->first[path.size()] == '.')
                    tensors.insert(*each);
            }
        }
    }
    return tensors;
}

/// Writes the graphs and inputs in one format, and returns the request that opens them.
Request writeFiles(const Reduction& reduction, Request request, const std::string& folder, std::string_view format)
{
    const Trace& trace = *reduction.trace;
    const Graph& input = trace.input().graph;
    const std::string extension = format == "flg" ? ".flg" : sourceExtension(input);
    const auto save = [&](std::size_t index, std::string_view name, const Graph& graph) {
        const std::string path = (fs::path(folder) / (dumpFileStem(index, name) + extension)).string();
        formats::save(graph, path, format);
        return path;
    };
    request.paths = {save(0, "input", input)};
    for (const StageRun& run : trace.runs()) {
        const bool isBuiltIn = run.stage.builtInPass() != nullptr;
        const std::optional<std::string> command = run.stage.behaviour()->commandLine();
        if (isBuiltIn || command)
            request.passes = run.stage.name;
        if (command)
            request.externalPasses = {run.stage.name + "=" + *command};
        if (!run.failure.empty())
            continue;
        const std::string path = save(1, run.stage.name, trace.output().graph);
        if (request.passes.empty())
            request.paths.push_back(path);
    }
    if (const Tensors tensors = tensorsFor(trace, inputsShowing(reduction.bad, trace.pipeline().inputs));
        !tensors.empty()) {
        request.inputsFolder = (fs::path(folder) / "data").string();
        writeTensors(tensors, request.inputsFolder);
    }
    return request;
}

bool reproduces(const Request& request, const BadStep& bad, const Progress& progress)
{
    const auto trace = std::make_shared<const Trace>(open(request, progress).pipeline, progress);
    const std::optional<BadStep> found = bisect(trace, progress).firstBad;
    return found && isSameFailure(*found, bad);
}

} // namespace

std::string writeReproducer(const Reduction& reduction, const Request& request, const std::string& folder,
                            const Progress& progress)
{
    const Trace& trace = *reduction.trace;
    Request options{.dtypeSpec = request.dtypeSpec,
                    .externalTimeout = request.externalTimeout,
                    .rulesFile = request.rulesFile,
                    .judging = trace.pipeline().judging};
    options.judging.accepted.clear(); // The command line cannot say them.
    if (trace.pipeline().inputs.seed != 0)
        options.seed = trace.pipeline().inputs.seed;
    for (const passes::IgnoredGuard& ignored : trace.pipeline().passOptions.ignoredGuards)
        options.ignoredGuards.push_back(ignored.pass + ":" + ignored.guard);
    // The command line cannot overrule one Remark, but in so small a graph its guard refuses little else.
    for (const passes::ForcedRemark& forced : trace.pipeline().passOptions.forcedRemarks)
        options.ignoredGuards.push_back(forced.pass + ":" + forced.guard);

    // The graph's own dialect is what its compiler reads, but it cannot hold every fault or weight; .flg can.
    std::optional<TemporaryFolder> draft(std::in_place);
    std::optional<Request> written;
    try {
        written = writeFiles(reduction, options, draft->path(), "source");
        if (!reproduces(*written, reduction.bad, progress))
            written.reset();
    } catch (const Error&) {
        written.reset();
    }
    if (!written) {
        draft.emplace();
        written = writeFiles(reduction, options, draft->path(), "flg");
    }

    const auto besideScript = [](const std::string& path) {
        return "\"$here\"/" + shellWord(fs::path(path).filename().string());
    };
    if (!scriptRuntimeOf(trace.input().graph, reduction.bad).empty()) {
        const Script script = scriptFor(reduction);
        writeFile(draft->path() + "/reproduce.py", script.text);
        if (!script.largeTensors.empty())
            writeTensors(script.largeTensors, draft->path() + "/data");
    }
    installReproducer(draft->path(), commandFor(*written, besideScript), folder);
    return commandFor(
        *written, [&](const std::string& path) { return shellWord((folder / fs::path(path).filename()).string()); });
}

} // namespace fuselens::trace
