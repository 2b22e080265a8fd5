#pragma once

// What every file of operators needs.
#include "core/ops/args.h"
#include "core/ops/array/cellwise.h"
#include "core/ops/array/layout.h"
#include "core/ops/array/reduce.h"
#include "core/ops/array/selection.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace fuselens::ops {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr int anyRank = std::numeric_limits<int>::max();
/// Python lists and split results are refused past this length.
inline constexpr std::size_t longestList = 1U << 18U;

/// The rules of operators that are entered with a CellRule, over "input", or over "input" and "other".
Datum unaryRule(const Args& args);
Datum binaryRule(const Args& args);
/// Gives back "input".
Datum identityRule(const Args& args);

/// Gives an elementwise operator of PyTorch's another spelling, with the same rule.
void enterLikeTorch(Table& table, std::string_view name, std::string_view signature);

/// Whether only the type of a result is wanted, so that a rule may skip the steps of its kernel.
inline bool lacksNumbers(const Array& input)
{
    return !context().evaluating() && !input.hasNumbers();
}

/// One value in the shape of `model`, whose rank need not be known.
Array filledLike(const Array& model, const Array& value, DType dtype);

} // namespace fuselens::ops
