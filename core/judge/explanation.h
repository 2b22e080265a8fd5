#pragma once

#include "core/eval/comparison.h"
#include "core/judge/search.h"

/// Turns a Sighting into words, numbers and a Witness, within an ops::Context that evaluates.
namespace fuselens::judge {

/// Where a rewrite's difference reaches the rest of the graph, by the ids of the Change.
struct Focus {
    std::array<ValueId, 2> values{};
    ValueId operand{}; ///< The one value from which each element follows, if there is one.
};

Focus focusOf(const Excerpt& excerpt, const Outcome& outcome);

/// Runs the sighting's inputs again. It tells of the values in `focus` if they differ there, and otherwise of the
/// reading that the sighting is about; `showsFocus` says which.
eval::Comparison explain(const Change& change, const Excerpt& excerpt, const Sighting& sighting, const Focus& focus,
                         bool* showsFocus = nullptr);

/// "hardtanh → relu": the operators of the calls that only one of the graphs has, or that changed.
std::string likenessOf(const Change& change, const std::vector<NodeId>& touched);

} // namespace fuselens::judge
