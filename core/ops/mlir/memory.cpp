#include "core/ops/mlir/memory.h"

#include "core/ir/traversal.h"
#include "core/ops/call.h"
#include "core/ops/spelling.h"
#include "core/ops/table.h"

#include <algorithm>

namespace fuselens::ops::mlir {

bool isBuffer(const Type& type)
{
    return type.spelling.view().starts_with("memref<");
}

bool isScalar(const Type& type)
{
    return type.isTensor() && !type.spelling.empty() && type.spelling.view().find('<') == std::string_view::npos;
}

bool dependsOnOrder(const Graph& graph, BlockId function)
{
    return graph.dialect() == Dialect::Mlir && std::ranges::any_of(allNodes(graph, function), [&](NodeId id) {
               const Node& node = graph.node(id);
               const auto mayPoint = [&](ValueId value) {
                   const Type& type = graph.value(value).type;
                   return isBuffer(type) || type.spelling.view().find("ptr") != std::string_view::npos;
               };
               return beginsBlock(graph, node) || std::ranges::any_of(node.results, mayPoint)
                   || (node.kind == NodeKind::Call && node.results.empty() && bind(graph, id).has(Opaque));
           });
}

bool beginsBlock(const Graph& graph, const Node& node)
{
    return graph.dialect() == Dialect::Mlir && node.form == Form::Function && node.op == blockLabel;
}

bool isKnown(Symbol operation)
{
    return !resolveSpelling(operation, Form::Function, Dialect::Mlir).candidates.empty();
}

bool statesItsSizes(const Graph& graph)
{
    return graph.dialect() == Dialect::Mlir && std::ranges::any_of(allNodes(graph), [&](NodeId id) {
               const Signature* signature = bind(graph, id).signature();
               return signature != nullptr && signature->space == "mlir";
           });
}

std::string_view bufferName(const Value& value)
{
    return std::string_view(value.name).substr(0, value.name.find(versionMark));
}

void forget(const Array& array)
{
    const Storage& storage = array.storage();
    const auto real = std::bit_cast<double>(unwrittenRealBits);
    if (storage.cell() == Storage::Cell::Float)
        std::fill_n(storage.data<float>(), storage.count(), static_cast<float>(real));
    else if (storage.cell() == Storage::Cell::Double)
        std::fill_n(storage.data<double>(), storage.count(), real);
    else
        std::fill_n(storage.data<std::int64_t>(), storage.count(), unwrittenInteger);
}

} // namespace fuselens::ops::mlir
