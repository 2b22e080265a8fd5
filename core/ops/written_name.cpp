#include "core/ops/written_name.h"

#include "core/ops/call.h"
#include "core/ops/spelling.h"

namespace fuselens::ops {

std::string writtenName(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    if (node.kind != NodeKind::Call || node.callsBody())
        return operatorName(graph, id);
    if (node.form == Form::Module)
        return node.module ? node.module->className.str() : operatorName(graph, id);
    const std::string& name = resolveSpelling(node.op, node.form, graph.dialect()).shortName;
    const std::size_t domain = name.rfind("::");
    return domain == std::string::npos || domain + 2 == name.size() ? name : name.substr(domain + 2);
}

} // namespace fuselens::ops
