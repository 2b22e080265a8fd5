#pragma once

#include "core/ops/einsum_algebra.h"
#include "core/passes/context.h"

namespace fuselens::passes {

/// An einsum node, however its dialect passes the equation and the operands.
struct EinsumCall {
    NodeId node;
    ops::Equation equation;
    std::vector<ValueId> operands;
};

/// Nothing for any other node, or for one that lint would object to.
std::optional<EinsumCall> einsumAt(Context& context, NodeId node);

/// Returns the first operand whose rank is needed but unknown, and then leaves the equation alone.
ValueId expandEllipsis(const Context& context, EinsumCall& call);

/// The extents of an equation's labels, as far as the types of the operands give them.
struct Extents {
    ops::LabelExtents ofLabel{};
    ValueId unknown{};    ///< An operand whose rank is unknown, which makes the rest meaningless.
    bool assumed = false; ///< Whether a symbolic or unknown extent was taken to be `assumedExtent`.

    static constexpr int assumedExtent = 64;
};
Extents extentsOf(const Context& context, const EinsumCall& call);

/// "1,296 multiply-adds"
std::string multiplyAdds(double count);

/// Erases the call, and the list that it alone read. Returns where it was.
Position consumeEinsum(Context& context, NodeId node, Step& step);
/// Inserts an einsum with the name, results, scope and source of `model`, and returns it.
NodeId insertEinsum(Context& context, const Node& model, const ops::Equation& equation,
                    const std::vector<ValueId>& operands, Position position, Step& step);

} // namespace fuselens::passes
