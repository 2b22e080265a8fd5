#include "core/sources/recording.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/output_file.h"
#include "core/eval/npy.h"
#include "core/formats/formats.h"
#include "core/ir/graph_builder.h"
#include "core/ir/names.h"
#include "core/sources/declarations.h"
#include "core/trace/cursor.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>
#include <mutex>

namespace fuselens::trace {

namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Texts = std::map<std::string, std::string>;

constexpr std::string_view manifestName = "recording.json";
constexpr std::string_view formatName = "fuselens-recording";

/// One entry of the manifest's steps, with full paths.
struct RecordedStep {
    std::string graph;
    Declarations declarations;
    Texts scopes;
    Texts weights; ///< A weight's path in the model, and its file.
};

std::string pathInside(const fs::path& folder, const std::string& relative)
{
    const fs::path path = fs::path(relative).lexically_normal();
    if (path.empty() || path.is_absolute() || *path.begin() == "..")
        throw Error({(folder / manifestName).string()},
                    fmt::format("the path '{}' leads out of the recording", relative));
    return (folder / path).string();
}

Graph withScopes(Graph graph, const Texts& scopes)
{
    GraphBuilder builder(graph);
    for (const NodeId id : graph.nodes()) {
        if (const auto found = scopes.find(nameOf(graph, id)); found != scopes.end()) {
            Node node = graph.node(id);
            node.scope = Symbol(found->second);
            builder.update(id, std::move(node));
        }
    }
    return std::move(builder).finish();
}

/// NumPy has no bfloat16, so such a tensor is saved as its bits under a name that says so.
Tensor readTensor(const std::string& path)
{
    Tensor tensor = eval::readNpy(path);
    return path.ends_with(".bf16.npy") ? Tensor(DType::BF16, tensor.shape(), std::string(tensor.bytes())) : tensor;
}

/// The weights of all steps. Steps that name the same file share its tensor, so a weight is in memory once.
class WeightFiles {
public:
    Tensors load(const Texts& files, const Progress& progress)
    {
        const std::scoped_lock lock(mutex_);
        Tensors weights;
        for (const auto& [name, path] : files) {
            progress.check();
            auto found = byPath_.find(path);
            if (found == byPath_.end())
                found = byPath_.emplace(path, readTensor(path)).first;
            weights.emplace(name, found->second);
        }
        return weights;
    }

private:
    std::mutex mutex_;
    Tensors byPath_;
};

/// The step's graph, and those of its weights that have no place in it.
std::pair<Graph, Tensors> read(const RecordedStep& step, WeightFiles& files, const Progress& progress)
{
    Graph graph = formats::readPath(step.graph, progress).graphs.front().graph;
    graph = withScopes(declare(std::move(graph), step.declarations), step.scopes);
    Tensors weights = files.load(step.weights, progress);
    graph = storeWeights(std::move(graph), weights);
    return {std::move(graph), std::move(weights)};
}

Series seriesOf(const Json& manifest, const fs::path& folder)
{
    if (manifest.at("format") != formatName)
        throw Error({(folder / manifestName).string()}, "this is not the manifest of a Fuselens recording");
    if (const int version = manifest.at("version"); version > recordingVersion)
        throw Error(
            {folder.string()},
            fmt::format("this recording has version {}, and this Fuselens reads up to {}", version, recordingVersion));
    const auto filesOf = [&](const Json& owner, const char* key) {
        Texts files = owner.value(key, Texts());
        for (auto& file : files)
            file.second = pathInside(folder, file.second);
        return files;
    };
    Series series;
    const auto files = std::make_shared<WeightFiles>();
    for (const Json& entry : manifest.at("steps")) {
        const auto step = std::make_shared<const RecordedStep>(
            RecordedStep{pathInside(folder, entry.at("graph")),
                         {entry.value("types", Texts()), entry.value("modules", Texts())},
                         entry.value("scopes", Texts()),
                         filesOf(entry, "weights")});
        series.dumps.push_back(
            {entry.at("name"), [=](const Progress& progress) { return read(*step, *files, progress).first; }});
        for (const Json& remark : entry.value("remarks", Json::array()))
            series.dumps.back().remarks.push_back(
                {remark.at("guard"), remark.at("nodes"), remark.value("blame", ""), remark.at("message")});
        if (series.sharedTensors)
            continue;
        series.sharedTensors = [=, inputs = filesOf(manifest, "inputs")](const Progress& progress) {
            Tensors tensors = files->load(inputs, progress);
            if (!step->weights.empty())
                tensors.merge(read(*step, *files, progress).second);
            return tensors;
        };
    }
    if (series.dumps.empty())
        throw Error({folder.string()}, "the recording has no steps yet");
    return series;
}

} // namespace

bool isRecording(const std::string& folder)
{
    std::error_code ignored;
    return fs::is_regular_file(fs::path(folder) / manifestName, ignored);
}

Series readRecording(const std::string& folder)
{
    const std::string path = (fs::path(folder) / manifestName).string();
    try {
        return seriesOf(Json::parse(readFile(path)), folder);
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        throw Error({path}, std::string(message.substr(message.find("] ") + 2)));
    }
}

void writeRecording(const std::shared_ptr<const Trace>& trace, const std::string& folder, const Progress& progress)
{
    makeFolder(folder);
    FileTransaction transaction;
    Json manifest{{"format", formatName}, {"version", recordingVersion}, {"inputs", Json::object()}};
    const auto addStep = [&](const std::string& name, const Graph& graph) {
        const std::string file = dumpFileStem(manifest["steps"].size(), name) + ".flg";
        formats::save(graph, folder + "/" + file);
        manifest["steps"].push_back({{"name", name}, {"graph", file}});
    };
    addStep(trace->pipeline().inputName, trace->input().graph);
    for (const StageRun& run : trace->runs()) {
        progress.report(run.end, trace->stepCount());
        if (!run.stage.enabled)
            continue;
        addStep(run.stage.name, Cursor(trace, run.end).after().graph);
        for (const NotedRemark& noted : run.remarks)
            manifest["steps"].back()["remarks"].push_back({{"guard", noted.remark.guard.view()},
                                                           {"nodes", noted.nodeNames},
                                                           {"blame", noted.blameName},
                                                           {"message", noted.remark.message}});
    }
    for (const auto& [name, tensor] : trace->pipeline().inputs.tensors) {
        const std::string file = "tensors/" + dumpFileStem(manifest["inputs"].size(), name) + ".npy";
        makeFolder(folder + "/tensors");
        writeFile(folder + "/" + file, eval::npyBytes(tensor));
        manifest["inputs"][name] = file;
    }
    writeFile((fs::path(folder) / manifestName).string(),
              manifest.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
    transaction.commit();
}

void writeTensors(const Tensors& tensors, const std::string& folder)
{
    makeFolder(folder);
    FileTransaction transaction;
    for (const auto& [name, tensor] : tensors)
        writeFile(fmt::format("{}/{}.npy", folder, fileSafe(name)), eval::npyBytes(tensor));
    transaction.commit();
}

std::string dumpFileStem(std::size_t index, std::string_view pass)
{
    return fmt::format("{:02}_{}", index, fileSafe(pass));
}

} // namespace fuselens::trace
