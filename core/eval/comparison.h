#pragma once

#include "core/ir/attribute.h"
#include "core/ir/ids.h"

#include <cstdint>
#include <string>
#include <vector>

namespace fuselens::judge {
struct Witness;
}

namespace fuselens::eval {

/// Whether two computations gave the same numbers.
struct Comparison {
    enum class Verdict : std::uint8_t { NotChecked, Same, Different };

    Verdict verdict = Verdict::NotChecked;
    /// The largest absolute difference, even within tolerance. Infinite where shapes, dtypes or NaNs disagree.
    double maxDifference = 0;
    /// The same, as a share of the largest magnitude in the expected tensor.
    double relativeDifference = 0;

    // Where they first differ.
    std::string node{};               ///< By its qualified name in the later graph.
    std::vector<std::int64_t> cell{}; ///< An index for each dimension.
    double expected = 0, actual = 0;

    /// Not checked: why. Different: where and by how much. Same: any caveat or assumption.
    std::string reason{};

    // The judge fills in the rest.

    /// With Same: what kind of edge shows a difference after all, such as "nan" or "strides". Empty if none does.
    std::string caveat{};
    std::string tried{}; ///< "12 trials on the rewrite alone: ordinary values, NaN and infinities, ..."
    /// The same for like rewrites: "hardtanh → relu".
    std::string likeness{};
    NodeId at{};                                     ///< `node`, by its id.
    std::shared_ptr<const judge::Witness> witness{}; ///< Of a difference or a caveat.
    std::optional<double> sqnr{};                    ///< In dB, where the difference is a loss of precision.
    bool accepted = false;                           ///< The user has accepted this difference or caveat.

    bool same() const { return verdict == Verdict::Same; }
    bool different() const { return verdict == Verdict::Different; }
    bool checked() const { return verdict != Verdict::NotChecked; }

    static Comparison notChecked(std::string why) { return {.reason = std::move(why)}; }
};

/// "same", "different", "not checked"
std::string_view nameOf(Comparison::Verdict verdict);

/// One line for users: "same values (within 2.4e-07)", "values differ by up to 0.017, first at conv[0,1,2]: ...".
std::string toString(const Comparison& comparison);

/// Compares tensors, numbers, or sequences of them. Integers must be equal, and floats within a tolerance that follows
/// their dtype. `node` is left empty.
Comparison compare(const Attribute& expected, const Attribute& actual);

/// Folds `next` into `total`: the first difference wins, then the first reason for not checking. Start from Same.
void accumulate(Comparison& total, const Comparison& next);

} // namespace fuselens::eval
