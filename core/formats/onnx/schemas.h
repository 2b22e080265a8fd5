#pragma once

#include "core/ir/graph.h"

#include <functional>
#include <string>
#include <string_view>

/// What the ONNX standard asks of its operators, from resources/tables/onnx.txt.
namespace fuselens::formats {

/// A sentence on why ONNX's checker or a runtime would refuse the node. Empty if nothing is known against it, as for
/// any node of another dialect.
std::string onnxObjectionTo(const Graph& graph, NodeId node, const std::function<const Type&(ValueId)>& typeOf);

/// `value` as the kind that the attribute must be, if that loses nothing: 1 as 1.0, 2.0 as 2, or 0 as [0].
Attribute asOnnxAttribute(const Graph& graph, const Node& node, std::string_view name, const Attribute& value);

} // namespace fuselens::formats
