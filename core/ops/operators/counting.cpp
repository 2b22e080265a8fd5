// Histograms, and the distinct slices of a tensor.
#include "core/ops/operators/rules.h"

namespace fuselens::ops {

namespace {

Datum histogram(const Args& args)
{
    const Array input = args.input();
    const Dim bins = args.size("bins");
    if (bins.isNumber() && bins.code() < 1)
        shapeFault("there must be at least one bin");
    countFlops(input.isRanked() ? input.count() : Dim());
    if (!context().evaluating())
        return Array::typed(input.dtype(), {bins});
    const Array counts = Array::blank(DType::I64, {bins});
    const Reals values = input.reals();
    // Which bin a value on an edge falls in depends on this precision.
    const DType precision = input.dtype() == DType::F32 ? DType::F32 : DType::F64;
    const auto round = [=](double x) { return roundTo(precision, x); };
    double low = round(args.number("min"));
    double high = round(args.number("max"));
    if (low == high && !values.empty()) {
        low = fold(cell::minimum, input, axesFrom(input), false, {}).reals().front();
        high = amax(input, axesFrom(input), false).reals().front();
    }
    if (low == high) {
        low -= 1;
        high += 1;
    }
    if (!std::isfinite(low) || !std::isfinite(high) || low > high)
        shapeFault(fmt::format("[{}, {}] is no finite range", low, high));
    for (const double value : values) {
        if (value >= low && value <= high) {
            const double place =
                round(round(round(value - low) * static_cast<double>(bins.code())) / round(high - low));
            ++counts.data<std::int64_t>()[std::clamp<std::int64_t>(truncated(place), 0, bins.code() - 1)];
        }
    }
    return cast(counts, input.dtype());
}

/// The distinct slices along an axis: sorted, or only with runs merged.
Datum unique(const Args& args)
{
    const bool isFlat = !args.given("dim");
    const Array input = isFlat ? reshape(args.input(), {args.input().count()}) : args.input();
    const int axis = isFlat ? 0 : input.axis(args.integer("dim"));
    const Dim count = input.dim(axis);
    Array firsts = Array::typed(DType::I64, {Dim()});
    Array inverse = Array::typed(DType::I64, {count});
    Array counts = firsts;
    countFlops(input.count());
    if (context().evaluating()) {
        const Array rows =
            reshape(moveAxis(input, axis, 0), {count, count.is(0) ? Dim(0) : floorDivide(input.count(), count)});
        Array order = iota(count);
        for (std::int64_t column = rows.dim(1).number(); !args.flag("consecutive") && column-- > 0;)
            order = take(order, {argSort(take(select(rows, 1, column), {order}), 0, false)});
        const Array sorted = take(rows, {order});
        const Array starts = full({count}, 1, DType::Bool);
        assign(slice(starts, 0, 1, {}),
               fold(cell::either, mapCells(cell::unequal, slice(sorted, 0, 1, {}), slice(sorted, 0, {}, -1)), {1},
                    false, 0));
        firsts = take(order, {starts});
        inverse = Array::blank(DType::I64, {count});
        put(inverse, {order}, scan(cell::add, cast(starts, DType::I64), 0) - 1);
        counts = Array::blank(DType::I64, firsts.dims());
        put(counts, {inverse}, 1, &cell::add);
    }
    // What is not asked for is left to the device: CPU and CUDA differ there.
    const auto ifAsked = [&](const char* flag, const Array& array) { return args.flag(flag) ? Datum(array) : Datum(); };
    Data results{take(input, alongAxis(input, axis, firsts)),
                 ifAsked("return_inverse", isFlat ? reshape(inverse, args.input().dims()) : inverse)};
    if (args.given("return_counts"))
        results.push_back(ifAsked("return_counts", counts));
    // Python's function leaves those out.
    if (args.flag("consecutive") && args.call().node().op.view().find("aten") == std::string_view::npos) {
        std::erase_if(results, [](const Datum& result) { return result.isUnknown(); });
        if (results.size() == 1)
            return results.front();
    }
    return Datum::results(std::move(results));
}

} // namespace

void enterCounting(Table& table)
{
    const auto add = [&](const char* name, const char* signatures, Rule rule) {
        table.add(name, Family::Reduction, Plain, signatures, rule);
    };
    add("histc", "histc(self, bins=100, min=0, max=0)", histogram);
    add("unique_slices",
        "_unique(self, sorted=True, return_inverse=False) -> ?;"

        "unique_dim(self, dim, sorted=True, return_inverse=False, return_counts=False) -> ?;"
        "unique_consecutive(self, return_inverse=False, return_counts=False, dim=None, !consecutive=True) -> ?",
        unique);
}

} // namespace fuselens::ops
