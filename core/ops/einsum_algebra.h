#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

/// Einsum equations as strings of labels, and the order in which to contract them.
namespace fuselens::ops {

/// One character per dimension. An ellipsis that is not yet expanded is the one character '.'.
struct Equation {
    std::vector<std::string> operands;
    std::string result;

    bool hasEllipsis() const;
    /// False if expanding an ellipsis needed more labels than there are letters.
    bool isPrintable() const;
    /// The letters that it does not use, lower case first.
    std::string freeLetters() const;

    bool operator==(const Equation&) const = default;
};

/// Ignores blanks and spells out an implicit result. Throws an Error that says what is wrong with the text.
Equation parseEquation(std::string_view text);
/// "ij,jk->ik"
std::string toString(const Equation& equation);

/// Gives the dimensions under each ellipsis labels of their own, aligned from the right. Throws Error if `ranks`, one
/// for each operand, do not fit the equation, whether or not it has an ellipsis.
Equation expandEllipsis(Equation equation, const std::vector<std::size_t>& ranks);

/// The extent of each label, indexed by its character.
using LabelExtents = std::array<double, 128>;

/// One product of two tensors. The equation's operands are numbered from 0, and each result takes the next number.
struct Contraction {
    std::size_t left = 0;
    std::size_t right = 0;
    std::string result; ///< The labels that are still needed. In the last Contraction, the equation's result.
};

struct ContractionOrder {
    std::vector<Contraction> pairs; ///< Empty for a single operand.
    double multiplyAdds = 0;
};

/// The most operands for which contractionOrder() is optimal. It is greedy beyond.
inline constexpr std::size_t optimalOrderLimit = 10;

/// These two need an equation without an ellipsis.
ContractionOrder contractionOrder(const Equation& equation, const LabelExtents& extents);
ContractionOrder leftToRightOrder(const Equation& equation, const LabelExtents& extents);

} // namespace fuselens::ops
