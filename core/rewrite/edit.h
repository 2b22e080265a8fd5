#pragma once

#include "core/ir/graph.h"

#include <memory>
#include <variant>

namespace fuselens {

/// One record of a graph as it was and as it became. Edits are undone in the reverse of the order they were made in.
class Edit {
public:
    /// A null `before` is an insertion, a null `after` a removal, and differing positions a move.
    struct OfNode {
        NodeId id;
        std::shared_ptr<const Node> before, after;
        Position from, to;
    };
    struct OfValue {
        ValueId id;
        std::shared_ptr<const Value> before, after;
    };
    struct OfBlock {
        BlockId id;
        std::shared_ptr<const Block> before, after;
    };
    struct OfInfo {
        std::shared_ptr<const GraphInfo> before, after;
    };
    using Change = std::variant<OfNode, OfValue, OfBlock, OfInfo>;

    explicit Edit(Change change) : change_(std::move(change)) {}

    void redo(Graph& graph) const { apply(graph, true); }
    void undo(Graph& graph) const { apply(graph, false); }

    const OfNode* ofNode() const { return std::get_if<OfNode>(&change_); }
    const OfValue* ofValue() const { return std::get_if<OfValue>(&change_); }

private:
    void apply(Graph& graph, bool forward) const;

    Change change_;
};

} // namespace fuselens
