#pragma once

#include "core/base/progress.h"
#include "core/lint/rules.h"
#include "core/rewrite/step.h"

#include <memory>
#include <vector>

namespace fuselens::lint {

/// Keeps the findings on a graph up to date as it is rewritten. The graph and its types must outlive it.
class Linter {
public:
    Linter(const Graph& graph, const analysis::Types& types, Options options = {}, const Progress& progress = {});
    /// Takes up from the findings that another Linter had on this graph, under the same options.
    Linter(const Graph& graph, const analysis::Types& types, Options options, Findings known);
    ~Linter();

    const Findings& findings() const;

    /// Catches up with Edits that were just made, at a cost that follows their size. The types must be up to date, and
    /// `retyped` is what Types::update returned.
    std::vector<Findings::Change> update(const std::vector<Edit>& edits, const std::vector<NodeId>& retyped);

private:
    class State;
    std::unique_ptr<State> state_;
};

/// Every finding on a graph: errors first, then in program order.
std::vector<Finding> lintGraph(const Graph& graph, const Options& options = {}, const Progress& progress = {});

} // namespace fuselens::lint
