// compiler-error: what the graph's own compiler said of a node, or would say.

#include "core/formats/formats.h"
#include "core/lint/rules.h"

namespace fuselens::lint {

void checkDiagnostic(const Subject& subject, NodeId id, std::vector<Finding>& found)
{
    if (const Attribute* said = findArgument(subject.graph.node(id).declared, formats::diagnosticKey))
        found.push_back({.rule = "compiler-error", .node = id, .message = std::string(said->asText().value_or(""))});
}

} // namespace fuselens::lint
