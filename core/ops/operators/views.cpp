// Operators that show the same cells another way.
#include "core/ir/dialect.h"
#include "core/ops/array/checked.h"
#include "core/ops/array/window.h"
#include "core/ops/operators/rules.h"
#include "core/ops/result_layout.h"

namespace fuselens::ops {

namespace {

/// The same bytes as another dtype. The result shares no storage, so a write to it would be lost.
Array reinterpreted(const Array& input, DType dtype)
{
    const int from = infoOf(input.dtype()).bits;
    const int to = infoOf(dtype).bits;
    if (from == 0 || to == 0)
        throw Undecided{};
    Dims dims = input.dims();
    if (from != to)
        itemAt(dims, input.axis(-1), "dimension") = floorDivide(input.dim(-1) * from, to);
    if (from != to && differ(product(dims) * to, input.count() * from))
        shapeFault("the last dimension holds no whole number of the new elements");
    if (!context().evaluating())
        return Array::typed(dtype, dims);
    if (from != to && input.strides().back() != 1 && !input.dim(-1).is(1))
        shapeFault("elements of another width need the stride 1 in the last dimension");
    if (dtype == input.dtype())
        return input;
    const Array result = Array::from(Tensor(dtype, numbersOf(dims), std::string(input.toTensor().bytes())));
    return from == to ? withStrides(result, preservedStrides(input)) : result;
}

Array reshapedOrViewed(const Args& args, Dims dims)
{
    const Array input = args.input();
    Array result = reshape(input, std::move(dims));
    const Call& call = args.call();
    if (!context().evaluating() || result.sharesStorage(input) || !refusesToCopy(call))
        return result;
    // Our strides alone are no ground for a refusal, where the device or an unknown operator chose the real ones.
    const Graph& graph = call.graph();
    const ValueId operand = call.operand("input");
    if (operand && (hasSureStrides(graph, operand) || declaresNoView(graph.value(operand).type, result.type())))
        shapeFault(fmt::format("memory with the strides {} cannot be viewed as {} without a copy",
                               toString(dimsOf(input.strides())), toString(result.dims())));
    return result;
}

Datum reshapeRule(const Args& args)
{
    const Array input = args.input();
    const Datum& shape = args["shape"];
    const Datum& lone = shape.isSequence() && shape.items().size() == 1 ? shape.items().front() : shape;
    if (const auto dtype = lone.isText() ? dtypeNamed(lone.string()) : std::nullopt)
        return reinterpreted(input, *dtype);
    Dims dims = shape.sizes();
    for (std::size_t axis = 0; args.isOnnx() && !args.flag("allowzero") && axis < dims.size(); ++axis) {
        if (dims[axis].is(0))
            dims[axis] = input.isRanked() ? input.dim(static_cast<std::int64_t>(axis)) : Dim();
    }
    return reshapedOrViewed(args, std::move(dims));
}

Datum flattenToMatrix(const Args& args)
{
    const Array input = args.input();
    const std::int64_t axis = args.integer("axis");
    const auto split = static_cast<std::size_t>(axis == input.rank() ? axis : input.axis(axis));
    return reshape(input, {product(input.dims(), 0, split), product(input.dims(), split)});
}

Datum squeeze(const Args& args)
{
    const Array input = args.input();
    const bool isGiven = args.given("dim") && !(args.isOnnx() && args.sizes("dim").empty());
    Ints axes;
    for (const std::int64_t axis : isGiven ? args.integers("dim") : axesFrom(input)) {
        const Dim extent = input.rank() == 0 ? 2 : input.dim(axis);
        if (isGiven && (args.isOnnx() || context().dialect == Dialect::Concrete))
            requireEqual(extent, 1, "the extents");
        else if (extent.isUnknown() || (!extent.isNumber() && !traitsOf(context().dialect).symbolsExceedOne))
            throw Undecided{};
        else if (!extent.is(1))
            continue;
        axes.push_back(axis);
    }
    return reshape(input, reducedDims(input, axes, false));
}

Datum unsqueezeRule(const Args& args)
{
    Array result = args.input();
    Ints axes = args.integers("dim");
    for (std::int64_t& axis : axes)
        axis = result.axis(axis, static_cast<int>(axes.size()));
    std::ranges::sort(axes);
    for (const std::int64_t axis : axes)
        result = unsqueeze(result, axis);
    return result;
}

Datum expandRule(const Args& args)
{
    const Array input = args.input();
    Dims dims = args.sizes("size");
    if (args.isOnnx())
        return expand(input, broadcast(input.dims(), dims));
    for (std::size_t i = 0; i < dims.size(); ++i) {
        if (dims[i].is(-1))
            dims[i] = input.isRanked() ? input.dim(static_cast<std::int64_t>(i) - std::ssize(dims)) : Dim();
    }
    return expand(input, dims);
}

Datum broadcastAll(const Args& args)
{
    Arrays tensors = args.tensors("tensors");
    Dims dims;
    for (const Array& tensor : tensors)
        dims = broadcast(dims, tensor.dims());
    for (Array& tensor : tensors)
        tensor = expand(tensor, dims);
    return Datum::listOf(tensors);
}

Datum meshgrid(const Args& args)
{
    Arrays tensors = args.tensors("tensors");
    const bool swaps = args.text("indexing") == "xy" && tensors.size() > 1;
    Dims dims;
    for (const Array& tensor : tensors)
        dims.push_back(tensor.count());
    for (int i = 0; i < std::ssize(tensors); ++i) {
        tensors[i] = expand(along(tensors[i], i, static_cast<int>(dims.size())), dims);
        tensors[i] = swaps ? transpose(tensors[i], 0, 1) : tensors[i];
    }
    return Datum::listOf(tensors);
}

Datum permuteRule(const Args& args)
{
    const Array input = args.input();
    if (args.given("dims"))
        return permute(input, args.integers("dims"));
    Ints order = axesFrom(input);
    std::ranges::reverse(order);
    return permute(input, order);
}

Datum moveAxes(const Args& args)
{
    const Array input = args.input();
    const Ints from = args.integers("source");
    const Ints to = args.perAxis("destination", static_cast<int>(from.size()), 0);
    if (input.rank() == 0)
        return input;
    Ints order(input.dims().size(), -1);
    Ints rest = axesFrom(input);
    for (std::size_t i = 0; i < from.size(); ++i) {
        order[input.axis(to[i])] = input.axis(from[i]);
        std::erase(rest, input.axis(from[i]));
    }
    for (const std::int64_t axis : rest) {
        if (const auto free = std::ranges::find(order, -1); free != order.end())
            *free = axis;
    }
    return permute(input, order);
}

Datum sliceAxes(const Args& args)
{
    Array result = args.input();
    const Dims starts = args.sizes("starts");
    const Dims ends = args.sizes("ends");
    const int count =
        static_cast<int>(requireEqual(std::ssize(starts), std::ssize(ends), "the numbers of starts and ends").code());
    const Ints steps = args.perAxis("steps", count, 1);
    const Ints axes = args.given("axes") ? args.perAxis("axes", count, 0) : Ints();
    for (int i = 0; i < count; ++i) {
        const std::int64_t axis = axes.empty() ? i : axes[i];
        // Going backward from before the first element, Python takes nothing, but ONNX starts at the first.
        const Dim extent = result.dim(axis);
        const bool isBefore = starts[i].isNumber() && extent.isNumber() && starts[i].code() < -extent.code();
        result = slice(result, axis, isBefore ? 0 : starts[i], ends[i], steps[i]);
    }
    return result;
}

/// Pieces of `length`, the last of which may be shorter.
Dims piecesOf(Dim extent, Dim length)
{
    if (length.is(0) && extent.is(0))
        return {0};
    if (length.isNumber() && length.code() <= 0)
        shapeFault(fmt::format("pieces cannot have the length {}", length.code()));
    const std::int64_t count = std::max<std::int64_t>(ceilDivide(extent, length).number(), 1);
    if (count > static_cast<std::int64_t>(longestList))
        unsupported("so many pieces");
    Dims lengths(static_cast<std::size_t>(count), length);
    lengths.back() = extent - length * (count - 1);
    return lengths;
}

Datum splitRule(const Args& args)
{
    const Array input = args.input();
    const std::int64_t axis = args.integer("dim");
    const Datum& size = args["split_size"];
    if (!args.isOnnx()) {
        const bool isLone = size.isNumber() || (size.isTensor() && size.tensor().rank() == 0);
        return Datum::listOf(split(input, axis, isLone ? piecesOf(input.dim(axis), size.size()) : size.sizes()));
    }
    const auto count = static_cast<std::int64_t>(args.resultCount());
    Dims lengths(args.resultCount(), ceilDivide(input.dim(axis), count));
    if (!size.isNone())
        lengths = size.sizes();
    else if (count > 0)
        lengths.back() = input.dim(axis) - lengths.front() * (count - 1);
    requireEqual(std::ssize(lengths), count, "the numbers of pieces and of results");
    return Datum::results(Datum::listOf(split(input, axis, lengths)).items());
}

Datum chunk(const Args& args)
{
    const Array input = args.input();
    const std::int64_t axis = args.integer("dim");
    const std::int64_t count = args.integer("chunks");
    if (count <= 0 || count > static_cast<std::int64_t>(longestList))
        shapeFault(fmt::format("it cannot make {} chunks", count));
    const Dim extent = input.dim(axis);
    const Dim length = ceilDivide(extent, count);
    const bool isEven = length * count == extent;
    const Datum pieces = Datum::listOf(
        split(input, axis, isEven ? Dims(static_cast<std::size_t>(count), length) : piecesOf(extent, length)));
    return args.flag("spreads") ? Datum::results(pieces.items()) : pieces;
}

Datum tensorSplit(const Args& args)
{
    const Array input = args.input();
    const std::int64_t axis = args.given("dim") ? args.integer("dim") : std::min(input.rank() - 1, 1);
    Dims cuts = args.sizes("sections");
    if (args["sections"].isNumber() || (args["sections"].isTensor() && args.tensor("sections").rank() == 0)) {
        const std::int64_t count = cuts.front().number();
        if (count <= 0 || count > static_cast<std::int64_t>(longestList))
            shapeFault(fmt::format("it cannot make {} sections", count));
        cuts.clear();
        for (std::int64_t i = 1; i < count; ++i)
            cuts.push_back(floorDivide(input.dim(axis), count) * i + least(modulo(input.dim(axis), count), i));
    }
    Arrays pieces;
    for (std::size_t i = 0; i <= cuts.size(); ++i)
        pieces.push_back(slice(input, axis, i > 0 ? std::optional(cuts[i - 1]) : std::nullopt,
                               i < cuts.size() ? std::optional(cuts[i]) : std::nullopt));
    return Datum::listOf(pieces);
}

Datum unbind(const Args& args)
{
    const Array input = args.input();
    const std::int64_t axis = args.integer("dim");
    if (input.dim(axis).is(0))
        return Datum::list({});
    Arrays pieces = split(input, axis, piecesOf(input.dim(axis), 1));
    for (Array& piece : pieces)
        piece = select(piece, axis, 0);
    return Datum::listOf(pieces);
}

Array stridedView(const Args& args, const Array& input)
{
    const Dims dims = args.sizes("size");
    requireEqual(std::ssize(dims), std::ssize(args.sizes("stride")), "the numbers of sizes and strides");
    if (!context().evaluating())
        return Array::typed(input.dtype(), dims);
    const Ints strides = args.integers("stride");
    const std::int64_t offset = args.given("storage_offset") ? args.integer("storage_offset") : input.offset();
    Dim last = offset;
    for (std::size_t i = 0; i < dims.size(); ++i)
        last = strides[i] < 0 ? Dim() : last + (dims[i] - 1) * strides[i];
    if (!product(dims).is(0) && (offset < 0 || !last.isNumber() || last.code() >= input.storage().count()))
        shapeFault("the view reaches outside its storage");
    return input.view(dims, strides, offset);
}

Datum stridedScatter(const Args& args)
{
    if (!context().evaluating())
        return args.input().withoutCells();
    const Array result = copyWithStorage(args.input());
    assign(stridedView(args, result), args.tensor("src"));
    return result;
}

Datum unfold(const Args& args)
{
    if (args.input().rank() == 0)
        return narrow(flatten(args.input()), 0, 0, args.size("size"));
    const std::int64_t axis = args.integer("dimension");
    const Window window{{args.size("size")}, {args.integer("step")}, {1}, {0}, {0}};
    return moveAxis(windowsOf(moveAxis(args.input(), axis, -1), window, 0), -2, args.input().axis(axis));
}

Datum contiguousRule(const Args& args)
{
    const Array input = args.input();
    if (!context().evaluating())
        return contiguous(input);
    const MemoryFormat format = formatAskedFor(args, MemoryFormat::Contiguous);
    if (format == MemoryFormat::ChannelsLast)
        requireRank(input, "a tensor with its channels last", 4, 5);
    const Ints strides = stridesIn(format, input.shape());
    return liesAs(input, strides) ? input : withStrides(input, strides);
}

Datum broadcastInDim(const Args& args)
{
    const Dims dims = args.sizes("shape");
    const Array type = Array::typed(DType::Unknown, dims);
    Dims placed(dims.size(), 1);
    const Ints axes = args.integers("broadcast_dimensions");
    for (std::size_t i = 0; i < axes.size(); ++i)
        itemAt(placed, type.axis(axes[i]), "dimension") = args.input().dim(static_cast<std::int64_t>(i));
    return expand(reshape(args.input(), placed), dims);
}

} // namespace

void enterViews(Table& table)
{
    const auto add = [&](const char* name, const char* signatures, Rule rule, Trait traits = View) {
        return table.add(name, Family::Layout, traits, signatures, rule);
    };
    add("reshape",
        "reshape(self, *shape); view|_unsafe_view|_reshape_copy(self, *size>shape); _reshape_alias(self, size>shape, "
        "stride);"
        "np:reshape(self, newshape>shape); onnx5:Reshape(self, shape / allowzero=0); onnx1:Reshape(self / shape)",
        reshapeRule)
        .also("view_as|reshape_as(self, other)",
              [](const Args& args) -> Datum { return reshapedOrViewed(args, args.tensor("other").dims()); });
    add("flatten",
        "flatten.using_ints|ravel|np:flatten(self, start_dim=0, end_dim=-1); nn:Flatten(self / start_dim=1, "
        "end_dim=-1)",
        [](const Args& args) -> Datum {
            return flatten(args.input(), args.integer("start_dim"), args.integer("end_dim"));
        })
        .also("onnx:Flatten(self / axis=1)", flattenToMatrix);
    add("unflatten", "unflatten.int(self, dim, sizes); nn:Unflatten(self / dim, unflattened_size>sizes)",
        [](const Args& args) -> Datum { return unflatten(args.input(), args.integer("dim"), args.sizes("sizes")); });
    add("squeeze",
        "squeeze.dims|np:squeeze(self, dim=None); onnx13:Squeeze(self, axes>dim=None); onnx1:Squeeze(self / "
        "axes>dim=None)",
        squeeze);
    add("unsqueeze",
        "unsqueeze|np:expand_dims(self, dim); onnx13:Unsqueeze(self, axes>dim); onnx1:Unsqueeze(self / axes>dim)",
        unsqueezeRule);
    add("expand", "expand|broadcast_to(self, *size, implicit=False); np:broadcast_to|onnx:Expand(self, shape>size)",
        expandRule)
        .also("expand_as(self, other)",
              [](const Args& args) -> Datum { return expand(args.input(), args.tensor("other").dims()); })
        .also("prims:broadcast_in_dim(a>input, shape, broadcast_dimensions)", broadcastInDim);
    add("broadcast_tensors", "broadcast_tensors(*tensors) -> ?", broadcastAll, View | Container);
    add("meshgrid", "meshgrid(*tensors, indexing=None) -> ?", meshgrid, View | Container);
    add("permute",
        "permute(self, *dims); numpy_T(self); np:transpose(self, axes>dims=None); onnx:Transpose(self / "
        "perm>dims=None)",
        permuteRule);
    add("transpose", "transpose.int|swapaxes|swapdims(self, dim0, dim1); mT|mH|adjoint(self, !dim0=-2, !dim1=-1)",
        [](const Args& args) -> Datum { return transpose(args.input(), args.integer("dim0"), args.integer("dim1")); })
        .also("t|matrix_H(self, !dim0=0, !dim1=-1)", [](const Args& args) -> Datum {
            requireRank(args.input(), "the input", 0, 2);
            return transpose(args.input(), 0, -1);
        });
    add("movedim", "movedim|moveaxis(self, source, destination)", moveAxes);
    add("slice", "slice.Tensor(self, dim=0, start=None, end=None, step=1); script:slice(self, dim, start, end, step)",
        [](const Args& args) -> Datum {
            if (args.integer("step") < 0)
                shapeFault("a tensor cannot be sliced with a negative step");
            return slice(args.input(), args.integer("dim"), args.optionalSize("start"), args.optionalSize("end"),
                         args.integer("step"));
        })
        .also("onnx10:Slice(self, starts, ends, axes=None, steps=None); onnx1:Slice(self / starts, ends, axes=None)",
              sliceAxes);
    add("narrow", "narrow(self, dim, start, length)", [](const Args& args) -> Datum {
        return narrow(args.input(), args.integer("dim"), args.size("start"), args.size("length"));
    });
    add("select", "select.int(self, dim, index)",
        [](const Args& args) -> Datum { return select(args.input(), args.integer("dim"), args.size("index")); });
    add("diagonal", "diagonal(self, offset=0, dim1=0, dim2=1); linalg_diagonal(A>input, offset=0, dim1=-2, dim2=-1)",
        [](const Args& args) -> Datum {
            return diagonal(args.input(), args.integer("offset"), args.integer("dim1"), args.integer("dim2"));
        });
    add("split",
        "split.Tensor|unsafe_split(self, split_size, dim=0) -> ?; split(tensor>input, "
        "split_size_or_sections>split_size, dim=0) -> ?;"
        "split_with_sizes|unsafe_split_with_sizes(self, split_sizes>split_size, dim=0) -> ?;"
        "onnx13:Split(self, split>split_size=None / axis>dim=0, num_outputs=None); onnx1:Split(self / "
        "split>split_size=None, axis>dim=0)",
        splitRule);
    add("chunk", "chunk|unsafe_chunk(self, chunks, dim=0) -> ?; prim:ConstantChunk(self, chunks, dim, !spreads=True)",
        chunk);
    add("tensor_split",
        "tensor_split(self, sections, dim=0) -> ?; hsplit(self, sections, !dim=None) -> ?; vsplit(self, sections, "
        "!dim=0) -> ?; dsplit(self, sections, !dim=2) -> ?",
        tensorSplit);
    add("unbind", "unbind.int(self, dim=0) -> ?", unbind);
    add("as_strided", "as_strided(self, size, stride, storage_offset=None)",
        [](const Args& args) -> Datum { return stridedView(args, args.input()); });
    add("as_strided_scatter", "as_strided_scatter(self, src, size, stride, storage_offset=None)", stridedScatter,
        Plain);
    add("unfold", "unfold(self, dimension, size, step)", unfold);
    add("alias",
        "alias|detach|detach_|lift_fresh|lift|positive|resolve_conj|resolve_neg|op:pos|np:positive|prim:data|method:"
        "cpu|nn:Identity|onnx:Identity(self);"
        "method:cuda(self, device=None); requires_grad_(self, requires_grad=True)",
        identityRule);
    add("contiguous", "contiguous(self, memory_format=None)", contiguousRule, MayAlias);
    table.add("clone", Family::Layout, Elementwise, "clone|_clone_dim_order|np:copy(self, memory_format=None)",
              [](const Args& args) -> Datum { return copyOf(args.input()); });
}

} // namespace fuselens::ops
