// The _foreach_ operators of optimizers, which do one thing to each tensor of a list.
#include "core/ops/operators/delegation.h"
#include "core/ops/operators/rules.h"

namespace fuselens::ops {

namespace {

constexpr std::string_view stem = "_foreach_";

/// What an argument is for the tensor at `index`. A list has an item for each, and so does a vector of "value".
Datum itemFor(const Args& args, std::size_t argument, std::size_t index, std::size_t count)
{
    const Datum& datum = args.all()[argument];
    if (datum.isSequence()) {
        requireEqual(std::ssize(datum.items()), static_cast<std::int64_t>(count), "the lists' lengths");
        return datum.items()[index];
    }
    if (datum.isUnknown() || datum.kind() == Datum::Kind::OpenList)
        throw Undecided{};
    if (datum.isTensor() && args.call().argumentName(argument) == "value")
        return select(datum.tensor(), 0, static_cast<std::int64_t>(index));
    return datum;
}

Array writtenInto(const Array& target, const Array& result)
{
    if (isFloat(result.dtype()) && floating(target.dtype()) != target.dtype())
        dtypeFault(fmt::format("its {} result cannot be written in place into {}", infoOf(result.dtype()).name,
                               infoOf(target.dtype()).name));
    if (!context().evaluating()) {
        if (target.isRanked())
            expand(result, target.dims());
        return target.withoutCells();
    }
    assign(target, result);
    return target;
}

Datum eachWith(const Args& args, const Signature& single)
{
    const std::size_t count = args[args["input"].isNumber() ? "other" : "input"].items().size();
    Arrays results;
    for (std::size_t index = 0; index < count; ++index) {
        Data arguments;
        for (std::size_t argument = 0; argument < args.all().size(); ++argument)
            arguments.push_back(itemFor(args, argument, index, count));
        const Args item(args.call(), std::move(arguments), args.machine());
        Array result;
        if (single.cells == nullptr)
            result = single.rule(item).array();
        else if (!item.given("other"))
            result = mapCells(*single.cells, item.input());
        else if (!item.given("alpha") || item["alpha"] == Dim(1))
            result = mapCells(*single.cells, item.input(), item.tensor("other"));
        else
            result = mapCells(*single.cells, item.input(), item.tensor("other") * item.tensor("alpha"));
        results.push_back(args.call().has(InPlace) ? writtenInto(item.input(), result) : result);
    }
    return Datum::listOf(results);
}

/// The operator for one tensor is the one that "single" names, or else the one of the same name.
Datum each(const Args& args)
{
    const std::string_view own = std::string_view(args.call().signature()->name).substr(stem.size());
    return eachWith(args, torchSignature(args.given("single") ? args.text("single") : own));
}

} // namespace

void enterForeach(Table& table)
{
    const auto add = [&](std::string_view name, std::initializer_list<std::string_view> parameterLists,
                         Family family = Family::Elementwise) {
        for (const std::string_view parameters : parameterLists) {
            table.add(fmt::format("foreach_{}", name), family, Plain,
                      fmt::format("{}{}(self{}) -> ?", stem, name, parameters), each);
        }
    };
    for (const char* name :
         {"abs",   "acos",    "asin", "atan",   "ceil", "cos",   "cosh",  "erf",  "erfc", "exp",
          "expm1", "floor",   "frac", "lgamma", "log",  "log10", "log1p", "log2", "neg",  "reciprocal",
          "rsqrt", "sigmoid", "sign", "sin",    "sinh", "sqrt",  "tan",   "tanh", "trunc"})
        add(name, {""});
    add("round", {", !decimals=0"});
    add("zero", {", !single='zeros_like'"});
    add("copy", {", src, non_blocking=False"});
    for (const char* name : {"add", "sub"})
        add(name, {", other, alpha=1", ", scalar>other", ", scalars>other"});
    for (const char* name : {"mul", "div", "maximum", "minimum"})
        add(name, {", other", ", scalar>other", ", scalars>other"});
    add("clamp_min", {", other, !single='maximum'", ", scalar>other, !single='maximum'"});
    add("clamp_max", {", other, !single='minimum'", ", scalar>other, !single='minimum'"});
    add("pow", {", exponent>other"});
    for (const char* name : {"addcmul", "addcdiv"})
        add(name, {", tensor1, tensor2, value=1", ", tensor1, tensor2, scalars>value"});
    add("lerp", {", tensors1>end, weight", ", tensors1>end, weights>weight"});
    add("norm", {", ord=2, dtype=None, !single='linalg_vector_norm'"}, Family::Reduction);
    table.add("foreach_max", Family::Reduction, Plain, "_foreach_max(self) -> ?", [](const Args& args) {
        Arrays greatest = args.tensors("input");
        for (Array& array : greatest)
            array = amax(array, axesFrom(array), false);
        return Datum::listOf(greatest);
    });
}

} // namespace fuselens::ops
