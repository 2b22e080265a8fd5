#include "core/formats/onnx/opsets.h"

#include <algorithm>

namespace fuselens::formats {

namespace {

using Opsets = google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>;

constexpr int firstIrWithOpsets = 3, firstIrWithFunctions = 8;

void importDomain(Opsets& opsets, std::string_view domain, std::int64_t version)
{
    if (std::any_of(opsets.begin(), opsets.end(), [&](const auto& opset) { return domainOf(opset) == domain; }))
        return;
    auto& opset = *opsets.Add();
    opset.set_domain(std::string(domain == defaultDomain ? "" : domain));
    opset.set_version(version);
}

/// The oldest that has functions, and the element types of the graph's opset.
std::int64_t irVersionFor(const Graph& graph)
{
    const Attribute* stated = findArgument(graph.info().opsets, defaultDomain);
    const std::int64_t opset = stated != nullptr ? stated->asInt().value_or(1) : 1;
    constexpr std::array firstOpsetsOfLaterVersions{19, 21, 23, 24, 25};
    return firstIrWithFunctions
        + std::ranges::count_if(firstOpsetsOfLaterVersions, [&](int first) { return opset >= first; });
}

} // namespace

std::string_view domainOf(const onnx::OperatorSetIdProto& opset)
{
    return opset.domain().empty() ? defaultDomain : opset.domain();
}

OpsetImports::OpsetImports(const Graph& graph, onnx::ModelProto& model) : graph_(graph), model_(model)
{
    if (!model.has_ir_version()) {
        model.set_ir_version(irVersionFor(graph));
        model.set_producer_name("fuselens");
    }
    for (const onnx::FunctionProto& function : model.functions()) {
        for (const auto& opset : function.opset_import())
            ofFunctions_.emplace(domainOf(opset), opset.version());
    }
    for (const Argument& opset : graph.info().opsets) {
        if (!ofFunctions_.contains(opset.name.view()))
            use(opset.name.view());
    }
}

void OpsetImports::use(std::string_view domain)
{
    // What evaluation assumes of a text dump that states no opset.
    constexpr std::int64_t assumedOpset = 23;
    if (model_.ir_version() < firstIrWithOpsets && model_.opset_import().empty())
        return;
    std::int64_t version = domain == defaultDomain ? assumedOpset : 1;
    if (const auto found = ofFunctions_.find(domain); found != ofFunctions_.end())
        version = found->second;
    if (const Attribute* stated = findArgument(graph_.info().opsets, domain))
        version = stated->asInt().value_or(version);
    importDomain(*model_.mutable_opset_import(), domain, version);
}

void OpsetImports::fill(onnx::FunctionProto& function, const Node& node)
{
    model_.set_ir_version(std::max<std::int64_t>(model_.ir_version(), firstIrWithFunctions));
    use(defaultDomain);
    use(function.domain());
    if (const onnx::FunctionProto* defined = definitionOf(node))
        *function.mutable_opset_import() = defined->opset_import();
    for (const auto& opset : model_.opset_import())
        importDomain(*function.mutable_opset_import(), domainOf(opset), opset.version());
}

const onnx::FunctionProto* OpsetImports::definitionOf(const Node& node) const
{
    for (const onnx::FunctionProto& function : model_.functions()) {
        const bool isStandard = function.domain().empty() || function.domain() == defaultDomain;
        if (node.form == Form::Subroutine
            && node.op.view() == (isStandard ? "" : function.domain() + "::") + function.name())
            return &function;
    }
    return nullptr;
}

} // namespace fuselens::formats
