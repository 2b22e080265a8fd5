#pragma once

#include "core/ir/node.h"

#include <span>
#include <string>
#include <string_view>

/// How the forms of torch.fx spell one function.
namespace fuselens::formats::fx {

inline constexpr std::string_view edgePrefix = "executorch.exir.dialects.edge._ops.";

/// Whether the node is an operator of ExecuTorch's edge dialect.
bool isEdgeCall(const Node& node);
/// How that dialect, which has no `to`, spells a cast.
Symbol edgeCast();

struct Operator {
    std::string_view token; ///< "//"
    std::string_view name;  ///< "floordiv", as it follows "operator."
};

/// A token comes before any that begins it.
std::span<const Operator> infixOperators();
std::span<const Operator> prefixOperators();

/// From the callee of a Python statement: "math_sqrt" is "math.sqrt", and "len" is "builtins.len".
std::string functionOfCallee(std::string_view callee);
/// From the target column of print_tabular(), which may leave no more than the node's name to go by.
std::string functionOfRepr(std::string_view repr, std::string_view nodeName);

/// Rewrites einsum(a, [0, 1], b, [1, 2], [0, 2]) with the equation that torch makes of it. Leaves any other node alone.
void spellOutEinsum(Node& node);

} // namespace fuselens::formats::fx
