// Reductions, running totals and sorting.
#include "core/ops/operators/rules.h"

namespace fuselens::ops {

namespace {

/// No dimensions means all of them.
Ints axesOf(const Args& args)
{
    const Ints axes = args.given("dim") && args["dim"].kind() != Datum::Kind::Bool ? args.integers("dim") : Ints();
    return axes.empty() && !args.flag("noop_with_empty_axes") ? axesFrom(args.input()) : axes;
}

/// In the dtype that is asked for. Unasked, PyTorch sums integers as i64.
Array accumulated(const Args& args)
{
    const Array input = args.input();
    const bool widens = !args.isOnnx() && (isInteger(input.dtype()) || input.dtype() == DType::Bool);
    return cast(input, args.dtype("dtype", widens ? DType::I64 : input.dtype()));
}

Datum total(const Args& args)
{
    return sum(accumulated(args), axesOf(args), args.flag("keepdim"));
}

Datum totalOfNumbers(const Args& args)
{
    const Array input = accumulated(args);
    const Array isNumber = equal(input, input);
    const auto summed = [&](const Array& terms) { return sum(terms, axesOf(args), args.flag("keepdim")); };
    const Array result = summed(where(isNumber, input, full({}, 0, input.dtype())));
    return args.call().is("nanmean") ? result / summed(cast(isNumber, DType::I64)) : result;
}

Datum average(const Args& args)
{
    const Array input = cast(args.input(), args.dtype("dtype", args.input().dtype()));
    if (!args.isOnnx())
        requireFloating(input);
    return cast(mean(isInteger(input.dtype()) ? cast(input, DType::F64) : input, axesOf(args), args.flag("keepdim")),
                input.dtype());
}

Datum extreme(const Args& args)
{
    const bool greatest = args.call().is("amax");
    const Array input = args.input();
    if (args.isOnnx() && !isFloat(input.dtype()) && input.count().is(0))
        unsupported("the extreme of no integers");
    const bool hasIdentity = args.isOnnx() && isFloat(input.dtype());
    return fold(greatest ? cell::maximum : cell::minimum, input, axesOf(args), args.flag("keepdim"),
                hasIdentity ? std::optional(greatest ? -infinity : infinity) : std::nullopt);
}

Datum quantifier(const Args& args)
{
    const bool isAll = args.call().is("all");
    const Array input = args.input();
    const Ints axes = args.given("dim") ? args.integers("dim") : axesFrom(input);
    const Array result =
        fold(isAll ? cell::both : cell::either, cast(input, DType::Bool), axes, args.flag("keepdim"), isAll ? 1 : 0);
    return cast(result, input.dtype() == DType::U8 ? DType::U8 : DType::Bool);
}

Array cellsAt(const Array& input, std::int64_t axis, const Array& indices)
{
    return input.rank() == 0 ? input : take(input, perCell(input, axis, indices));
}

Array dropAxis(const Array& kept, std::int64_t axis, const Args& args)
{
    return args.flag("keepdim") || kept.rank() == 0 ? kept : select(kept, axis, 0);
}

Datum extremeIndex(const Args& args)
{
    const bool greatest = args.call().is("argmax");
    const Array input = args.input();
    if (!args.given("dim"))
        return reshape(argExtreme(flatten(input), 0, greatest),
                       reducedDims(input, axesFrom(input), args.flag("keepdim")));
    const std::int64_t axis = args.integer("dim");
    if (args.flag("select_last_index"))
        return dropAxis(Array((input.dim(axis) - 1).code()) - argExtreme(flip(input, axis), axis, greatest), axis,
                        args);
    return dropAxis(argExtreme(input, axis, greatest), axis, args);
}

Datum extremeWithIndex(const Args& args)
{
    const std::int64_t axis = args.integer("dim");
    const Array indices = argExtreme(args.input(), axis, args.call().is("max"));
    return Datum::results({dropAxis(cellsAt(args.input(), axis, indices), axis, args), dropAxis(indices, axis, args)});
}

Datum spread(const Args& args)
{
    const Array input = args.input();
    requireFloating(input);
    // `unbiased` is a correction of 1 or 0, and comes second where there is no `dim`.
    const char* source =
        args["dim"].kind() == Datum::Kind::Bool ? "dim" : (args.given("correction") ? "correction" : "unbiased");
    const Ints axes = axesOf(args);
    Array result = variance(input, axes, args.flag("keepdim"), args.given(source) ? args.number(source) : 1);
    if (args.call().name().starts_with("std"))
        result = sqrt(result);
    return args.call().name().ends_with("mean") ? Datum::results({result, mean(input, axes, args.flag("keepdim"))})
                                                : result;
}

Array vectorNorm(const Array& input, double order, const Ints& axes, bool keep)
{
    const Array size = abs(widened(cast(input, floating(input.dtype()))));
    Array result;
    if (std::isinf(order))
        result = fold(order > 0 ? cell::maximum : cell::minimum, size, axes, keep, std::nullopt);
    else if (order == 0)
        result = sum(cast(size > 0, size.dtype()), axes, keep);
    else
        result = mapCells(cell::power, sum(mapCells(cell::power, size, order), axes, keep), 1 / order);
    return cast(result, input.dtype());
}

Datum norm(const Args& args)
{
    if (args["ord"].isText() && args.text("ord") != "fro")
        unsupported("the nuclear norm");
    const double order = args["ord"].isText() || !args.given("ord") ? 2 : args.number("ord");
    return vectorNorm(cast(args.input(), args.dtype("dtype", args.input().dtype())), order, axesOf(args),
                      args.flag("keepdim"));
}

Datum runningSum(const Args& args)
{
    const std::int64_t axis = args.integer("dim");
    const Array input = args.flag("reverse") ? flip(accumulated(args), axis) : accumulated(args);
    Array result = scan(cell::add, input, axis);
    if (args.flag("exclusive") && !input.dim(axis).is(0))
        result = concatenate(
            {filledLike(narrow(result, axis, 0, 1), 0, result.dtype()), narrow(result, axis, 0, input.dim(axis) - 1)},
            axis);
    return args.flag("reverse") ? copyOf(flip(result, axis)) : result;
}

Datum sorted(const Args& args)
{
    const std::int64_t axis = args.integer("dim");
    Array order = argSort(args.input(), axis, args.flag("descending"));
    if (args.given("k") && order.rank() > 0)
        order = copyOf(narrow(order, axis, 0, args.size("k")));
    if (args.call().is("argsort"))
        return order;
    return Datum::results({cellsAt(args.input(), axis, order), order});
}

Datum difference(const Args& args)
{
    Arrays parts;
    for (const char* name : {"prepend", "input", "append"}) {
        if (args.given(name))
            parts.push_back(args.tensor(name));
    }
    const DType dtype = promote(parts);
    for (Array& part : parts)
        part = cast(part, dtype);
    const std::int64_t axis = args.integer("dim");
    Array result = concatenate(parts, axis);
    constexpr std::int64_t highestOrder = 1000;
    if (args.integer("n") > highestOrder)
        unsupported("a difference of so high an order");
    for (std::int64_t i = 0; i < args.integer("n"); ++i)
        result = mapCells(dtype == DType::Bool ? cell::unequal : cell::subtract, slice(result, axis, 1, {}),
                          slice(result, axis, {}, -1));
    return result;
}

Datum pairwiseDistances(const Array& a, const Array& b, double order)
{
    return vectorNorm(unsqueeze(a, -2) - unsqueeze(b, -3), order, {-1}, false);
}

std::string onnxReduction(std::string_view name, std::string_view more = "")
{
    const int since = name == "ReduceSum" ? 13 : 18;
    return fmt::format("onnx{1}:{0}(self, axes>dim=None / keepdims>keepdim=1, noop_with_empty_axes=0{2});"
                       "onnx1:{0}(self / axes>dim=None, keepdims>keepdim=1{2});",
                       name, since, more);
}

} // namespace

void enterReductions(Table& table)
{
    const auto add = [&](const char* name, const std::string& signatures, Rule rule) {
        return table.add(name, Family::Reduction, Plain, signatures, rule);
    };
    const auto withDType = [](std::string_view name, std::string_view overload) {
        return fmt::format("{0}.{1}(self, dim=None, keepdim=False, dtype=None); script:{0}(self, dtype=None);"
                           "script:{0}(self, dim, keepdim, dtype=None);",
                           name, overload);
    };
    add("sum",
        withDType("sum", "dim_IntList") + onnxReduction("ReduceSum")
            + "np:sum(self, dim=None, keepdim=False); prims:sum(inp>input, dims>dim)",
        total);
    add("nansum", withDType("nansum", "default"), totalOfNumbers);
    add("nanmean", withDType("nanmean", "default"), totalOfNumbers);
    add("mean", withDType("mean", "dim") + onnxReduction("ReduceMean"), average);
    add("prod", withDType("prod", "dim_int") + onnxReduction("ReduceProd"), [](const Args& args) -> Datum {
        return fold(cell::multiply, accumulated(args), axesOf(args), args.flag("keepdim"), 1);
    });
    add("amax", "amax|np:max|np:amax(self, dim=None, keepdim=False); max(self);" + onnxReduction("ReduceMax"), extreme);
    add("amin", "amin|np:min|np:amin(self, dim=None, keepdim=False); min(self);" + onnxReduction("ReduceMin"), extreme);
    add("max", "max.dim(self, dim, keepdim=False) -> values, indices", extremeWithIndex);
    add("min", "min.dim(self, dim, keepdim=False) -> values, indices", extremeWithIndex);
    add("argmax",
        "argmax(self, dim=None, keepdim=False) -> i64; onnx:ArgMax(self / axis>dim=0, keepdims>keepdim=1, "
        "select_last_index=0) -> i64",
        extremeIndex);
    add("argmin",
        "argmin(self, dim=None, keepdim=False) -> i64; onnx:ArgMin(self / axis>dim=0, keepdims>keepdim=1, "
        "select_last_index=0) -> i64",
        extremeIndex);
    add("any", "any.dim(self, dim=None, keepdim=False) -> ?", quantifier);
    add("all", "all.dim(self, dim=None, keepdim=False) -> ?", quantifier);
    for (const char* name : {"var", "std", "var_mean", "std_mean"}) {
        add(name,
            fmt::format("{}.correction(self, dim=None, unbiased=None, keepdim=False, correction=None){}", name,
                        std::string_view(name).ends_with("mean") ? " -> ?" : ""),
            spread);
    }
    add("var", "prims:var(inp>input, dims>dim, correction=1)", spread);
    add("logsumexp", "logsumexp|special_logsumexp(self, dim, keepdim=False);" + onnxReduction("ReduceLogSumExp"),
        [](const Args& args) -> Datum { return logSumExp(args.input(), axesOf(args), args.flag("keepdim")); });
    add("log_sum", onnxReduction("ReduceLogSum"), [](const Args& args) -> Datum { return log(total(args).array()); });
    add("sum_square", onnxReduction("ReduceSumSquare"),
        [](const Args& args) -> Datum { return sum(args.input() * args.input(), axesOf(args), args.flag("keepdim")); });
    add("vector_norm",
        "linalg_vector_norm(self, ord=2, dim=None, keepdim=False, dtype=None);"
        "norm.ScalarOpt_dim(self, p>ord=2, dim=None, keepdim=False, dtype=None); frobenius_norm(self, dim, "
        "keepdim=False);"
            + onnxReduction("ReduceL1", ", !ord=1") + onnxReduction("ReduceL2", ", !ord=2"),
        norm)
        .also("linalg_norm(self, ord=None, dim=None, keepdim=False, dtype=None)", [](const Args& args) {
            if (args["ord"].isNumber() && axesOf(args).size() > 1)
                unsupported("a matrix norm");
            return norm(args);
        });
    table.add("normalize", Family::Normalization, Plain,
              "F:normalize(input, p=2, dim=1, eps=1e-12); onnx:LpNormalization(self / p=2, axis>dim=-1, !eps=1e-37)",
              [](const Args& args) -> Datum {
                  return args.input()
                      / maximum(vectorNorm(args.input(), args.number("p"), args.integers("dim"), true),
                                args.number("eps"));
              });
    add("cosine_similarity", "cosine_similarity(x1>input, x2>other, dim=1, eps=1e-8)", [](const Args& args) -> Datum {
        const Dims dims = broadcast(args.input().dims(), args.tensor("other").dims());
        const auto unit = [&](const Array& x) {
            return x / maximum(vectorNorm(expand(x, dims), 2, args.integers("dim"), true), args.number("eps"));
        };
        return sum(unit(args.input()) * unit(args.tensor("other")), args.integers("dim"), false);
    });
    add("cdist", "cdist|_cdist_forward(x1>input, x2>other, p=2, compute_mode=None)",
        [](const Args& args) { return pairwiseDistances(args.input(), args.tensor("other"), args.number("p")); });
    add("dist", "dist(self, other, p=2)", [](const Args& args) -> Datum {
        const Array gap = args.input() - args.tensor("other");
        return vectorNorm(gap, args.number("p"), axesFrom(gap), false);
    });
    add("pairwise_distance", "pairwise_distance(x1>input, x2>other, p=2, eps=1e-6, keepdim=False)",
        [](const Args& args) -> Datum {
            return vectorNorm(args.input() - args.tensor("other") + args.number("eps"), args.number("p"), {-1},
                              args.flag("keepdim"));
        });
    add("trace", "trace(self)",
        [](const Args& args) -> Datum { return sum(diagonal(accumulated(args), 0, 0, 1), {0}, false); });
    add("pdist", "pdist|_pdist_forward(self, p=2)", [](const Args& args) -> Datum {
        const Dim rows = args.input().dim(0);
        if (lacksNumbers(args.input()))
            return Array::typed(args.input().dtype(), {floorDivide(rows * (rows - 1), 2)});
        return take(pairwiseDistances(args.input(), args.input(), args.number("p")).array(),
                    {unsqueeze(iota(rows), 1) < iota(rows)});
    });
    add("count_nonzero", "count_nonzero(self, dim=None) -> i64", [](const Args& args) -> Datum {
        return sum(cast(cast(args.input(), DType::Bool), DType::I64), axesOf(args), false);
    });
    add("cumsum", "cumsum(self, dim, dtype=None); onnx:CumSum(self, axis>dim / exclusive=0, reverse=0)", runningSum);
    add("cumprod", "cumprod(self, dim, dtype=None)",
        [](const Args& args) -> Datum { return scan(cell::multiply, accumulated(args), args.integer("dim")); });
    add("logcumsumexp", "logcumsumexp(self, dim)", [](const Args& args) -> Datum {
        return scan(*Table::instance().spelled("torch", "logaddexp").front()->cells, args.input(), args.integer("dim"));
    });
    add("diff", "diff(self, n=1, dim=-1, prepend=None, append=None) -> ?", difference);
    add("sort", "sort(self, dim:N=-1, descending=False, stable=None) -> values, indices", sorted);
    add("sort",
        "script:sort(self, stable:B, dim, descending) -> values, indices; script:sort(self, dim, descending) -> "
        "values, indices",
        sorted);
    add("argsort", "argsort(self, dim=-1, descending=False, stable=None) -> i64", sorted);
    add("topk",
        "topk(self, k, dim=-1, largest>descending=True, sorted=True) -> values, indices;"
        "onnx10:TopK(self, k / axis>dim=-1, largest>descending=1, sorted=1) -> values, indices;"
        "onnx1:TopK(self / k, axis>dim=-1, !descending=1) -> values, indices",
        sorted);
}

} // namespace fuselens::ops
