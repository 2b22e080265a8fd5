#pragma once

#include "core/lint/finding.h"

#include <memory>
#include <vector>

namespace fuselens::analysis {
class Types;
}

/// The rules that look at one node at a time.
///
/// After a Step the Linter asks again at each node that was edited or inferred again, whose results gained or lost a
/// use, whose body changed, or that follows an edited node. In the 2017 dialect, it also asks at every user of an
/// edited node. A rule must depend on nothing further away.
namespace fuselens::lint {

class DtypeTable;

struct Options {
    /// Applies to every node. Without one, the built-in table applies to nodes of the edge dialect.
    std::shared_ptr<const DtypeTable> dtypeTable{};

    bool operator==(const Options&) const = default;
};

struct Subject {
    const Graph& graph;
    const analysis::Types& types;
    const Options& options;
};

/// group-signature
void checkSignature(const Subject& subject, NodeId id, std::vector<Finding>& found);
/// compiler-error
void checkDiagnostic(const Subject& subject, NodeId id, std::vector<Finding>& found);
/// dead-node
void checkLiveness(const Subject& subject, NodeId id, std::vector<Finding>& found);
/// The invariants of the 2017 JIT. Asked only in that dialect.
void checkJit2017(const Subject& subject, NodeId id, std::vector<Finding>& found);
/// What type inference found. Not asked at a node that has a structural error.
void checkTypes(const Subject& subject, NodeId id, std::vector<Finding>& found);
/// dtype-constraint. Asked at every node.
void checkDtypeTable(const Subject& subject, NodeId id, std::vector<Finding>& found);

} // namespace fuselens::lint
