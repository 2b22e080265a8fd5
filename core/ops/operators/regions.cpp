// The operators that mark off a part of a graph: to run under autocast, or on one of ExecuTorch's backends.
#include "core/ops/operators/rules.h"

namespace fuselens::ops {

namespace {

Datum runDelegate(const Args& args)
{
    if (args["function"].kind() != Datum::Kind::Graph) {
        if (context().evaluating())
            unsupported("a delegate whose graph the dump does not show");
        throw Undecided{};
    }
    return Datum::list(flattened(args.machine().run(args["function"].block(), args["operands"].items())));
}

} // namespace

void enterRegions(Table& table)
{
    table.add("delegate", Family::Control, ControlFlow | Container, "executorch_call_delegate(function, **operands)",
              runDelegate);
    const Rule marker = [](const Args&) { return Datum::none(); };
    table.add("enter_autocast", Family::Structure, Effect | Bookkeeping, "_enter_autocast(**settings)", marker);
    table.add("exit_autocast", Family::Structure, Effect | Bookkeeping, "_exit_autocast(**region)", marker);
    table.add("set_grad_enabled", Family::Structure, Effect | Bookkeeping, "_set_grad_enabled(mode)", marker);
}

} // namespace fuselens::ops
