#include "ui/editing/graph_edits.h"

#include "core/base/wording.h"
#include "core/ir/names.h"
#include "ui/widgets/passage.h"

namespace fuselens::ui {

void editNodes(Document& document, const QString& description, const std::vector<NodeId>& nodes,
               trace::EditCommand command)
{
    const Graph& graph = document.graph();
    if (!std::ranges::all_of(nodes, [&](NodeId node) { return graph.contains(node); })) {
        emit document.failed(Document::tr("This Step removes that node. Go back one Step to edit it."));
        return;
    }
    command.nodes = trace::namesOf(graph, nodes);
    const std::string subject = nodes.size() == 1 ? nameOf(graph, nodes.front()) : counted(nodes.size(), "node");
    document.edit(QString(description).replace("%1", oneLine(subject)), trace::actionFor(std::move(command)));
}

std::vector<NodeId> editableSelection(const Document& document)
{
    std::vector<NodeId> nodes = document.selection();
    std::erase_if(nodes, [&](NodeId node) { return !document.graph().contains(node); });
    return nodes;
}

} // namespace fuselens::ui
