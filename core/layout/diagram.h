#pragma once

#include "core/ir/graph.h"
#include "core/layout/drawing.h"

#include <string>
#include <vector>

namespace fuselens::layout {

/// Sets of nodes that are each drawn as one box.
struct Folding {
    static constexpr std::uint32_t open = NodeId::none;
    static constexpr std::uint32_t hidden = open - 1; ///< Not drawn at all; what it produces comes from outside.
    static constexpr std::uint32_t aside = open - 2;  ///< Inlined in its users, as a constant is.

    struct Group {
        std::string title;                ///< "layers"
        std::string path;                 ///< "model.layers.0 to 31"
        std::size_t repeats = 1;          ///< How many like blocks it holds.
        std::size_t operators = 0;        ///< Before any Step.
        std::uint32_t part = 0;           ///< What to expand in order to open it, for whoever made the folding.
        NodeId first{};                   ///< Of the nodes that it hides.
        std::vector<std::size_t> steps{}; ///< The indices of the Steps that change it, in order.
    };

    /// Goes round the boxes of an opened scope.
    struct Frame {
        std::string title;      ///< "layers.3"
        std::size_t number = 1; ///< Among `count` scopes of its name.
        std::size_t count = 1;
        std::uint32_t parent = open; ///< It comes ahead of this one.
        bool ownsRows = false;       ///< The layout gives it rows that no other scope shares.
    };

    std::vector<Group> groups;
    std::vector<std::uint32_t> groupOf; ///< By node. Nodes past its end are open.
    std::vector<Frame> frames{};
    std::vector<std::uint32_t> frameOfNode{}, frameOfGroup{}; ///< The innermost, or `open`.
    bool gathersOutputs = false;                              ///< Named outputs share one box.

    /// The innermost frame round a box, or `open`.
    std::uint32_t frameOf(BoxKey key) const;

    std::uint32_t operator[](NodeId node) const { return node.index < groupOf.size() ? groupOf[node.index] : open; }
};

/// One block of a graph seen as boxes and links, before it has any geometry. It holds references only.
class Diagram {
public:
    Diagram(const Graph& graph, BlockId block, const Folding* folding = nullptr)
        : graph_(graph), block_(block), folding_(folding)
    {
    }

    const Graph& graph() const { return graph_; }
    BlockId block() const { return block_; }
    const Folding* folding() const { return folding_; }

    /// Whether the node is a parameter or constant, or is set aside, and so is shown inside the boxes of its users.
    bool isInlined(NodeId node) const;
    /// The distinct inlined nodes that a node reads.
    std::vector<NodeId> inlinedIn(NodeId node) const;

    /// The box that is the node, or hides it in a body or a group. No key if it is inlined or lies elsewhere.
    BoxKey boxOf(NodeId node) const;
    /// As boxOf, but an inlined node gives the box of one of its users.
    BoxKey boxShowing(NodeId node) const;
    /// The box at which the edge of an operand ends: that of its user, or of a named output.
    BoxKey boxReading(Use use) const;
    /// How many named outputs have a box each; 0 if all share one.
    std::uint32_t outputBoxCount() const;
    /// The box that a value comes from. No key if it is inlined.
    BoxKey sourceOf(ValueId value) const;
    /// Whether the diagram has this box. A group is never given up.
    bool has(BoxKey key) const;

    /// Appends a link for each value that a node of the block takes from another box.
    void appendLinks(NodeId node, std::vector<Link>& links) const;

    /// The name of a node or value, or the path of a group.
    const std::string& nameOf(BoxKey key) const;

private:
    const Graph& graph_;
    BlockId block_;
    const Folding* folding_;
};

} // namespace fuselens::layout
