#include "core/ops/result_layout.h"

#include "core/base/text.h"
#include "core/ir/traversal.h"
#include "core/ops/array/layout.h"
#include "core/ops/conventions.h"
#include "core/ops/strides.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens::ops {

namespace {

enum class Layout : std::uint8_t {
    Given, ///< As the rule made it: views, containers, and tensors made to measure.
    Contiguous,
    Elementwise,
    SameStrides, ///< With the very strides of "input", gaps and all, as functionalization needs.
    LikeInput,   ///< As a copy of "input", unless "memory_format" says otherwise.
    // Those below depend on the device.
    Channels, ///< Channels last if "input" or a convolution's weight is, or all that cat joins.
    Heads,    ///< Attention's, which follows the query.
    Unsure,   ///< Taken to be contiguous.
};

Layout layoutByName(std::string_view name, Layout fallback)
{
    static const auto layouts = [] {
        std::unordered_map<std::string_view, Layout> all;
        const auto add = [&](Layout layout, std::string_view names) {
            for (const std::string_view one : pieces(names, ' '))
                all.emplace(one, layout);
        };
        add(Layout::Contiguous,
            "matmul linear addmm baddbmm addbmm addmv softmax log_softmax layer_norm masked_fill triu tril repeat "
            "embedding index_select gather scatter scatter_add scatter_reduce index_add index_copy masked_scatter "
            "sum mean prod amax amin max min argmax argmin any all var std var_mean std_mean vector_norm cumsum "
            "cumprod topk one_hot log_sigmoid");
        add(Layout::Elementwise, "prelu");
        add(Layout::LikeInput,
            "clone cast flip sort argsort index_put index_fill native_dropout hardtanh relu6 nan_to_num");
        add(Layout::SameStrides, "copy slice_scatter select_scatter diagonal_scatter");
        add(Layout::Channels, "cat stack pad batch_norm group_norm pixel_shuffle pixel_unshuffle channel_shuffle");
        add(Layout::Heads, "attention");
        return all;
    }();
    const auto found = layouts.find(name);
    return found != layouts.end() ? found->second : fallback;
}

Layout layoutOf(const Call& call)
{
    const Family family = call.family();
    if (call.has(View | InPlace | Container | ControlFlow | Bookkeeping) || family == Family::Structure
        || family == Family::Control || call.is("contiguous"))
        return Layout::Given;
    if (family == Family::Creation) {
        const bool isLike = call.argument("input") != nullptr && call.argument("size") == nullptr;
        if (call.argument("stride") != nullptr || call.argument("physical_layout") != nullptr)
            return Layout::Given;
        return isLike ? Layout::LikeInput : Layout::Contiguous;
    }
    if (family == Family::Convolution || family == Family::Pooling)
        return Layout::Channels;
    if (family == Family::Layout && (call.definition()->traits & View) != 0)
        return Layout::Contiguous; // permute_copy and its kin.
    const bool choosesStrides = family == Family::Layout && call.argument("stride") != nullptr;
    const Layout fallback = choosesStrides ? Layout::Given : Layout::Unsure;
    return layoutByName(call.name(), call.has(Elementwise) ? Layout::Elementwise : fallback);
}

Arrays operandsOf(const Args& args)
{
    Arrays operands;
    for (const Datum& argument : flattened(args.all())) {
        if (argument.isTensor() && argument.tensor().hasCells())
            operands.push_back(argument.tensor());
    }
    return operands;
}

bool suggestsChannelsLast(const Array& array)
{
    return array.hasCells() && suggestedFormat(array) == MemoryFormat::ChannelsLast;
}

MemoryFormat channelFormatOf(const Args& args)
{
    const auto suggests = [&](const char* name) {
        return args[name].isTensor() && suggestsChannelsLast(args[name].tensor());
    };
    const bool last = args.given("tensors")
        ? args.call().is("cat") && std::ranges::all_of(operandsOf(args), suggestsChannelsLast)
        : suggests("input") || suggests("weight");
    return last ? MemoryFormat::ChannelsLast : MemoryFormat::Contiguous;
}

/// PyTorch stacks by joining along the axis that follows the new one, and viewing that.
std::optional<Ints> stackedStrides(const Args& args, const Array& result)
{
    const int axis = result.axis(args.integer("dim"));
    if (axis + 1 == result.rank() || !std::ranges::all_of(operandsOf(args), suggestsChannelsLast))
        return std::nullopt;
    const Ints joined = flatten(result.withoutCells(), axis, axis + 1).shape();
    return viewStrides(joined, stridesIn(MemoryFormat::ChannelsLast, joined), result.shape());
}

Ints attentionStrides(const Args& args, const Array& result)
{
    const Array query = args.input();
    const std::string& kernel = args.call().signature()->name;
    if (result.rank() == 4 && kernel.find("efficient") != std::string::npos) {
        Ints strides = contiguousStrides(transpose(result, 1, 2).shape());
        std::swap(strides[1], strides[2]);
        return strides;
    }
    const bool isFused = result.rank() == 4 && query.dims() == result.dims() && query.strides().back() == 1;
    return isFused ? preservedStrides(query) : contiguousStrides(result.shape());
}

Ints stridesFor(const Array& result, Layout layout, const Args& args)
{
    const Ints shape = result.shape();
    const MemoryFormat format = formatAskedFor(args, MemoryFormat::Preserve);
    if (format == MemoryFormat::ChannelsLast)
        requireRank(result, "a tensor with its channels last", 4, 5);
    if (format != MemoryFormat::Preserve)
        return stridesIn(format, shape);
    const Datum& input = args["input"];
    const bool keepsShape = input.isTensor() && input.tensor().hasCells() && input.tensor().dims() == result.dims();
    switch (layout) {
    case Layout::Elementwise:
        return elementwiseStrides(shape, operandsOf(args));
    case Layout::SameStrides:
        if (keepsShape && !isExpanded(shape, input.tensor().strides()))
            return input.tensor().strides();
        [[fallthrough]];
    case Layout::LikeInput:
        if (keepsShape)
            return preservedStrides(input.tensor());
        break;
    case Layout::Channels:
        if (keepsShape && args.call().is("pad"))
            return preservedStrides(input.tensor());
        if (const std::optional<Ints> strides = args.call().is("stack") ? stackedStrides(args, result) : std::nullopt)
            return *strides;
        return stridesIn(channelFormatOf(args), shape);
    case Layout::Heads:
        return attentionStrides(args, result);
    default:
        break;
    }
    return contiguousStrides(shape);
}

/// FX declares the type of one of several results at the getitem that takes it.
std::optional<Ints> declaredStridesOfResult(const Call& call, std::optional<std::size_t> item)
{
    const Graph& graph = call.graph();
    const std::vector<ValueId>& results = call.node().results;
    if (results.size() != 1 || !item) {
        const std::size_t index = item.value_or(0);
        return index < results.size() ? declaredStridesOf(graph.value(results[index]).type) : std::nullopt;
    }
    for (const Use use : graph.uses(results.front())) {
        if (const Call user = bind(graph, use.user); user.is("getitem") && user.integer("index") == std::int64_t(*item))
            return declaredStridesOfResult(user, std::nullopt);
    }
    return std::nullopt;
}

void layOutTensor(Datum& result, Layout layout, const Args& args, std::optional<std::size_t> item)
{
    if (!result.isTensor() || !result.tensor().hasCells() || result.tensor().rank() == 0)
        return;
    const Array tensor = result.tensor();
    if (args.call().has(MayAlias) && args["input"].sharesStorage(tensor)) {
        // `to` hands back its input wherever that comes close to the format.
        const MemoryFormat format = formatAskedFor(args, MemoryFormat::Preserve);
        if (format != MemoryFormat::Preserve && format != suggestedFormat(tensor))
            result = withStrides(copyOf(tensor), stridesFor(tensor, layout, args));
        return;
    }
    const auto declared = layout >= Layout::Channels ? declaredStridesOfResult(args.call(), item) : std::nullopt;
    result =
        declared ? laidOutLike(contiguous(tensor), *declared) : withStrides(tensor, stridesFor(tensor, layout, args));
}

/// A backward graph takes what the forward graph saved, in whatever layout that had.
bool takesSavedTensors(const Graph& graph)
{
    return std::ranges::any_of(inputsOf(graph, Graph::root), [&](NodeId input) {
        return graph.value(graph.node(input).result()).name.starts_with("tangents_");
    });
}

std::optional<Ints> shapeOf(const Type& type)
{
    if (!type.isTensor() || !type.shape || !type.cellCount())
        return std::nullopt;
    Ints shape;
    for (const Extent& extent : *type.shape)
        shape.push_back(extent.number());
    return shape;
}

/// Sources are fed as contiguous tensors, which is sure to be allowed unless the dump hints at another layout.
bool mayBeContiguous(const Graph& graph, ValueId source)
{
    const Type& type = graph.value(source).type;
    if (!printsStrides(type))
        return graph.value(source).name.starts_with("primals_") || !takesSavedTensors(graph);
    const std::optional<Ints> shape = shapeOf(type);
    return shape && declaredStridesOf(type) == contiguousStrides(*shape);
}

} // namespace

MemoryFormat formatAskedFor(const Args& args, MemoryFormat fallback)
{
    const Datum& format = args["memory_format"];
    if (format.isNumber()) {
        static constexpr std::array byCode{MemoryFormat::Contiguous, MemoryFormat::Preserve,
                                           MemoryFormat::ChannelsLast};
        return byCode[std::clamp<std::int64_t>(format.size().number(), 0, 2)];
    }
    if (!format.isText())
        return fallback;
    if (format.string().find("channels_last") != std::string::npos)
        return MemoryFormat::ChannelsLast;
    return format.string().find("preserve") != std::string::npos ? MemoryFormat::Preserve : MemoryFormat::Contiguous;
}

void layOutResult(Datum& result, const Args& args)
{
    const Layout layout = layoutOf(args.call());
    if (layout == Layout::Given)
        return;
    if (!result.isSequence())
        return layOutTensor(result, layout, args, std::nullopt);
    for (std::size_t item = 0; item < result.items().size(); ++item)
        layOutTensor(result.items()[item], layout, args, item);
}

bool refusesToCopy(const Call& call)
{
    if (!call.is("reshape") || !call.has(View))
        return false;
    const std::string& name = call.signature()->name;
    return name == "view" || name == "view_as" || name == "_unsafe_view";
}

bool hasSureStrides(const Graph& graph, ValueId value)
{
    std::vector<ValueId> pending{value};
    std::unordered_set<ValueId> seen{value};
    while (!pending.empty()) {
        const ValueId next = outerValue(graph, pending.back());
        pending.pop_back();
        const NodeId producer = graph.producer(next);
        if (!producer)
            return false;
        const Node& node = graph.node(producer);
        if (node.kind != NodeKind::Call || readsAttribute(node)) {
            if ((node.kind == NodeKind::Input && graph.blockOf(producer) != Graph::root)
                || !mayBeContiguous(graph, next))
                return false;
            continue;
        }
        const Call call = bind(graph, producer);
        if (call.definition() == nullptr || call.has(Opaque | ControlFlow))
            return false;
        const Layout layout = layoutOf(call);
        const bool isDeclared = layout >= Layout::Channels
            && (declaredStridesOfResult(call, std::nullopt) || declaredStridesOfResult(call, 0));
        const bool isAskedFor =
            call.is("contiguous") || (call.is("clone") && call.text("memory_format") == "torch.contiguous_format");
        if (layout == Layout::Contiguous || isDeclared || isAskedFor
            || (call.has(Bookkeeping) && !call.has(View | Container)))
            continue;
        if (layout == Layout::Unsure)
            return false;
        std::ranges::copy_if(node.operands, std::back_inserter(pending),
                             [&](ValueId operand) { return seen.insert(operand).second; });
    }
    return true;
}

bool declaresExpanded(const Type& type)
{
    const std::optional<Ints> strides = declaredStridesOf(type);
    const std::optional<Ints> shape = strides ? shapeOf(type) : std::nullopt;
    return shape && isExpanded(*shape, *strides);
}

bool declaresNoView(const Type& operand, const Type& result)
{
    const std::optional<Ints> strides = declaredStridesOf(operand);
    const std::optional<Ints> from = strides ? shapeOf(operand) : std::nullopt;
    const std::optional<Ints> to = from ? shapeOf(result) : std::nullopt;
    return to && product(dimsOf(*from)).isNumber() && product(dimsOf(*from)) == product(dimsOf(*to))
        && !viewStrides(*from, *strides, *to);
}

} // namespace fuselens::ops
