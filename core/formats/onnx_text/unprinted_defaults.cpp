#include "core/formats/onnx_text/unprinted_defaults.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace fuselens::formats::onnx_text {

namespace {

/// Those that its body refers to and its heading does not declare.
std::set<std::string> unprintedAttributesOf(const onnx::FunctionProto& function)
{
    std::set<std::string> names;
    forEachNode(function.node(), [&](const onnx::NodeProto& node) {
        for (const onnx::AttributeProto& attribute : node.attribute()) {
            if (!attribute.ref_attr_name().empty())
                names.insert(attribute.ref_attr_name());
        }
    });
    for (const std::string& name : function.attribute())
        names.erase(name);
    for (const std::string_view bytes : newFields(function, NewField::FunctionDefaults)) {
        onnx::AttributeProto fallback;
        parseMessage(bytes, fallback);
        names.erase(fallback.name());
    }
    return names;
}

} // namespace

void dropFunctionsWithoutDefaults(onnx::ModelProto& model, TextDump& dump)
{
    std::multimap<std::string, const onnx::NodeProto*> calls;
    const auto addCall = [&](const onnx::NodeProto& node) { calls.emplace(node.op_type(), &node); };
    forEachNode(model.graph().node(), addCall);
    for (const onnx::FunctionProto& function : model.functions())
        forEachNode(function.node(), addCall);

    google::protobuf::RepeatedPtrField<onnx::FunctionProto> kept;
    for (const onnx::FunctionProto& function : model.functions()) {
        const std::set<std::string> unprinted = unprintedAttributesOf(function);
        const auto missing = std::ranges::find_if(unprinted, [&](const std::string& name) {
            const auto [first, last] = calls.equal_range(function.name());
            return std::any_of(first, last, [&](const auto& call) {
                return std::ranges::count(call.second->attribute(), name, &onnx::AttributeProto::name) == 0;
            });
        });
        if (missing == unprinted.end())
            *kept.Add() = function;
        else
            dump.addNotice(
                fmt::format("The text leaves out the default of '{}' in the function {}, so its calls stay unknown.",
                            *missing, function.name()));
    }
    model.mutable_functions()->Swap(&kept);
}

} // namespace fuselens::formats::onnx_text
