// Assertions, which make a graph refuse its inputs.
#include "core/ops/operators/assertions.h"

#include "core/ops/operators/rules.h"

namespace fuselens::ops {

namespace {

/// Inference leaves alone what lies in a branch, which may never run.
bool runs(const Args& args)
{
    return context().evaluating() || !args.call().graph().parent(args.call().id());
}

Datum requireCondition(const Args& args)
{
    const Datum& condition = args["condition"];
    const bool isKnown =
        context().evaluating() || (condition.kind() == Datum::Kind::Bool && condition.size().isNumber());
    if (runs(args) && isKnown && !condition.truth())
        shapeFault(context().evaluating() ? "the graph's own assertion fails on these inputs"
                                          : "the graph's own assertion always fails");
    return Datum::none();
}

Datum requireRange(const Args& args)
{
    const Dim size = args["size"].isNumber() ? args.size("size") : Dim();
    const auto exceeds = [](Dim a, Dim b) { return a.isNumber() && b.isNumber() && a.code() > b.code(); };
    const Dim lowest = args.optionalSize("min").value_or(args.flag("is_size") ? Dim(0) : Dim());
    if (runs(args) && (exceeds(lowest, size) || exceeds(size, args.optionalSize("max").value_or(Dim()))))
        shapeFault(fmt::format("the graph's own assertion fails, since {} is out of its range", size.code()));
    return Datum::none();
}

Datum requireMetadata(const Args& args)
{
    if (!runs(args) || !args["input"].isTensor())
        return Datum::none();
    const Array input = args.input();
    const DType wanted = args.dtype("dtype", DType::Unknown);
    // Where the dump declares the wanted dtype, autocast may have made it, and stale-annotation speaks up otherwise.
    const ValueId operand = args.call().operand("input");
    const bool isDeclared =
        !context().evaluating() && operand && args.call().graph().value(operand).type.dtype == wanted;
    if (wanted != DType::Unknown && input.dtype() != DType::Unknown && input.dtype() != wanted && !isDeclared)
        dtypeFault(fmt::format("the graph asserts that this tensor is {}", infoOf(wanted).name));
    if (args["size"].isSequence() && input.isRanked()
        && !std::ranges::equal(args.sizes("size"), input.dims(), [](Dim a, Dim b) { return !differ(a, b); }))
        shapeFault(fmt::format("the graph asserts that this tensor has the shape {}", toString(args.sizes("size"))));
    return Datum::none();
}

} // namespace

void enterAssertions(Table& table)
{
    table
        .add("assert", Family::Structure, Effect | Bookkeeping,
             "_assert|_assert_scalar|_assert_async|_check(self>condition, assert_msg=None)", requireCondition)
        .also("_assert_tensor_metadata(a>input, size=None, stride=None, dtype=None, device=None, layout=None)",
              requireMetadata)
        .also("sym_constrain_range(size, min=None, max=None);"
              "sym_constrain_range_for_size|_check_is_size(size, min=None, max=None, !is_size=True)",
              requireRange)
        .also("warn(message, stacklevel=2, warn_id=None); prim:Print(**items)",
              [](const Args&) { return Datum::none(); });
    table.add("raise", Family::Structure, Effect | Bookkeeping, "prim:RaiseException(message, class=None)",
              [](const Args&) {
                  if (context().evaluating())
                      shapeFault("the graph's own assertion fails on these inputs");
                  return Datum::none();
              });
}

} // namespace fuselens::ops
