#include "core/rewrite/step.h"

#include <algorithm>

namespace fuselens {

namespace {

template <typename Item> void sortDistinct(std::vector<Item>& items)
{
    std::sort(items.begin(), items.end());
    items.erase(std::unique(items.begin(), items.end()), items.end());
}

void addSide(Footprint& footprint, const Node* node, Position position, const Node* otherSide, bool moved)
{
    if (node == nullptr)
        return;
    if (footprint.blocks.empty() || footprint.blocks.back() != position.block)
        footprint.blocks.push_back(position.block);
    footprint.values.insert(footprint.values.end(), node->results.begin(), node->results.end());
    for (std::size_t slot = 0; slot < node->operands.size(); ++slot) {
        const bool kept = !moved && otherSide != nullptr && slot < otherSide->operands.size()
            && otherSide->operands[slot] == node->operands[slot];
        if (!kept)
            footprint.values.push_back(node->operands[slot]);
    }
}

} // namespace

void Step::redo(Graph& graph) const
{
    for (const Edit& edit : edits)
        edit.redo(graph);
}

void Step::undo(Graph& graph) const
{
    for (auto edit = edits.rbegin(); edit != edits.rend(); ++edit)
        edit->undo(graph);
}

Footprint footprintOf(const std::vector<Edit>& edits)
{
    Footprint footprint;
    footprint.nodes.reserve(edits.size());
    footprint.values.reserve(4 * edits.size());
    for (const Edit& edit : edits) {
        if (const auto* change = edit.ofNode()) {
            const bool moved = change->from != change->to;
            footprint.nodes.push_back(change->id);
            addSide(footprint, change->before.get(), change->from, change->after.get(), moved);
            addSide(footprint, change->after.get(), change->to, change->before.get(), moved);
        } else if (const auto* value = edit.ofValue()) {
            footprint.values.push_back(value->id);
        }
    }
    sortDistinct(footprint.nodes);
    sortDistinct(footprint.values);
    sortDistinct(footprint.blocks);
    return footprint;
}

} // namespace fuselens
