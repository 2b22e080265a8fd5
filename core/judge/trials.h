#pragma once

#include "core/judge/excerpt.h"
#include "core/ops/array/symbols.h"

/// The inputs on which two graphs are tried. Everything here needs an ops::Context that evaluates.
namespace fuselens::judge {

struct Trial {
    enum class Floats : std::uint8_t {
        Given,
        Usual,
        Signed,
        Large,
        Small,
        Negative,
        Positive,
        LargePositive,
        Mixed,
        NearConstants,
        LargeWeights,
        Ties,
        ZeroRows,
        Nan,
        Infinite,
        Hundreds,
        Huge
    };
    enum class Integers : std::uint8_t { Given, Wide, Few, NearConstants, Huge, NegativeIndices };
    enum class Masks : std::uint8_t { Random, AllTrue, AllFalse, Rows, Holes };
    enum class Sizes : std::uint8_t { Given, First, Second, PastConstants, One, Zero };

    std::string_view label; ///< "ordinary inputs of size 10"
    Floats floats = Floats::Signed;
    Integers integers = Integers::Wide;
    Masks masks = Masks::Random;
    Sizes sizes = Sizes::First;
    std::string_view edge{}; ///< The kind of caveat that a difference is. Empty for an ordinary trial.
    std::uint64_t round = 0; ///< Varies the seed.
};

/// How far integers are held back, for a graph that refuses wide ones because they become indices or sizes.
enum class Restraint : std::uint8_t { None, Small, ZeroOrOne, Ones };

/// Makes the values of an Excerpt's inputs.
class TrialMaker {
public:
    TrialMaker(const Excerpt& excerpt, std::uint64_t seed);

    /// Those that can matter to this excerpt, the ordinary ones first. The first takes the given inputs, if there are
    /// any.
    std::vector<Trial> trials() const;
    const std::vector<std::string>& symbols() const { return symbols_; }
    const std::vector<std::int64_t>& sizeConstants() const { return sizeConstants_; }
    bool hasFreeIntegers() const { return hasIntegers_; }

    /// Where to start looking for sizes that the graph accepts, and those that the trial is about and must keep.
    std::pair<ops::SymbolValues, std::set<std::string>> sizesFor(const Trial& trial) const;
    ops::Data valuesFor(const Trial& trial, const ops::SymbolValues& sizes, Restraint restraint) const;

    /// How many combinations of one element of each input there are, if they are few enough to try all.
    std::optional<std::int64_t> combinations() const;
    /// Each input as a vector that runs through all the combinations; or in its own shape, filled from just one.
    ops::Data everyCombination() const;
    ops::Data oneCombination(std::int64_t index, const ops::SymbolValues& sizes) const;

private:
    ops::Datum valueFor(std::size_t index, const Type& type, const Trial& trial, const ops::SymbolValues& sizes,
                        Restraint restraint, eval::Generator& random) const;
    double floatFor(const Excerpt::Input& input, DType dtype, Trial::Floats law, std::int64_t row,
                    eval::Generator& random) const;
    std::int64_t integerFor(std::size_t index, DType dtype, const Trial& trial, Restraint restraint, std::int64_t row,
                            eval::Generator& random) const;
    std::pair<std::int64_t, std::int64_t> domainOf(std::size_t index) const;

    const Excerpt& excerpt_;
    std::uint64_t seed_;
    std::vector<std::string> symbols_;
    std::vector<std::int64_t> sizeConstants_;
    std::vector<double> constants_; ///< The numbers that elementwise calls take.
    std::vector<std::optional<std::pair<std::int64_t, std::int64_t>>> givenRanges_; ///< Of each input's given integers.
    bool hasGiven_ = false, hasFloats_ = false, hasWeights_ = false, hasActivations_ = false, hasIntegers_ = false,
         hasIndices_ = false, hasMasks_ = false;
};

} // namespace fuselens::judge
