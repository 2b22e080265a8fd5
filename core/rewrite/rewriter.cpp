#include "core/rewrite/rewriter.h"

#include "core/ir/dialect.h"
#include "core/ir/traversal.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace fuselens {

ValueId Rewriter::addValue(Value value)
{
    const ValueId id(graph_.valueCapacity());
    update(id, std::move(value));
    return id;
}

ValueId Rewriter::addTwin(ValueId value)
{
    if (graph_.value(value).printedUses) {
        Value twin = graph_.value(value);
        twin.printedUses.reset();
        return addValue(std::move(twin));
    }
    const ValueId id(graph_.valueCapacity());
    record(Edit::OfValue{id, nullptr, graph_.values_[value.index].value});
    return id;
}

BlockId Rewriter::addBlock(Block block)
{
    const BlockId id(graph_.blockCapacity());
    update(id, std::move(block));
    return id;
}

NodeId Rewriter::insert(Node node, Position position)
{
    const NodeId id(graph_.nodeCapacity());
    update(id, std::move(node), position);
    return id;
}

void Rewriter::erase(NodeId id)
{
    for (const BlockId body : graph_.node(id).bodies) {
        const std::vector<NodeId> inside = allNodes(graph_, body);
        for (auto inner = inside.rbegin(); inner != inside.rend(); ++inner)
            put(*inner, nullptr, {});
    }
    put(id, nullptr, {});
}

void Rewriter::move(NodeId id, Position position)
{
    if (position.after != id && position != graph_.before(id))
        put(id, graph_.nodes_[id.index].node, position);
}

void Rewriter::update(NodeId id, Node node)
{
    update(id, std::move(node), graph_.before(id));
}

void Rewriter::update(NodeId id, Node node, Position position)
{
    if (names_)
        names_->reserve(node.name);
    put(id, std::make_shared<const Node>(std::move(node)), position.after == id ? graph_.before(id) : position);
}

void Rewriter::update(ValueId id, Value value)
{
    if (names_)
        names_->reserve(value.name);
    record(Edit::OfValue{id, graph_.values_[id.index].value, std::make_shared<const Value>(std::move(value))});
}

void Rewriter::update(BlockId id, Block block)
{
    record(Edit::OfBlock{id, graph_.blocks_[id.index].block, std::make_shared<const Block>(std::move(block))});
}

void Rewriter::setInfo(GraphInfo info)
{
    record(Edit::OfInfo{graph_.info_, std::make_shared<const GraphInfo>(std::move(info))});
}

void Rewriter::setOperand(Use use, ValueId value)
{
    Node node = graph_.node(use.user);
    node.operands.at(use.slot) = value;
    update(use.user, std::move(node));
}

void Rewriter::replaceUses(ValueId from, ValueId to)
{
    while (from != to && graph_.useCount(from) > 0) {
        const NodeId user = graph_.uses(from).front().user;
        Node node = graph_.node(user);
        std::ranges::replace(node.operands, from, to);
        update(user, std::move(node));
    }
}

std::string Rewriter::freshName(std::string_view base)
{
    if (!names_)
        names_.emplace(graph_);
    return names_->take(base);
}

Step Rewriter::commit(Step step, UseLists useLists)
{
    addChanged(step);
    if (traitsOf(graph_).printsUseLists && useLists == UseLists::Refresh)
        dropStaleUseLists();
    step.edits.assign(std::make_move_iterator(edits_.begin()), std::make_move_iterator(edits_.end()));
    edits_.clear();
    return step;
}

void Rewriter::rollBack()
{
    Step{.edits = std::exchange(edits_, {})}.undo(graph_);
}

void Rewriter::record(Edit::Change change)
{
    Edit edit(std::move(change));
    edit.redo(graph_);
    edits_.push_back(std::move(edit));
}

void Rewriter::put(NodeId id, std::shared_ptr<const Node> node, Position position)
{
    record(Edit::OfNode{id, graph_.nodes_[id.index].node, std::move(node), graph_.before(id), position});
}

void Rewriter::dropStaleUseLists()
{
    // A use list names its users by their results, so it also goes stale when one of those is edited.
    std::vector<ValueId> stale = footprintOf(edits_).values;
    for (std::size_t i = 0, touched = stale.size(); i < touched; ++i) {
        if (const NodeId user = graph_.producer(stale[i]))
            stale.insert(stale.end(), graph_.node(user).operands.begin(), graph_.node(user).operands.end());
    }
    for (const ValueId id : stale) {
        if (!graph_.value(id).printedUses)
            continue;
        Value value = graph_.value(id);
        value.printedUses.reset();
        update(id, std::move(value));
    }
}

void Rewriter::addChanged(Step& step) const
{
    std::unordered_set<NodeId> settled(step.consumed.begin(), step.consumed.end());
    settled.insert(step.produced.begin(), step.produced.end());
    settled.insert(step.changed.begin(), step.changed.end());
    for (const Edit& edit : edits_) {
        const auto* change = edit.ofNode();
        if (change == nullptr || !settled.insert(change->id).second)
            continue;
        if (change->before && graph_.blockOf(change->id) == change->from.block)
            step.changed.push_back(change->id);
    }
    for (const Edit& edit : edits_) {
        const auto* change = edit.ofValue();
        const NodeId producer = change != nullptr && change->before ? graph_.producer(change->id) : NodeId();
        if (producer && settled.insert(producer).second)
            step.changed.push_back(producer);
    }
}

} // namespace fuselens
