#pragma once

#include "core/analysis/types.h"
#include "core/ops/args.h"

namespace fuselens::eval {

/// How to make up the cells of one tensor.
struct Recipe {
    enum class Law : std::uint8_t {
        Centred,  ///< Spread evenly about zero, with `spread` as the standard deviation.
        Positive, ///< Between 0.5 and 1.5.
        Variance, ///< Positive, or sometimes tiny where a check wants an epsilon to matter.
        Integers, ///< From `lowest` to `highest`.
    };

    std::string name; ///< Seeds the cells.
    ops::Array type;  ///< Without cells.
    Law law = Law::Centred;
    double spread = 1;
    std::int64_t lowest = 0, highest = 1;
};

/// For a module's own tensor.
Recipe recipeFor(std::string name, const ops::Array& type, ops::Role role);
/// Looks at how the graph uses `value`: as indices, as a weight, under a square root.
Recipe recipeFor(std::string name, const ops::Array& type, const Graph& graph, const analysis::Types& types,
                 ValueId value);

/// A plausible type for a value whose shape or dtype is not known, judged from its users.
ops::Array assumedType(const Graph& graph, const analysis::Types& types, ValueId value, const ops::Array& known);

/// The same on every platform. With `faint`, data and variances are small enough for an epsilon to show.
ops::Array randomArray(const Recipe& recipe, std::uint64_t seed, bool faint);

} // namespace fuselens::eval
