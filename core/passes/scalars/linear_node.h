#pragma once

#include "core/passes/context.h"

namespace fuselens::passes {

/// A call that is linear in each operand or in its reciprocal, so that a factor can pass through it.
struct LinearNode {
    struct Operand {
        ValueId value;
        NodeId reader; ///< The call, or the list that brings it its operands.
        int power;     ///< The numerator slots that it fills, less the denominator slots.
        int slots;
        bool inDenominator;
    };
    /// Of a product with a literal number, or a division by one. Such a node has one Operand.
    struct Scalar {
        double number;
        bool divides;
    };

    static constexpr std::string_view roundingDivision = "rounding-division";
    static constexpr std::string_view integer = "integer";
    static constexpr std::string_view notFinite = "not-finite";
    static constexpr std::string_view narrowRange = "narrow-range";

    NodeId node;
    std::vector<Operand> operands{}; ///< Distinct, and without literal numbers.
    std::optional<Scalar> scalar{};
    bool isView = false;
    bool keepsIntegers = false;         ///< Whether it multiplies by a number that is written as an integer.
    std::optional<Refusal> barrier{};   ///< Why no factor may pass after all.
    std::optional<Refusal> overruled{}; ///< The same, where the user has switched the guard off.
};

std::optional<LinearNode> linearNodeAt(Context& context, NodeId node);

} // namespace fuselens::passes
