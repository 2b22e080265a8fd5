#include "core/formats/mlir/nests.h"

#include "core/base/error.h"
#include "core/formats/text/strings.h"
#include "core/ir/traversal.h"
#include "core/ops/array/context.h"
#include "core/ops/call.h"
#include "core/ops/cells.h"
#include "core/ops/mlir/affine_map.h"
#include "core/ops/mlir/memory.h"

#include <fmt/format.h>

#include <algorithm>

namespace fuselens::formats::mlir {

namespace {

using ops::mlir::isBuffer;

template <typename Item> void addOnce(std::vector<Item>& items, Item item)
{
    if (std::ranges::count(items, item) == 0)
        items.push_back(item);
}

std::string linalgRanges(const Graph& graph, const Node& node)
try {
    std::vector<ops::mlir::AffineMap> maps;
    for (const Argument& map : findArgument(node.arguments, "indexing_maps")->items())
        maps.emplace_back(map.value.asText().value_or(""));
    std::string ranges;
    for (std::size_t loop = 0; !maps.empty() && maps.size() <= node.operands.size() && loop < maps.front().inputs;
         ++loop) {
        const auto place = ops::mlir::placeOfDimension(maps, loop);
        const Shape shape = place ? graph.value(node.operands[place->first]).type.shape.value_or(Shape()) : Shape();
        appendItem(ranges, place && place->second < shape.size() ? toString(shape[place->second]) : "?", "×");
    }
    return ranges;
} catch (const ops::Fault&) {
    return "?"; // Lint says what is wrong.
} catch (const Unevaluable&) {
    return "?";
}

/// "4" for a loop from 0 to 4, and "1…4" for one that starts later.
std::string loopRange(const Graph& graph, const Node& node)
{
    const ops::Context evaluation = ops::plainEvaluation();
    const auto bound = [&](std::string_view name, std::size_t operand) -> std::string {
        if (const Attribute* map = findArgument(node.arguments, name)) {
            const std::string_view number = before(after(map->asText().value_or(""), "-> ("), ")");
            return parseInteger(number) ? std::string(number) : "?";
        }
        const std::optional<Attribute> literal =
            operand < node.operands.size() ? ops::literalOf(graph, node.operands[operand]) : std::nullopt;
        const Tensor* tensor = literal ? literal->asTensor() : nullptr;
        return tensor != nullptr && tensor->hasData() && tensor->cellCount() == 1 && isInteger(tensor->dtype())
            ? std::to_string(ops::Array::from(*tensor).integers().front())
            : "?";
    };
    const std::string first = bound("lower", 0), end = bound("upper", 1);
    return first == "0" ? end : first + "…" + end;
}

/// Along the deepest path of the nest.
std::string rangesOf(const Graph& graph, const Node& node)
{
    if (findArgument(node.arguments, "indexing_maps") != nullptr)
        return linalgRanges(graph, node);
    std::string deepest;
    for (const BlockId body : node.bodies) {
        for (const NodeId id : graph.nodes(body)) {
            const Attribute* inner = findArgument(graph.node(id).arguments, ops::mlir::summaryKey);
            const std::string_view ranges = inner != nullptr ? after(inner->asText().value_or(""), " over ") : "";
            deepest = ranges.size() > deepest.size() ? ranges : deepest;
        }
    }
    return loopRange(graph, node) + (deepest.empty() ? "" : "×") + deepest;
}

} // namespace

std::string summaryOf(const Graph& graph, const Node& node)
{
    std::vector<std::string_view> operations;
    bool reads = false;
    for (const BlockId body : node.bodies) {
        for (const NodeId id : allNodes(graph, body)) {
            const Node& inner = graph.node(id);
            const std::string_view name = after(inner.op.view(), ".");
            const bool isIndex = inner.result() && graph.value(inner.result()).type.spelling == "index";
            reads = reads || name == "load"
                || (inner.kind == NodeKind::Input && !isIndex && graph.useCount(inner.result()) > 0);
            if (inner.kind == NodeKind::Call && inner.bodies.empty() && !isIndex
                && !isOneOf(name, "load store alloc alloca empty"))
                addOnce(operations, name);
        }
    }
    if (operations.empty())
        operations.emplace_back(reads && node.op != "linalg.fill" ? "copy" : "fill");
    const std::string ranges = rangesOf(graph, node);
    return fmt::format("{}{}{}", fmt::join(operations, ", "), ranges.empty() ? "" : " over ", ranges);
}

ValueId BufferVersions::storageOf(ValueId value) const
{
    const auto found = viewed_.find(value);
    return found != viewed_.end() ? found->second : value;
}

void BufferVersions::collect(const Node& node, std::vector<ValueId>& touched, std::vector<ValueId>& written)
{
    const Graph& graph = builder_.graph();
    const auto holdsBuffer = [&](ValueId value) { return isBuffer(graph.value(value).type); };
    if (node.bodies.empty() && node.result() && holdsBuffer(node.result()) && !node.operands.empty()
        && holdsBuffer(node.operands.front()) && node.op != "bufferization.clone")
        viewed_[node.result()] = storageOf(node.operands.front());
    else
        std::ranges::copy_if(node.operands, std::back_inserter(touched), holdsBuffer);
    if (isOneOf(node.op.view(), "memref.store affine.store memref.copy") && node.operands.size() > 1)
        written.push_back(node.operands[1]);
    if (findArgument(node.arguments, "on_buffers") != nullptr && !node.bodies.empty()
        && graph.output(node.bodies.front())) {
        const std::size_t outputs =
            std::min(graph.node(graph.output(node.bodies.front())).operands.size(), node.operands.size());
        written.insert(written.end(), node.operands.end() - static_cast<std::ptrdiff_t>(outputs), node.operands.end());
    }
    for (const BlockId body : node.callsBody() ? std::vector<BlockId>() : node.bodies) {
        for (const NodeId id : graph.nodes(body))
            collect(graph.node(id), touched, written);
    }
}

std::vector<ValueId> BufferVersions::note(Node& node, BlockId function)
{
    const Graph& graph = builder_.graph();
    std::vector<ValueId> touched, written, replaced, awaited;
    collect(node, touched, written);
    if (node.kind != NodeKind::Call || node.callsBody() || !ops::mlir::isKnown(node.op))
        return {};
    const auto isOwn = [&](ValueId value) {
        return graph.producer(value) && graph.blockOf(graph.producer(value)) == function;
    };
    for (const ValueId value : written) {
        if (isOwn(value) || isOwn(storageOf(value)))
            addOnce(replaced, isOwn(value) ? value : storageOf(value));
    }
    for (const ValueId value : touched) {
        if (const auto write = latest_.find(storageOf(value));
            write != latest_.end() && std::ranges::count(touched, write->second) == 0)
            addOnce(awaited, write->second);
    }
    for (const auto& [name, values] : {std::pair("writes", replaced), std::pair("after", awaited)}) {
        std::vector<Attribute> items;
        std::ranges::transform(values, std::back_inserter(items),
                               [&](ValueId value) { return node.addOperand(value); });
        if (!items.empty())
            setArgument(node.arguments, name, Attribute::list(std::move(items)));
    }
    for (const ValueId buffer : replaced) {
        const Value old = graph.value(buffer);
        node.results.push_back(builder_.addValue(
            {fmt::format("{}{}{}", ops::mlir::bufferName(old), ops::mlir::versionMark, ++versions_), old.type}));
        const ValueId storage = storageOf(buffer);
        viewed_[node.results.back()] = storage;
        latest_[storage] = node.results.back();
    }
    return replaced;
}

} // namespace fuselens::formats::mlir
