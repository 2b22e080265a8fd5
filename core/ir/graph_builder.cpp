#include "core/ir/graph_builder.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/wording.h"

#include <utility>

namespace fuselens {

ValueId GraphBuilder::addValue(Value value)
{
    const ValueId id(graph_.valueCapacity());
    update(id, std::move(value));
    return id;
}

BlockId GraphBuilder::addBlock(Block block)
{
    const BlockId id(graph_.blockCapacity());
    update(id, std::move(block));
    return id;
}

NodeId GraphBuilder::insert(Node node, Position position)
{
    if (graph_.nodeCount() >= limits::nodes)
        throw Error("the graph is past the limit of " + counted(limits::nodes, "node"));
    const NodeId id(graph_.nodeCapacity());
    node.arguments.shrink_to_fit();
    graph_.put(id, std::make_shared<const Node>(std::move(node)), position);
    return id;
}

void GraphBuilder::update(NodeId id, Node node)
{
    graph_.put(id, std::make_shared<const Node>(std::move(node)), graph_.before(id));
}

void GraphBuilder::update(ValueId id, Value value)
{
    graph_.put(id, std::make_shared<const Value>(std::move(value)));
}

void GraphBuilder::update(BlockId id, Block block)
{
    graph_.put(id, std::make_shared<const Block>(std::move(block)));
}

void GraphBuilder::setInfo(GraphInfo info)
{
    graph_.info_ = std::make_shared<const GraphInfo>(std::move(info));
}

} // namespace fuselens
