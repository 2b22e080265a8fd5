#pragma once

#include "app/command.h"
#include "app/reports.h"
#include "core/diagnosis/bisect.h"

/// What bisect, reduce and report share.
namespace fuselens::app {

struct Investigation {
    trace::Request request;
    std::string lineage; ///< The title of the one that was searched; empty if there is only one.
    std::shared_ptr<const trace::Trace> trace;
    trace::Bisection bisection;
};

/// Opens the operands and bisects them. Without --graph it goes through all their lineages: the last result is that of
/// the first with a bad step, or else of the default one. A lone graph gets the default passes.
std::vector<Investigation> investigate(const Invocation& call);

/// Does what --witness says. `finding` is null if there is none.
void saveWitnessIfAsked(const Invocation& call, const eval::Comparison* finding);

/// {first_bad, later_bad, caveats, unchecked, checked}
Json verdictJson(const std::vector<Investigation>& investigations);
void printVerdict(const std::vector<Investigation>& investigations);
/// Also says on standard error why something went unchecked.
Exit exitOf(const std::vector<Investigation>& investigations);

} // namespace fuselens::app
