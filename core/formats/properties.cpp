#include "core/formats/properties.h"

#include "core/formats/hlo/hlo.h"
#include "core/formats/mlir/mlir.h"
#include "core/formats/onnx/remainder.h"
#include "core/formats/places.h"
#include "core/formats/text/strings.h"
#include "core/ir/dialect.h"

#include <fmt/core.h>

namespace fuselens::formats {

namespace {

void addOnnxProperties(const GraphInfo& info, std::vector<Property>& properties)
{
    std::string opsets, metadata;
    for (const Argument& opset : info.opsets)
        appendItem(opsets, fmt::format("{} {}", opset.name.view(), toString(opset.value)), "\n");
    onnx::ModelProto model;
    restoreRemainder(info.declared, model);
    for (const onnx::StringStringEntryProto& entry : model.metadata_props())
        appendItem(metadata, fmt::format("{}: {}", oneLine(entry.key()), oneLine(entry.value())), "\n");
    const auto number = [](std::int64_t value) { return value == 0 ? "" : std::to_string(value); };
    properties.insert(properties.end(),
                      {{"Opsets", opsets},
                       {"Producer", std::string(trimmed(model.producer_name() + " " + model.producer_version()))},
                       {"IR version", number(model.ir_version())},
                       {"Domain", model.domain()},
                       {"Version", number(model.model_version())},
                       {"About", model.doc_string()},
                       {"Metadata", metadata}});
}

std::string stackTraceOf(const Graph& graph, const Node& node)
{
    if (const Attribute* kept = findArgument(node.declared, stackTraceKey))
        return std::string(kept->asText().value_or(""));
    if (graph.dialect() != Dialect::Onnx || node.kind != NodeKind::Call)
        return {};
    onnx::NodeProto proto;
    restoreRemainder(node.declared, proto);
    for (const std::string_view bytes : newFields(proto, NewField::NodeMetadata)) {
        if (onnx::StringStringEntryProto entry; parseMessage(bytes, entry) && entry.key() == onnxStackTraceKey)
            return entry.value();
    }
    return {};
}

} // namespace

std::vector<Property> propertiesOf(const Graph& graph)
{
    std::vector<Property> properties{{"Dialect", std::string(*traitsOf(graph).title)}, {"Name", graph.info().name}};
    if (graph.dialect() == Dialect::Onnx)
        addOnnxProperties(graph.info(), properties);
    std::erase_if(properties, [](const Property& property) { return property.text.empty(); });
    return properties;
}

std::optional<std::map<std::string, std::size_t>> spellingCounts(const Graph& graph)
{
    if (graph.dialect() == Dialect::Hlo)
        return hlo::opcodeCounts(graph);
    if (graph.dialect() == Dialect::Mlir)
        return mlir::operationCounts(graph);
    return std::nullopt;
}

std::vector<std::string> sourceStackOf(const Graph& graph, const Node& node)
{
    std::vector<std::string> frames;
    const std::string whole = stackTraceOf(graph, node);
    for (std::string_view trace = whole; contains(trace, "File \""); trace = trace.substr(0, trace.rfind("File \"")))
        frames.push_back(sourceOfStackTrace(trace).str());
    if (frames.empty() && !node.source.empty())
        frames.push_back(node.source.str());
    return frames;
}

Placement placementOf(const Type& type)
{
    const std::string_view spelling = type.isTensor() ? type.spelling.view() : "";
    if (spelling.ends_with('}') || spelling.ends_with('>'))
        return {.strides = {},
                .device = {},
                .layout =
                    std::string(spelling.ends_with('}') ? spelling.substr(std::min(spelling.find('{'), spelling.size()))
                                                        : spelling)};
    // FX prints "f32[2, 3][3, 1]cpu", and TorchScript "Float(2, 3, strides=[3, 1], device=cpu)".
    if (spelling.find('(') < spelling.find('['))
        return {std::string(before(after(spelling, "strides=["), "]")),
                std::string(before(before(after(spelling, "device="), ")"), ","))};
    return {std::string(before(after(spelling, "]["), "]")),
            std::string(contains(spelling, "]") ? spelling.substr(spelling.rfind(']') + 1) : "")};
}

} // namespace fuselens::formats
