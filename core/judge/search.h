#pragma once

#include "core/judge/closeness.h"
#include "core/judge/trials.h"

/// Looking for inputs on which the two graphs of an Excerpt differ, within an ops::Context that evaluates.
namespace fuselens::judge {

/// A difference, and all that it takes to make its inputs again.
struct Sighting {
    Trial trial;
    ops::SymbolValues sizes{};
    Restraint restraint = Restraint::None;
    std::optional<std::int64_t> combination{}; ///< In place of the trial's values.
    std::optional<Mismatch> mismatch{};        ///< Nothing if the later graph raises.
    std::string caveat{};                      ///< Its kind; empty for a fault.
    /// Whether inputs of size 1 show it plainly, so that whatever hides it must undo it rather than drown it.
    bool isGross = false;

    ops::Data values(const TrialMaker& maker) const;
};

struct Outcome {
    std::string refusal{}; ///< Why nothing could be tried.
    /// A call of the earlier graph that the interpreter has no kernel for.
    NodeId lackingKernel{};
    std::optional<Sighting> sighting{}; ///< The first fault, or else the first caveat.
    std::set<std::size_t> differing{};  ///< The probes at which it shows.
    /// The probes that have other strides, storage or signs of zero, which only some readers can see.
    std::set<std::size_t> unsettled{};

    std::vector<std::string_view> labels{}; ///< Of the trials that counted.
    std::size_t trials = 0;
    bool ranAll = true, isExhaustive = false;
    std::pair<double, double> largest{}; ///< See largestDifference. Of the first trial.

    bool isChecked() const { return refusal.empty(); }
    bool isFault() const { return sighting && sighting->caveat.empty(); }
    bool isSame() const { return isChecked() && !sighting; }
};

/// Runs up to `mostTrials`, beginning with `hint`. A trial counts only if the earlier graph accepts its inputs. With
/// `rounds`, it goes through them all that many times.
Outcome search(const Excerpt& excerpt, const eval::Inputs& inputs, std::size_t mostTrials, std::uint64_t rounds = 1,
               const Trial* hint = nullptr);

/// What both graphs give on the given inputs, or else on ordinary ones. Throws Unevaluable if the earlier refuses them.
std::array<Run, 2> ordinaryRuns(const Excerpt& excerpt, const eval::Inputs& inputs);

} // namespace fuselens::judge
