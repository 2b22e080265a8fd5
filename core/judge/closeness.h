#pragma once

#include "core/judge/runs.h"
#include "core/trace/judging_options.h"

namespace fuselens::judge {

/// How one Reading of the later graph is not that of the earlier.
struct Mismatch {
    enum class Kind : std::uint8_t {
        Type,
        Values,
        NotFinite, ///< A number became NaN or an infinity.
        Loss,      ///< Values, by as much as the later graph's narrower floats or quantisers explain.
        // The rest are caveats, whatever the trial.
        Defined,   ///< NaN or an infinity became something else.
        Rounding,  ///< The later graph only leaves out roundings.
        Precision, ///< It is less accurate, in floats of the same width.
        // These matter only where something can see them.
        Strides,
        Aliasing,
        SignOfZero,
    };

    Kind kind = Kind::Values;
    std::size_t reading = 0;
    std::vector<std::size_t> elements{}; ///< The few that differ most.
    std::size_t count = 0;               ///< Of all that differ.

    bool isFault() const { return kind <= Kind::Loss; }
    bool isInValues() const { return kind <= Kind::Precision; }
};

/// The later graph is the same where its error against an f64 run of the earlier is, element by element, within a
/// small multiple of the earlier graph's own error and of what reordering its sums could cause. Those further runs are
/// made only if the two differ by more than a few roundings. Gives at most one Mismatch for a reading, the worst first.
std::vector<Mismatch> compareRuns(Runner& runner, const ops::Data& values, const Run& old, const Run& now);

/// The largest absolute difference between finite elements, and the same as a share of its tensor's largest magnitude.
std::pair<double, double> largestDifference(const Run& old, const Run& now);

/// In dB, of the reading that has the least.
double sqnrOf(const Run& old, const Run& now);

/// Empty if the loss is within the tolerance; otherwise by how much it is not.
std::string excessOver(const trace::Tolerance& tolerance, const Run& old, const Run& now);

} // namespace fuselens::judge
