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

    /// What the graph uses it for, which limits the values that a search may try.
    enum class Purpose : std::uint8_t {
        Data,
        Index,       ///< From `lowest` to `highest`, unless negative ones are meant.
        Mask,        ///< 0 or 1.
        Bounded,     ///< From `lowest` to `highest`: a declared width, a shift or an exponent.
        Probability, ///< From 0 to 1.
    };
    Purpose purpose = Purpose::Data;
};

/// SplitMix64, whose output is fixed by its seed alone, unlike that of the standard distributions.
class Generator {
public:
    Generator(std::uint64_t seed, std::string_view name) : state_(seed)
    {
        for (const char letter : name)
            state_ = mixHash(state_, static_cast<unsigned char>(letter));
    }

    /// In [0, 1).
    double next()
    {
        std::uint64_t bits = state_ += 0x9E3779B97F4A7C15U;
        bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
        bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
        return static_cast<double>(static_cast<std::int64_t>((bits ^ (bits >> 31U)) >> 11U)) * 0x1p-53;
    }

private:
    std::uint64_t state_;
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
