#include "core/eval/input_files.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/wording.h"
#include "core/eval/npy.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/pt2/archive.h"
#include "core/ir/dialect.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/call.h"
#include "core/ops/cells.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>

namespace fuselens::eval {

namespace {

namespace fs = std::filesystem;

/// N of "N", "input_N", or "arr_N", which is how numpy.savez calls an array that was given no name.
std::optional<std::size_t> numberIn(std::string_view key)
{
    for (const std::string_view prefix : {"input_", "arr_"})
        key.remove_prefix(key.starts_with(prefix) ? prefix.size() : 0);
    std::size_t number = 0;
    const auto [end, failure] = std::from_chars(key.begin(), key.end(), number);
    return failure == std::errc() && end == key.end() ? std::optional(number) : std::nullopt;
}

/// Test data keeps the outputs that it expects beside its inputs.
bool isExpectedOutput(std::string_view name)
{
    return name.starts_with("output") || name.starts_with("expected");
}

/// The inputs that a caller passes: those with no data of their own, less TorchScript's `self`.
std::vector<NodeId> passedInputs(const Graph& graph)
{
    std::vector<NodeId> inputs = inputsOf(graph);
    std::erase_if(inputs, [&](NodeId id) {
        const Node& node = graph.node(id);
        return !node.result() || node.storedValue() != nullptr
            || (id == graph.first(Graph::root) && graph.value(node.result()).type.kind == Type::Kind::Other);
    });
    return inputs;
}

class Reader {
public:
    explicit Reader(const Graph& graph) : graph_(graph) {}

    InputFiles read(const fs::path& path) &&
    {
        std::error_code failure;
        std::set<fs::path> files;
        if (fs::is_regular_file(path, failure) && (path.extension() == ".npy" || path.extension() == ".npz"))
            files = {path};
        else
            files = {fs::directory_iterator(path, failure), fs::directory_iterator()};
        if (failure)
            throw Error({path.string()}, "cannot read the folder of inputs: " + failure.message());

        for (const fs::path& file : files) {
            if (file.extension() == ".npy")
                add(file.stem().string(), file.filename().string(), readNpy(file.string()));
            else if (file.extension() == ".npz" && (file == path || !isExpectedOutput(file.filename().string())))
                readArchive(file);
        }
        noteReadByName();
        placeNumbered();
        for (const fs::path& file : files) {
            if (file.extension() == ".pb" && !readProto(file) && !isExpectedOutput(file.filename().string()))
                unmatched_.push_back(file.filename().string());
        }
        narrowFloats();
        for (const auto& [key, origin] : origins_) {
            if (!used_.contains(&inputs_.tensors.at(key)) && !isExpectedOutput(key))
                unmatched_.push_back(origin);
        }
        return {std::move(inputs_), std::move(unmatched_)};
    }

private:
    void add(const std::string& key, const std::string& origin, const Tensor& tensor)
    {
        const auto [entry, isNew] = inputs_.tensors.emplace(key, tensor);
        if (!isNew && entry->second != tensor)
            throw Error(fmt::format("there are two values for {}: {} and {}", key, origins_.at(key), origin));
        origins_.emplace(key, origin);
    }

    void readArchive(const fs::path& file)
    {
        const std::string bytes = readFile(file.string());
        std::map<std::string, Tensor> arrays;
        try {
            formats::Archive archive(bytes);
            for (const std::string& name : archive.names()) {
                if (name.ends_with(".npy"))
                    arrays.emplace(name.substr(0, name.size() - 4), parseNpy(archive.read(name, {}), name));
            }
        } catch (const Error& error) {
            throw Error({file.string()}, error.what());
        }
        for (const auto& [key, tensor] : arrays)
            add(key, fmt::format("{} of {}", key, file.filename().string()), tensor);
    }

    /// Returns whether the file is an input_N.pb, and the graph has an Nth input.
    bool readProto(const fs::path& file)
    {
        std::vector<NodeId> inputs = inputsOf(graph_);
        std::erase_if(inputs, [&](NodeId id) {
            const Node& node = graph_.node(id);
            return !node.result() || (traitsOf(graph_).parametersAreConstants && node.storedValue() != nullptr);
        });
        const std::string stem = file.stem().string();
        const std::size_t position = numberIn(stem).value_or(inputs.size());
        if (!stem.starts_with("input_") || position >= inputs.size())
            return false;
        const Value& value = graph_.value(graph_.node(inputs[position]).result());
        if (value.type.isKnown() && !value.type.isTensor())
            throw Unevaluable(fmt::format("the input {} is a {}, not a tensor", value.name, toString(value.type)));
        inputs_.tensors.insert_or_assign(value.name, formats::readTensorProto(file.string()).tensor);
        return true;
    }

    /// `path` is a tensor's, or a module's, which reads all that lies below it.
    void noteReadAt(const std::string& path)
    {
        for (auto each = inputs_.tensors.lower_bound(path);
             each != inputs_.tensors.end() && each->first.starts_with(path); ++each) {
            if (each->first == path || each->first[path.size()] == '.')
                used_.insert(&each->second);
        }
    }

    void noteReadByName()
    {
        for (const NodeId id : allNodes(graph_)) {
            const Node& node = graph_.node(id);
            if (node.kind == NodeKind::Input || node.kind == NodeKind::Parameter)
                used_.insert(findInput(inputs_, graph_, id));
            else if (node.form == Form::Module)
                noteReadAt(node.op.str());
            else if (node.result() && ops::isParameter(graph_, node.result()))
                noteReadAt(ops::parameterPath(graph_, node.result()));
        }
    }

    /// Gives a tensor that has only a number to the input in that place, unless that has one by name. Lifted weights
    /// are counted only if the numbers go beyond the other inputs.
    void placeNumbered()
    {
        std::map<std::size_t, std::string> numbered;
        for (const auto& [key, tensor] : inputs_.tensors) {
            if (const auto number = numberIn(key); number && !used_.contains(&tensor))
                numbered.emplace(*number, key);
        }
        if (numbered.empty())
            return;
        std::vector<NodeId> inputs = passedInputs(graph_);
        const auto isWeight = [&](NodeId id) { return ops::isParameter(graph_, graph_.node(id).result()); };
        if (numbered.rbegin()->first + static_cast<std::size_t>(std::ranges::count_if(inputs, isWeight))
            < inputs.size())
            std::erase_if(inputs, isWeight);
        for (const auto& [number, key] : numbered) {
            if (number >= inputs.size() || findInput(inputs_, graph_, inputs[number]) != nullptr)
                continue;
            auto entry = inputs_.tensors.extract(key);
            entry.key() = graph_.value(graph_.node(inputs[number]).result()).name;
            origins_.erase(key);
            inputs_.tensors.insert(std::move(entry));
        }
    }

    /// Data for f16 may come as f32, as that for the floats that NumPy lacks must.
    void narrowFloats()
    {
        std::set<const Tensor*> halves;
        for (const NodeId id : graph_.nodes()) {
            const Node& node = graph_.node(id);
            if ((node.kind == NodeKind::Input || node.kind == NodeKind::Parameter) && node.result()
                && graph_.value(node.result()).type.dtype == DType::F16)
                halves.insert(findInput(inputs_, graph_, id));
        }
        for (auto& [key, tensor] : inputs_.tensors) {
            if (tensor.dtype() == DType::F32 && tensor.hasData() && halves.contains(&tensor))
                tensor = ops::tensorOf(DType::F16, tensor.shape(), ops::cellsOf(tensor));
        }
    }

    const Graph& graph_;
    Inputs inputs_;
    std::map<std::string, std::string> origins_; ///< Where each tensor came from, as a message names it.
    std::set<const Tensor*> used_;
    std::vector<std::string> unmatched_;
};

} // namespace

InputFiles readInputFiles(const std::string& path, const Graph& graph)
{
    return Reader(graph).read(path);
}

std::string unmatchedNotice(const InputFiles& files, const Graph& graph)
{
    if (files.unmatched.empty() && !files.inputs.tensors.empty())
        return {};
    std::vector<std::string> lacking;
    for (const NodeId id : passedInputs(graph)) {
        if (findInput(files.inputs, graph, id) == nullptr)
            lacking.push_back(nameOf(graph, id));
    }
    const std::string rest = lacking.empty() ? "" : fmt::format(" Random values stand in for {}.", listed(lacking));
    if (files.unmatched.empty())
        return lacking.empty() ? "" : "The folder of inputs holds no .npy, .npz or input_N.pb file." + rest;
    constexpr std::size_t mostNamed = 12;
    return fmt::format("No input or weight of the graph matches {}.{}", listed(files.unmatched, mostNamed), rest);
}

} // namespace fuselens::eval
