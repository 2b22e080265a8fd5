// Medians, running extremes, and the operators that compare a tensor's elements as a set.
#include "core/ops/operators/rules.h"
#include "core/ops/refusals.h"

namespace fuselens::ops {

namespace {

Array atLeastVector(const Array& array)
{
    return array.rank() == 0 ? flatten(array) : array;
}

Array isNaN(const Array& array)
{
    return mapCells(cell::unequal, array, array);
}

Array countTrue(const Array& mask, std::int64_t axis, bool keep)
{
    return sum(cast(mask, DType::I64), {axis}, keep);
}

/// The values and the indices of the elements that `places` name in an order along an axis.
Data atPlaces(const Array& input, const Array& order, std::int64_t axis, const Array& places, const Dims& dims)
{
    const Array indices = take(order, perCell(order, axis, expand(places, reducedDims(input, {axis}, true))));
    return {reshape(take(input, perCell(input, axis, indices)), dims), reshape(indices, dims)};
}

Datum median(const Args& args)
{
    const bool isWhole = !args.given("dim");
    const Array input = isWhole ? flatten(args.input()) : atLeastVector(args.input());
    const std::int64_t axis = isWhole ? 0 : args.integer("dim");
    if (isWhole && input.count().is(0))
        return full({}, std::nan(""), input.dtype());
    const Array numbers = countTrue(equal(input, input), axis, true);
    // NaN sorts last. It is the median of any row that has one, unless it is to be passed over.
    Array places = cast(cast(maximum(numbers - 1, 0), DType::F64) / 2, DType::I64);
    if (args.call().is("median"))
        places = where(numbers < countAlong(input, {axis}), numbers, places);
    Data results = atPlaces(input, argSort(input, axis, false), axis, places,
                            isWhole ? Dims() : reducedDims(args.input(), {axis}, args.flag("keepdim")));
    return isWhole ? results.front() : Datum::results(std::move(results));
}

Datum kthValue(const Args& args)
{
    const std::int64_t axis = args.integer("dim");
    const Array input = atLeastVector(args.input());
    const std::int64_t place = args.integer("k") - 1;
    return Datum::results(atPlaces(input, argPartition(input, axis, place), axis, unsignedIndices(args, place),
                                   reducedDims(args.input(), {axis}, args.flag("keepdim"))));
}

/// Of equal elements, the last so far gives the index.
Datum runningExtreme(const Args& args)
{
    const Array input = atLeastVector(args.input());
    const int axis = input.axis(args.integer("dim"));
    const Array values = scan(args.call().is("cummax") ? cell::maximum : cell::minimum, input, axis);
    const Array attains = mapCells(cell::either, equal(values, input), isNaN(input));
    const Array indices =
        scan(cell::maximum, where(attains, along(iota(input.dim(axis)), axis, input.rank()), 0), axis);
    return Datum::results({reshape(values, args.input().dims()), reshape(indices, args.input().dims())});
}

Datum bothExtremes(const Args& args)
{
    const Ints axes = args.given("dim") ? args.integers("dim") : axesFrom(args.input());
    const auto extreme = [&](const CellRule& rule) {
        return fold(rule, args.input(), axes, args.flag("keepdim"), std::nullopt);
    };
    return Datum::results({extreme(cell::minimum), extreme(cell::maximum)});
}

Array allOf(const Array& mask)
{
    return fold(cell::both, mask, axesFrom(mask), false, 1);
}

Datum areEqual(const Args& args)
{
    if (!context().evaluating())
        return Datum::boolean(std::nullopt);
    const Array other = args.tensor("other");
    return args.input().dims() != other.dims() ? Datum::boolean(false) : allOf(equal(args.input(), other)).asWeak();
}

Array areClose(const Args& args)
{
    const Array a = args.input();
    const Array b = args.tensor("other");
    requireSameDType(a, b);
    const Array gap = abs(cast(a, floating(a.dtype())) - b);
    const Array near = (gap < infinity) & (gap <= args.number("atol") + abs(b * args.number("rtol")));
    const Array close = mapCells(cell::either, equal(a, b), near);
    return args.flag("equal_nan") ? mapCells(cell::either, close, isNaN(a) & isNaN(b)) : close;
}

Datum isIn(const Args& args)
{
    const Array matches = equal(unsqueeze(args.input(), -1), flatten(args.tensor("test_elements")));
    return equal(equal(countTrue(matches, -1, false), 0), args.flag("invert") ? 1 : 0);
}

/// The distinct values, which of them each element is, and how often each comes. What is not asked for is empty.
Datum unique(const Args& args)
{

    const Array input = flatten(args.input());
    const Array nothing = Array::blank(DType::I64, {0});
    if (!context().evaluating())
        return Datum::results(
            {Array::typed(input.dtype(), {Dim()}), Array::unranked(DType::I64), Array::typed(DType::I64, {Dim()})});
    const Array order = argSort(input, 0, false);
    const Array ordered = take(input, {order});
    const Array starts = full(input.dims(), 1, DType::Bool);
    assign(slice(starts, 0, 1, {}), mapCells(cell::unequal, slice(ordered, 0, 1, {}), slice(ordered, 0, {}, -1)));
    const Array values = take(ordered, {starts});
    const Array inverse = Array::blank(DType::I64, input.dims());
    put(inverse, {order}, scan(cell::add, cast(starts, DType::I64), 0) - 1);
    const Array counts = Array::blank(DType::I64, values.dims());
    put(counts, {inverse}, 1, &cell::add);
    const bool wantsInverse = args.flag("return_inverse") || args.flag("return_counts");
    return Datum::results({values, wantsInverse ? reshape(inverse, args.input().dims()) : nothing,
                           args.flag("return_counts") ? counts : nothing});
}

Datum binCount(const Args& args)
{
    const Array input = unsignedIndices(args, args.input());
    requireRank(input, "the input", 1, 1);
    const Array weights = args.optionalTensor("weights").value_or(1);
    const DType dtype = !args.given("weights") || weights.dtype() == DType::F32 || weights.dtype() == DType::Unknown
        ? weights.dtype()
        : DType::F64;
    if (!context().evaluating())
        return Array::typed(dtype, {Dim()});
    const Dim highest = fold(cell::maximum, cast(input, DType::I64), {0}, false, -1).sizes().front();
    const Array counts = Array::blank(dtype, {greatest(highest + 1, args.size("minlength"))});
    put(counts, alongAxis(counts, 0, input), weights, &cell::add);
    return counts;
}

} // namespace

void enterOrderStatistics(Table& table)
{
    const auto add = [&](const char* name, const std::string& signatures, Rule rule) {
        table.add(name, Family::Reduction, Plain, signatures, rule);
    };
    for (const char* name : {"median", "nanmedian"})
        add(name, fmt::format("{0}(self); {0}.dim(self, dim, keepdim=False) -> values, indices", name), median);
    add("kthvalue", "kthvalue(self, k, dim=-1, keepdim=False) -> values, indices", kthValue);
    add("cummax", "cummax(self, dim) -> values, indices", runningExtreme);
    add("cummin", "cummin(self, dim) -> values, indices", runningExtreme);
    add("aminmax", "aminmax(self, dim=None, keepdim=False) -> min, max", bothExtremes);
    add("equal", "equal(self, other) -> ?", areEqual);
    add("allclose", "allclose(self, other, rtol=1e-5, atol=1e-8, equal_nan=False) -> ?",
        [](const Args& args) -> Datum { return allOf(areClose(args)).asWeak(); });
    table.add("isclose", Family::Elementwise, Elementwise,
              "isclose(self, other, rtol=1e-5, atol=1e-8, equal_nan=False) -> bool",
              [](const Args& args) -> Datum { return areClose(args); });
    add("isin", "isin.Tensor_Tensor(elements>input, test_elements, assume_unique=False, invert=False) -> bool", isIn);
    add("unique", "_unique2(self, sorted=True, return_inverse=False, return_counts=False) -> ?", unique);
    add("bincount", "bincount(self, weights=None, minlength=0) -> ?", binCount);
}

} // namespace fuselens::ops
