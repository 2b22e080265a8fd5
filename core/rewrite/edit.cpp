#include "core/rewrite/edit.h"

namespace fuselens {

void Edit::apply(Graph& graph, bool forward) const
{
    const auto version = [&](const auto& change) { return forward ? change.after : change.before; };
    if (const OfNode* node = ofNode())
        graph.put(node->id, version(*node), forward ? node->to : node->from);
    else if (const OfValue* value = ofValue())
        graph.put(value->id, version(*value));
    else if (const auto* block = std::get_if<OfBlock>(&change_))
        graph.put(block->id, version(*block));
    else
        graph.info_ = version(std::get<OfInfo>(change_));
}

} // namespace fuselens
