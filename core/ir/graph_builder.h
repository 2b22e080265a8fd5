#pragma once

#include "core/ir/graph.h"

namespace fuselens {

/// Makes a Graph, for readers and tests. Make a value before the node that produces or reads it, and a body before its
/// owner. An operand that no node ever produces is left dangling.
class GraphBuilder {
public:
    explicit GraphBuilder(GraphInfo info = {}) : graph_(std::move(info)) {}
    /// Amends a graph that was just read, before any Trace starts from it.
    explicit GraphBuilder(Graph graph) : graph_(std::move(graph)) {}

    const Graph& graph() const { return graph_; }
    Graph finish() && { return std::move(graph_); }

    ValueId addValue(Value value);
    BlockId addBlock(Block block);
    /// These two throw Error past the limit on nodes.
    NodeId append(Node node, BlockId block = Graph::root) { return insert(std::move(node), graph_.end(block)); }
    NodeId insert(Node node, Position position);

    void update(NodeId id, Node node);
    void update(ValueId id, Value value);
    void update(BlockId id, Block block);
    void setInfo(GraphInfo info);

private:
    Graph graph_;
};

} // namespace fuselens
