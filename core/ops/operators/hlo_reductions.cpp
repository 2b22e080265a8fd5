// XLA's products, and its operators that call a computation on scalars.
#include "core/ops/array/checked.h"
#include "core/ops/array/product.h"
#include "core/ops/array/reduce.h"
#include "core/ops/array/selection.h"
#include "core/ops/array/window.h"
#include "core/ops/operators/hlo.h"

#include <numeric>

namespace fuselens::ops {

namespace {

Ints joined(Ints a, const Ints& b, const Ints& c = {})
{
    a.insert(a.end(), b.begin(), b.end());
    a.insert(a.end(), c.begin(), c.end());
    return a;
}

Dims dimsAlong(const Array& array, const Ints& axes)
{
    Dims dims;
    for (const std::int64_t axis : axes)
        dims.push_back(array.dim(axis));
    return dims;
}

/// A product is summed in its result's dtype, or in its operands' if that is wider.
Array forProduct(const Array& operand, const Array& other, DType result)
{
    return widened(cast(operand, promote(promote(operand.dtype(), other.dtype()), result)));
}

Datum dot(const Args& args)
{
    const DType dtype = args.dtype("dtype", args.input().dtype());
    const Array a = forProduct(args.input(), args.tensor("other"), dtype),
                b = forProduct(args.tensor("other"), args.input(), dtype);
    const Ints batchA = args.integers("lhs_batch_dims"), batchB = args.integers("rhs_batch_dims");
    const Ints sumA = args.integers("lhs_contracting_dims"), sumB = args.integers("rhs_contracting_dims");
    hlo::requireAxes(joined(batchA, sumA), a.dims().size(), "its left side");
    hlo::requireAxes(joined(batchB, sumB), b.dims().size(), "its right side");
    for (const auto& [left, right] : {std::pair(batchA, batchB), std::pair(sumA, sumB)}) {
        requireEqual(std::ssize(left), std::ssize(right), "the numbers of dimensions");
        for (std::size_t index = 0; index < left.size(); ++index)
            requireEqual(a.dim(left[index]), b.dim(right[index]), "the extents");
    }
    const Ints freeA = hlo::otherAxes(a.rank(), batchA, sumA), freeB = hlo::otherAxes(b.rank(), batchB, sumB);
    const Dim batch = product(dimsAlong(a, batchA)), inner = product(dimsAlong(a, sumA));
    Dims dims = dimsAlong(a, joined(batchA, freeA));
    std::ranges::copy(dimsAlong(b, freeB), std::back_inserter(dims));
    const Array left = reshape(permute(a, joined(batchA, freeA, sumA)), {batch, product(dimsAlong(a, freeA)), inner});
    const Array right = reshape(permute(b, joined(batchB, sumB, freeB)), {batch, inner, product(dimsAlong(b, freeB))});
    return cast(reshape(matmul(left, right), dims), dtype);
}

/// Of "b01f": where `first`, `second` and then each spatial dimension lie.
Ints orderOf(std::string_view labels, char first, char second, int rank)
{
    Ints order{static_cast<std::int64_t>(labels.find(first)), static_cast<std::int64_t>(labels.find(second))};
    for (int spatial = 0; spatial < rank - 2; ++spatial)
        order.push_back(static_cast<std::int64_t>(labels.find(static_cast<char>('0' + spatial))));
    if (std::ssize(labels) != rank || std::ranges::count(order, -1) > 0)
        shapeFault(fmt::format("the labels {} do not fit {} dimensions", labels, rank));
    return order;
}

Datum convolution(const Args& args)
{
    const std::string_view labels = args.text("dim_labels");
    const std::size_t bar = labels.find('_'), arrow = labels.find("->");
    if (arrow == labels.npos || bar > arrow)
        conventionFault(fmt::format("{} are no labels of dimensions", labels));
    const DType dtype = args.dtype("dtype", args.input().dtype());
    const int rank = args.input().rank();
    Array input =
        permute(forProduct(args.input(), args.tensor("weight"), dtype), orderOf(labels.substr(0, bar), 'b', 'f', rank));
    Array weight = permute(forProduct(args.tensor("weight"), args.input(), dtype),
                           orderOf(labels.substr(bar + 1, arrow - bar - 1), 'o', 'i', rank));
    const hlo::WindowSpec spec(args.text("window"), rank - 2);
    Ints interior = joined({1, 1}, spec.baseDilation);
    for (std::int64_t& amount : interior)
        --amount;
    input = hlo::dilatedAndPadded(input, joined({0, 0}, spec.low), joined({0, 0}, spec.high), interior, 0);
    for (int axis = 2; axis < rank; ++axis)
        weight = spec.reversal[axis - 2] != 0 ? flip(weight, axis) : weight;

    std::int64_t groups = args.integer("feature_group_count");
    if (const std::int64_t batchGroups = args.integer("batch_group_count"); batchGroups > 1) {
        input = flatten(transpose(unflatten(input, 0, {batchGroups, -1}), 0, 1), 1, 2);
        groups = batchGroups;
    }
    Window window{Dims(weight.dims().begin() + 2, weight.dims().end()), spec.stride, spec.dilation, Dims(rank - 2, 0),
                  Dims(rank - 2, 0)};
    const Array result = rank > 2
        ? convolve(input, weight, std::nullopt, window, groups)
        : select(convolve(unsqueeze(input, 2), unsqueeze(weight, 2), std::nullopt, {{1}, {1}, {1}, {0}, {0}}, groups),
                 2, 0);
    const Ints places = orderOf(labels.substr(arrow + 2), 'b', 'f', rank);
    Ints order(rank);
    for (int axis = 0; axis < rank; ++axis)
        order[places[axis]] = axis;
    return cast(permute(result, order), dtype);
}

/// The arrays, and the initial value of each.
std::pair<Arrays, Arrays> reducedOperands(const Args& args)
{
    const Arrays all = args.tensors("operands");
    if (all.empty() || all.size() % 2 != 0)
        conventionFault("it takes some arrays, and an initial value for each");
    const auto middle = all.begin() + std::ssize(all) / 2;
    for (auto array = all.begin(); array != middle; ++array) {
        hlo::requireSameShape(*array, all.front());
        requireRank(*(array + (middle - all.begin())), "an initial value", 0, 0);
    }
    return {{all.begin(), middle}, {middle, all.end()}};
}

/// Reduces neighbours in pairs, so that the computation runs on whole arrays, and only log n times.
Datum reduceAlong(const Args& args, Arrays arrays, const Arrays& initial, const Ints& axes)
{
    const Dims kept = reducedDims(arrays.front(), axes, false);
    const Dim length = product(dimsAlong(arrays.front(), axes));
    Arrays results;
    for (const Array& start : initial)
        results.push_back(expand(start, kept));
    if (!context().evaluating()) {
        countFlops(arrays.front().count());
        Arrays twice = initial;
        std::ranges::copy(initial, std::back_inserter(twice));
        hlo::inferBody(args, 0, twice, arrays.size());
        std::ranges::transform(results, results.begin(), &Array::withoutCells);
        return hlo::packed(args, results);
    }
    if (length.is(0))
        return hlo::packed(args, results);
    if (const CellRule* rule = arrays.size() == 1 ? hlo::ruleOfBody(args, 0) : nullptr) {
        const Array input = cast(arrays.front(), initial.front().dtype());
        return mapCells(*rule, initial.front(), axes.empty() ? input : fold(*rule, input, axes, false, {}));
    }
    Dims rows = kept;
    rows.push_back(length);
    for (Array& array : arrays)
        array = reshape(permute(array, joined(hlo::otherAxes(array.rank(), axes), axes)), rows);
    const int last = static_cast<int>(kept.size());
    for (std::int64_t left = length.number(); left > 1; left = (left + 1) / 2) {
        Arrays operands;
        for (const int start : {0, 1}) {
            for (const Array& array : arrays)
                operands.push_back(stepped(array, last, start, left / 2, 2));
        }
        const Arrays halved = hlo::applyBody(args, 0, operands);
        for (std::size_t index = 0; index < arrays.size(); ++index) {
            const Array& half = itemAt(halved, index, "result");
            arrays[index] = left % 2 == 0
                ? half
                : concatenate({half, cast(narrow(arrays[index], last, left - 1, 1), half.dtype())}, last);
        }
    }
    for (const Array& array : arrays)
        results.push_back(select(array, last, 0));
    return hlo::packed(args, hlo::applyBody(args, 0, results));
}

Datum reduce(const Args& args)
{
    auto [arrays, initial] = reducedOperands(args);
    hlo::requireAxes(args.integers("dimensions"), arrays.front().dims().size(), "dimensions");
    return reduceAlong(args, std::move(arrays), initial, args.integers("dimensions"));
}

/// [places..., window...]
Array windowsFor(const Array& array, const hlo::WindowSpec& spec, const Array& filler)
{
    Ints interior = spec.baseDilation;
    for (std::int64_t& amount : interior)
        --amount;
    const Array input = hlo::dilatedAndPadded(filler.hasNumbers() ? array : array.withoutCells(), spec.low, spec.high,
                                              interior, filler);
    Dims dims;
    for (int axis = 0; axis < input.rank(); ++axis)
        dims.push_back(greatest(
            floorDivide(input.dim(axis) - (spec.size[axis] - 1) * spec.dilation[axis] - 1, spec.stride[axis]) + 1, 0));
    std::ranges::copy(spec.size, std::back_inserter(dims));
    Ints strides;
    for (const Ints* steps : {&spec.stride, &spec.dilation}) {
        for (int axis = 0; input.hasCells() && axis < input.rank(); ++axis)
            strides.push_back(input.strides()[axis] * (*steps)[axis]);
    }
    return input.view(std::move(dims), std::move(strides), input.hasCells() ? input.offset() : 0);
}

Datum reduceWindow(const Args& args)
{
    auto [arrays, initial] = reducedOperands(args);
    const int rank = arrays.front().rank();
    const hlo::WindowSpec spec(args.text("window"), rank);
    for (std::size_t index = 0; index < arrays.size(); ++index)
        arrays[index] = windowsFor(arrays[index], spec, initial[index]);
    const Ints axes = axesFrom(arrays.front(), rank);
    return reduceAlong(args, std::move(arrays), initial, axes);
}

Datum selectAndScatter(const Args& args)
{
    const Array input = args.input(), source = args.tensor("source");
    const hlo::WindowSpec spec(args.text("window"), input.rank());
    const Array values = windowsFor(input, spec, 0);
    hlo::requireSameShape(
        source, Array::typed(source.dtype(), Dims(values.dims().begin(), values.dims().begin() + input.rank())));
    if (!context().evaluating()) {
        countFlops(values.count());
        hlo::inferBody(args, 0, {input, input}, 1);
        hlo::inferBody(args, 1, {source, source}, 1);
        return Array::typed(source.dtype(), input.dims());
    }
    const Array places = windowsFor(reshape(iota(input.count()), input.dims()), spec, -1);
    Array best, chosen = full(source.dims(), -1, DType::I64);
    hlo::forEachIndex(spec.size, [&](const Ints& offset) {
        Array value = values, place = places;
        for (const std::int64_t each : offset) {
            value = select(value, input.rank(), each);
            place = select(place, input.rank(), each);
        }
        best = best.hasCells() ? best : value;
        const Array keeps =
            mapCells(cell::either, place < 0, (chosen >= 0) & hlo::applyBody(args, 0, {best, value}).front());
        best = where(keeps, best, value);
        chosen = where(keeps, chosen, place);
    });
    const Array result = copyOf(full({input.count()}, args.tensor("initial"), source.dtype()));
    hlo::combineAt(args, 1, {result}, chosen.integers(), {source});
    return reshape(result, input.dims());
}

/// Batcher's network, whose comparisons can be made many at a time. Ties keep their order.
Datum sort(const Args& args)
{
    Arrays arrays = args.tensors("operands");
    const int axis = itemAt(arrays, 0, "operand").axis(itemAt(args.integers("dimensions"), 0, "dimension"));
    if (!context().evaluating()) {
        Arrays pairs;
        for (Array& array : arrays) {
            hlo::requireSameShape(array, arrays.front());
            pairs.insert(pairs.end(), 2, array = array.withoutCells());
        }
        hlo::inferBody(args, 0, pairs, 1);
        return hlo::packed(args, arrays);
    }
    const std::int64_t count = arrays.front().dim(axis).number();
    arrays.push_back(expand(along(iota(count), axis, arrays.front().rank()), arrays.front().dims()));
    std::ranges::transform(arrays, arrays.begin(), copyOf);
    for (std::int64_t run = 1; run < count; run *= 2) {
        for (std::int64_t gap = run; gap >= 1; gap /= 2) {
            Ints lower;
            for (std::int64_t start = gap % run; start + gap < count; start += 2 * gap) {
                for (std::int64_t index = start; index < std::min(start + gap, count - gap); ++index) {
                    if (index / (2 * run) == (index + gap) / (2 * run))
                        lower.push_back(index);
                }
            }
            const Array first = Array::of(DType::I64, {std::ssize(lower)}, lower);
            const Indices low = alongAxis(arrays.front(), axis, first),
                          high = alongAxis(arrays.front(), axis, first + gap);
            Arrays forward, backward;
            for (const Array& array : arrays) {
                forward.insert(forward.end(), {take(array, low), take(array, high)});
                backward.insert(backward.end(), forward.rbegin(), forward.rbegin() + 2);
            }
            const auto isLess = [&](const Arrays& pairs) {
                return hlo::applyBody(args, 0, {pairs.begin(), pairs.end() - 2}).front();
            };
            const Array cameLater = forward.back() < *(forward.end() - 2);
            const Array isAhead = isLess(forward), isBehind = isLess(backward);
            const Array swaps = where(equal(isAhead, isBehind), cameLater, isBehind);
            for (std::size_t index = 0; index < arrays.size(); ++index) {
                put(arrays[index], low, where(swaps, forward[2 * index + 1], forward[2 * index]));
                put(arrays[index], high, where(swaps, forward[2 * index], forward[2 * index + 1]));
            }
        }
    }
    arrays.pop_back();
    return hlo::packed(args, arrays);
}

Datum topOf(const Args& args, const Array& input, Dim count, bool largest)
{
    const Array order = narrow(argSort(input, -1, largest), -1, 0, count);
    return hlo::packed(args, {take(input, perCell(input, -1, order)), cast(order, DType::I32)});
}

bool onlyMarks(std::string_view target)
{
    return target == "Sharding" || target == "xla.sdy.FuncResultSharding" || target == "LayoutConstraint";
}

Datum customCall(const Args& args)
{
    const Data& operands = args["operands"].items();
    if (onlyMarks(args.text("custom_call_target")))
        return Datum::results(operands);
    return topOf(args, itemAt(operands, 0, "operand").array(), args.size("k"), true);
}

Refinement byTarget(const Call& call)
{
    const std::string target = call.text("custom_call_target").value_or("");
    return {.added = onlyMarks(target) || (target == "TopK" && call.given("k")) ? Plain : Opaque};
}

} // namespace

void enterHloReductions(Table& table)
{
    table.add("dot_general", Family::Matrix, Plain,
              "hlo:dot(self, other / lhs_contracting_dims=[], rhs_contracting_dims=[], lhs_batch_dims=[], "
              "rhs_batch_dims=[], dtype=None)",
              dot);
    table.add("convolution_general", Family::Convolution, Plain,
              "hlo:convolution(self, weight / window=None, dim_labels, feature_group_count=1, batch_group_count=1, "
              "dtype=None)",
              convolution);
    table.add("reduce", Family::Reduction, Plain, "hlo:reduce(**operands / dimensions=[])", reduce);
    table.add("reduce_window", Family::Pooling, Plain, "hlo:reduce_window(**operands / window=None)", reduceWindow);
    table.add("select_and_scatter", Family::Pooling, Plain,
              "hlo:select_and_scatter(self, source, initial / window=None)", selectAndScatter);
    table.add("sort_with", Family::Reduction, Plain, "hlo:sort(**operands / dimensions)", sort);
    table.add("topk", Family::Reduction, Plain, "hlo:topk(self / k, largest=True)",
              [](const Args& args) { return topOf(args, args.input(), args.size("k"), args.flag("largest")); });
    table.add("map_elements", Family::Reduction, Plain, "hlo:map(**operands / dimensions=None)",
              [](const Args& args) -> Datum {
                  if (context().evaluating())
                      return hlo::applyBody(args, 0, args.tensors("operands")).front();
                  hlo::inferBody(args, 0, args.tensors("operands"), 1);
                  return Array::typed(DType::Unknown, itemAt(args.tensors("operands"), 0, "operand").dims());
              });
    table.add("custom_call", Family::Unknown, Plain,
              "hlo:custom_call(**operands / custom_call_target, k=None, !any_keywords=True)", customCall, byTarget);
}

} // namespace fuselens::ops
