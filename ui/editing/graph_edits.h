#pragma once

#include "core/editing/edits.h"
#include "ui/document/document.h"

namespace fuselens::ui {

/// Has the Document perform a command on these nodes of its graph, or report that the Step has consumed them.
/// `description` is for the pipeline and the Undo command, with %1 for the nodes.
void editNodes(Document& document, const QString& description, const std::vector<NodeId>& nodes,
               trace::EditCommand command);

/// The selected nodes that are still there after the Step, which is the graph that edits change.
std::vector<NodeId> editableSelection(const Document& document);

} // namespace fuselens::ui
