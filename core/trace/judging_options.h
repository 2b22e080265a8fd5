#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace fuselens::trace {

/// How much a lossy pass may lose. All that is given must hold.
struct Tolerance {
    std::optional<double> relative{}, absolute{}; ///< As in numpy.allclose; one that is missing counts as 0.
    std::optional<double> leastSqnr{};            ///< In dB.

    bool isGiven() const { return relative || absolute || leastSqnr; }
    bool operator==(const Tolerance&) const = default;
};

enum class Effort : std::uint8_t { Quick, Normal, Thorough };

/// How a pipeline's Steps are judged. The seed and the limit on memory are among its inputs.
struct JudgingOptions {
    Effort effort = Effort::Normal;
    bool strict = false;    ///< A caveat is a finding.
    bool keepGoing = false; ///< Bisection lists every bad step.
    Tolerance tolerance{};
    std::map<std::string, Tolerance> toleranceByStage{}; ///< By Stage::id, in place of `tolerance`.
    /// Findings to go on past: a Stage::id, with a Comparison::likeness or the rule of a lint error.
    std::set<std::pair<std::string, std::string>> accepted{};

    const Tolerance& toleranceOf(const std::string& stage) const
    {
        const auto own = toleranceByStage.find(stage);
        return own != toleranceByStage.end() ? own->second : tolerance;
    }
    bool operator==(const JudgingOptions&) const = default;
};

} // namespace fuselens::trace
