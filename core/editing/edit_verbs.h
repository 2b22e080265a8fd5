#pragma once

#include "core/editing/edits.h"
#include "core/rewrite/rewriter.h"

/// What each EditCommand::Verb does. Each makes its Edits and returns the Step to commit, or throws an Error that says
/// why not.
namespace fuselens::trace {

struct EditSite {
    Rewriter& rewriter;
    const Graph& graph;
    const EditCommand& command;
    const std::vector<NodeId>& nodes; ///< Those that the command names.
};

// edit_nodes.cpp: what a node is.
Step addNode(const EditSite& site);
Step renameNode(const EditSite& site);
Step renameResult(const EditSite& site);
Step setOperator(const EditSite& site);
Step setArguments(const EditSite& site);
Step setType(const EditSite& site);
Step setModule(const EditSite& site);
Step pasteNodes(const EditSite& site);

// edit_wiring.cpp: how nodes are joined.
Step connectNodes(const EditSite& site);
Step deleteNodes(const EditSite& site);
Step bypassNodes(const EditSite& site);
Step markOutputs(const EditSite& site);
Step unmarkOutputs(const EditSite& site);
Step reorderNode(const EditSite& site);
Step fuseNodes(const EditSite& site);
Step unfuseNodes(const EditSite& site);

/// Moves whatever `node` depends on and comes after it to just before it. Where that would take `node` itself, as in a
/// cycle, moves nothing and returns false.
bool pullOperandsAhead(Rewriter& rewriter, NodeId node);

} // namespace fuselens::trace
