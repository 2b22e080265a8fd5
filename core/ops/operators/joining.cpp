// Operators that copy cells into a new arrangement.
#include "core/ops/array/checked.h"
#include "core/ops/operators/rules.h"
#include "core/ops/operators/spatial.h"

#include <numeric>
#include <utility>

namespace fuselens::ops {

namespace {

Arrays promoted(const Args& args)
{
    Arrays tensors = args.tensors("tensors");
    if (tensors.empty())
        conventionFault("there is nothing to join");
    // Rank plays no part in the promotion here.
    DType dtype = tensors.front().dtype();
    for (const Array& tensor : tensors)
        dtype = promote(dtype, tensor.dtype());
    for (Array& tensor : tensors)
        tensor = args.isOnnx() ? tensor : cast(tensor, dtype);
    return tensors;
}

Datum cat(const Args& args)
{
    Arrays tensors = promoted(args);
    if (!args.given("dim")) {
        std::ranges::transform(tensors, tensors.begin(), [](const Array& tensor) { return flatten(tensor); });
        return concatenate(tensors, 0);
    }
    // PyTorch passes over a tensor of shape [0], whatever the shapes of the others.
    const auto isEmptyVector = [](const Array& tensor) { return tensor.isRanked() && tensor.dims() == Dims{0}; };
    if (!args.isOnnx() && std::ranges::all_of(tensors, isEmptyVector))
        return tensors.front();
    if (!args.isOnnx())
        std::erase_if(tensors, isEmptyVector);
    return concatenate(tensors, args.integer("dim"));
}

Datum stackAlongside(const Args& args)
{
    Arrays tensors = promoted(args);
    const bool isVertical = args.call().signature()->name == "vstack";
    for (Array& tensor : tensors) {
        while (tensor.rank() < (isVertical ? 2 : 1))
            tensor = unsqueeze(tensor, 0);
    }
    return concatenate(tensors, isVertical || tensors.front().rank() == 1 ? 0 : 1);
}

Datum repeat(const Args& args)
{
    Array input = args.input();
    Dims times = args.sizes("repeats");
    if (std::ssize(times) < input.rank() && args.call().signature()->name != "tile")
        shapeFault(fmt::format("{} repeats are too few for a tensor of rank {}", times.size(), input.rank()));
    times.insert(times.begin(), std::max<std::ptrdiff_t>(input.rank() - std::ssize(times), 0), 1);
    while (input.rank() < std::ssize(times))
        input = unsqueeze(input, 0);
    Dims single, many, dims;
    for (int axis = 0; axis < input.rank(); ++axis) {
        single.insert(single.end(), {1, input.dim(axis)});
        many.insert(many.end(), {times[axis], input.dim(axis)});
        dims.push_back(times[axis] * input.dim(axis));
    }
    return reshape(copyOf(expand(reshape(input, single), many)), dims);
}

/// 0 as often as counts[0] says, then 1, and so on.
Array repeatedIndices(const Array& counts, std::optional<Dim> total)
{
    if (lacksNumbers(counts))
        return Array::typed(DType::I64, {total.value_or(Dim())});
    const Ints times = counts.integers();
    if (std::ranges::any_of(times, [](std::int64_t count) { return count < 0; }))
        shapeFault("a count of repeats is negative");
    Array indices = Array::blank(DType::I64, {std::accumulate(times.begin(), times.end(), Dim(0))});
    for (std::int64_t i = 0, at = 0; indices.hasCells() && i < std::ssize(times); at += times[i++])
        std::fill_n(indices.data<std::int64_t>() + at, times[i], i);
    return indices;
}

Datum repeatInterleave(const Args& args)
{
    const Array input = args.given("dim") ? args.input() : flatten(args.input());
    requireRank(input, "the input", 1, anyRank);
    const int axis = input.axis(args.given("dim") ? args.integer("dim") : 0);
    if (args["repeats"].isNumber()) {
        Dims dims = input.dims();
        dims.insert(dims.begin() + axis + 1, args.size("repeats"));
        return flatten(copyOf(expand(unsqueeze(input, axis + 1), dims)), axis, axis + 1);
    }
    const Array counts = expand(args.tensor("repeats"), {input.dim(axis)});
    return take(input, alongAxis(input, axis, repeatedIndices(counts, args.optionalSize("output_size"))));
}

Datum flipRule(const Args& args)
{
    Array result = args.input();
    for (const std::int64_t axis : args.integers("dims"))
        result = flip(result, axis);
    return copyOf(result);
}

Datum roll(const Args& args)
{
    const Array input = args.input();
    Ints axes = args.given("dims") ? args.integers("dims") : Ints();
    if (lacksNumbers(input))
        return input;
    Array result = axes.empty() ? flatten(input) : input;
    axes.resize(std::max<std::size_t>(axes.size(), 1));
    const Ints shifts = args.perAxis("shifts", static_cast<int>(axes.size()), 0);
    for (std::size_t i = 0; i < axes.size() && !input.count().is(0); ++i) {
        const Dim cut = modulo(Dim(0) - shifts[i], result.dim(axes[i]));
        result = concatenate({slice(result, axes[i], cut, {}), slice(result, axes[i], {}, cut)}, axes[i]);
    }
    return reshape(result, input.dims());
}

Datum rotate(const Args& args)
{
    const Ints axes = args.given("dims") ? args.perAxis("dims", 2, 0) : Ints{0, 1};
    Array result = args.input();
    for (std::int64_t turn = modulo(args.size("k"), 4).number(); turn > 0; --turn)
        result = transpose(flip(result, axes[1]), axes[0], axes[1]);
    return copyOf(result);
}

Datum blockDiagonal(const Args& args)
{
    Arrays blocks = promoted(args);
    Dim columns = 0;
    for (Array& block : blocks) {
        requireRank(block, "each block", 0, 2);
        block = block.rank() == 2 ? block : reshape(block, {1, block.count()});
        columns = columns + block.dim(1);
    }
    Dim left = 0;
    for (Array& block : blocks) {
        const Dim start = std::exchange(left, left + block.dim(1));
        block = padded(block, {0, start}, {0, columns - left}, 0);
    }
    return concatenate(blocks, 0);
}

Datum padLastAxes(const Args& args)
{
    const Array input = args.input();
    Dims amounts = args.sizes("pad");
    if (args.given("rank") && amounts.size() == 1)
        amounts.resize(2 * static_cast<std::size_t>(args.integer("rank")), amounts.front());
    if (amounts.size() % 2 != 0 || std::ssize(amounts) > 2 * input.rank())
        shapeFault(fmt::format("{} amounts of padding do not fit a tensor of rank {}", amounts.size(), input.rank()));
    Dims before(input.dims().size(), 0);
    Dims after = before;
    for (std::size_t i = 0; i < amounts.size(); ++i)
        (i % 2 == 0 ? before : after).rbegin()[i / 2] = amounts[i];
    const std::string_view mode = args.text("mode");
    for (std::size_t i = 0; i < amounts.size() && (mode == "reflect" || mode == "circular"); ++i) {
        const Dim most = input.dims().rbegin()[i / 2] - (mode == "reflect" ? 1 : 0);
        if (most.isNumber() && amounts[i].isNumber() && amounts[i].code() > most.code())
            shapeFault(fmt::format("{} padding can add at most {} here, not {}", mode, most.code(), amounts[i].code()));
    }
    return padBy(args.text("mode"), input, before, after, args.optionalTensor("value").value_or(0));
}

Datum padAxes(const Args& args)
{
    const Array input = args.input();
    const Dims amounts = args.sizes("pads");
    const Ints axes = args.given("axes") ? args.integers("axes") : axesFrom(input);
    requireEqual(std::ssize(amounts), 2 * std::ssize(axes), "the numbers of amounts and of ends");
    Dims before(input.dims().size(), 0);
    Dims after = before;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        itemAt(before, input.axis(axes[i]), "dimension") = amounts[i];
        itemAt(after, input.axis(axes[i]), "dimension") = amounts[i + axes.size()];
    }
    return padBy(args.text("mode"), input, before, after, args.optionalTensor("value").value_or(0));
}

/// Moves blocks of channels into the last two axes. They are the inner part of the channels, or else the outer.
Datum depthToSpace(const Args& args)
{
    const Dim size = args.size("size");
    const bool blocksAreInner = !args.isOnnx() || args.text("mode") == "CRD";
    Array blocks = unflatten(args.input(), -3, blocksAreInner ? Dims{-1, size, size} : Dims{size, size, -1});
    if (!blocksAreInner)
        blocks = moveAxis(blocks, -3, -5);
    blocks = moveAxis(moveAxis(blocks, -3, -1), -4, -3); // [C, H, i, W, j]
    return flatten(flatten(blocks, -2, -1), -3, -2);
}

Datum spaceToDepth(const Args& args)
{
    const Dim size = args.size("size");
    Array blocks = unflatten(unflatten(args.input(), -1, {-1, size}), -3, {-1, size});
    blocks = moveAxis(moveAxis(blocks, -3, -4), -1, -3); // [C, i, j, H, W]
    return flatten(args.isOnnx() ? moveAxis(blocks, -5, -3) : blocks, -5, -3);
}

Datum triangle(const Args& args)
{
    const Array input = args.input();
    requireRank(input, "the input", 2, anyRank);
    if (lacksNumbers(input))
        return input;
    const Array distance = iota(input.dim(-1)) - unsqueeze(iota(input.dim(-2)), 1);
    const Array limit = args.integer("diagonal");
    return where(args.flag("upper") ? distance >= limit : distance <= limit, input, full({}, 0, input.dtype()));
}

Array diagonalMatrices(const Array& vectors, std::int64_t offset)
{
    Dims dims = vectors.dims();
    itemAt(dims, vectors.axis(-1), "dimension") = vectors.dim(-1) + greatest(offset, Dim(0) - offset);
    dims.push_back(dims.back());
    Array result = Array::blank(vectors.dtype(), dims, vectors.hasNumbers());
    assign(diagonal(result, offset, -2, -1), vectors);
    return result;
}

Datum reverseSequences(const Args& args)
{
    const Array input = args.input();
    const int time = input.axis(args.integer("time_axis"));
    const Array lengths = along(args.tensor("lengths"), input.axis(args.integer("batch_axis")), input.rank());
    const Array steps = along(iota(input.dim(time)), time, input.rank());
    return take(input, perCell(input, time, expand(where(steps < lengths, lengths - 1 - steps, steps), input.dims())));
}

void enterPadding(Table& table)
{
    const auto add = [&](const std::string& signatures, Rule rule) {
        table.add("pad", Family::Layout, Plain, signatures, rule);
    };
    add("pad(self, pad, mode='constant', value=None); constant_pad_nd(self, pad, value=0, !mode='constant')",
        padLastAxes);
    for (const int rank : {1, 2, 3}) {
        add(fmt::format("reflection_pad{0}d(self, padding>pad, !mode='reflect'); replication_pad{0}d(self, "
                        "padding>pad, !mode='replicate');"
                        "nn:ReflectionPad{0}d(self / padding>pad, !mode='reflect', !rank={0});"
                        "nn:ReplicationPad{0}d(self / padding>pad, !mode='replicate', !rank={0});"
                        "nn:CircularPad{0}d(self / padding>pad, !mode='circular', !rank={0});"
                        "nn:ZeroPad{0}d|nn:ConstantPad{0}d(self / padding>pad, value=0, !mode='constant', !rank={0})",
                        rank),
            padLastAxes);
    }
    add("onnx11:Pad(self~, pads, value~=None, axes=None / mode='constant'); onnx2:Pad(self / pads, mode='constant', "
        "value=0)",
        padAxes);
}

} // namespace

Array padBy(std::string_view mode, const Array& input, const Dims& before, const Dims& after, const Array& value)
{
    if (mode == "constant" || lacksNumbers(input))
        return padded(input, before, after, value);
    Array result = input;
    for (int axis = 0; axis < input.rank(); ++axis) {
        if (before[axis].is(0) && after[axis].is(0))
            continue;
        // Circular padding crops first, and then wraps around what is left.
        const bool wraps = mode == "circular" || mode == "wrap";
        const Dim cropped = wraps ? greatest(Dim(0) - before[axis], 0) : 0;
        const Dim length = before[axis] + input.dim(axis) + after[axis];
        if (wraps)
            result = slice(result, axis, cropped, input.dim(axis) + least(after[axis], 0));
        const std::int64_t extent = result.dim(axis).number();
        if (extent == 0 && !length.is(0))
            shapeFault("an empty dimension has nothing to pad with");
        Ints sources = (iota(length) - (before[axis] + cropped).number()).integers();
        for (std::int64_t& source : sources) {
            const std::int64_t period = std::max<std::int64_t>(2 * extent - 2, 1);
            if (mode == "reflect")
                source = std::min(modulo(source, period).code(), period - modulo(source, period).code());
            else if (mode == "replicate" || mode == "edge")
                source = std::clamp<std::int64_t>(source, 0, extent - 1);
            else if (wraps)
                source = modulo(source, extent).code();
            else
                unsupported(fmt::format("the padding mode '{}'", mode));
        }
        result = take(result, alongAxis(result, axis, Array::of(DType::I64, {std::ssize(sources)}, sources)));
    }
    return result;
}

void enterJoining(Table& table)
{
    const auto add = [&](const char* name, const char* signatures, Rule rule) {
        return table.add(name, Family::Layout, Plain, signatures, rule);
    };
    enterPadding(table);
    add("cat",
        "cat|concat|concatenate(tensors, dim=0); jit:cat|np:concatenate(*tensors, dim=0); onnx:Concat(*tensors~ / "
        "axis>dim=1)",
        cat)
        .also("hstack|vstack(tensors)", stackAlongside);
    add("stack", "stack(tensors, dim=0)",
        [](const Args& args) -> Datum { return stack(promoted(args), args.integer("dim")); });
    add("array", "np:array(*tensors, shape=None)", [](const Args& args) -> Datum {
        const Type& declared = args.call().graph().value(args.call().node().result()).type;
        Arrays cells;
        for (const Datum& leaf : flattened({args["tensors"]}))
            cells.push_back(leaf.array());
        const DType dtype = promote(cells);
        for (Array& one : cells)
            one = cast(one, dtype);
        return reshape(stack(cells, 0), Datum::of(declared).array().dims());
    });
    add("repeat", "repeat(self, *repeats); tile(self, *dims>repeats); onnx:Tile(self, repeats)", repeat);
    add("repeat_interleave", "repeat_interleave.self_int(self, repeats, dim=None, output_size=None)", repeatInterleave)
        .also("repeat_interleave.Tensor(repeats, output_size=None) -> i64", [](const Args& args) -> Datum {
            return repeatedIndices(args.tensor("repeats"), args.optionalSize("output_size"));
        });
    add("flip", "flip(self, *dims); prims:rev(a>input, dims); flipud(self, !dims=0); fliplr(self, !dims=1)", flipRule);
    add("rot90", "rot90(self, k=1, dims=None)", rotate);
    add("block_diag", "block_diag(*tensors)", blockDiagonal);
    add("roll", "roll(self, shifts, dims=None)", roll);
    add("pixel_shuffle",
        "pixel_shuffle(self, upscale_factor>size); nn:PixelShuffle(self / upscale_factor>size);"
        "onnx:DepthToSpace(self / blocksize>size, mode='DCR')",
        depthToSpace);
    add("pixel_unshuffle",
        "pixel_unshuffle(self, downscale_factor>size); nn:PixelUnshuffle(self / downscale_factor>size);"
        "onnx:SpaceToDepth(self / blocksize>size)",
        spaceToDepth);
    add("channel_shuffle", "channel_shuffle(self, groups); nn:ChannelShuffle(self / groups)",
        [](const Args& args) -> Datum {
            return flatten(transpose(unflatten(args.input(), 1, {args.size("groups"), -1}), 1, 2), 1, 2);
        });
    add("triu", "triu(self, diagonal=0, !upper=True); onnx:Trilu(self, diagonal=0 / upper=1)", triangle);
    add("tril", "tril(self, diagonal=0, !upper=False)", triangle);
    add("diag", "diag(self, diagonal=0)", [](const Args& args) -> Datum {
        const std::int64_t offset = args.integer("diagonal");
        return args.input().rank() == 1 ? diagonalMatrices(args.input(), offset) : diagonal(args.input(), offset, 0, 1);
    });
    add("diag_embed", "diag_embed(self, offset=0, dim1=-2, dim2=-1)", [](const Args& args) -> Datum {
        const Array matrices = diagonalMatrices(args.input(), args.integer("offset"));
        const int rows = matrices.axis(args.integer("dim1"));
        const int columns = matrices.axis(args.integer("dim2"));
        return rows < columns ? moveAxis(moveAxis(matrices, -2, rows), -1, columns)
                              : moveAxis(moveAxis(matrices, -1, columns), -1, rows);
    });
    add("reverse_sequence", "onnx:ReverseSequence(self, lengths / batch_axis=1, time_axis=0)", reverseSequences);
}

} // namespace fuselens::ops
