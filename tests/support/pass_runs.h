#pragma once

#include "core/passes/pass.h"

#include <string>
#include <vector>

namespace fuselens::testing {

/// What some passes did to a graph, with every Step linted and evaluated.
struct PassRun {
    Graph graph{GraphInfo{}};
    std::vector<Step> steps;
    std::vector<Remark> remarks;
    std::vector<passes::ForcedRemark> forcings; ///< One for each Remark.

    /// The operators that each Step consumed: "a b; c d".
    std::string consumed;
    /// Each Remark's guard, nodes and blame: "single-use a b !c; ...".
    std::string remarked;
    /// The first lint error or change of values that a Step brought. Empty if there was none.
    std::string damage;
    /// Why the values of some Step could not be compared. Empty if all were.
    std::string unchecked;
};

PassRun runPasses(const Graph& graph, std::string_view list, const passes::Options& options = {});

} // namespace fuselens::testing
