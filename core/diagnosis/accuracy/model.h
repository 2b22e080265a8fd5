#pragma once

#include "core/eval/execution.h"

#include <functional>

namespace fuselens::accuracy {

/// What a top-level node does with the values that come from the model's inputs, which are its activations.
enum class Part : std::uint8_t {
    None, ///< It reads none, or only their sizes.
    Input,
    Passes, ///< It hands one on, and belongs to the layer that made it: a view, a cast, a quantiser, a relu, a bias.
    Computes,
    Multiplies, ///< A matrix product or a convolution.
};

/// A graph's top level, seen as layers. The graph must outlive it.
class Model {
public:
    explicit Model(const Graph& graph);

    const Graph& graph() const { return graph_; }
    const std::vector<NodeId>& inputs() const { return inputs_; }
    Part partOf(NodeId node) const { return parts_[node.index]; }
    bool computes(NodeId node) const { return partOf(node) >= Part::Computes; }
    bool isActivation(ValueId value) const;
    /// Whether it is the result of a product, or that scaled or handed on.
    bool followsProduct(ValueId value) const;
    /// Whether a layer ends with it: another computes with it, or it is returned.
    bool endsLayer(ValueId value) const;
    /// The distinct activations that a node reads.
    std::vector<ValueId> activationsOf(NodeId node) const;
    /// For each of the flattened outputs, its value or no id.
    std::vector<ValueId> returned() const;

    /// Calls `step` for each node, which must execute it, and lets go of values after their last use.
    /// Returns the flattened outputs.
    ops::Data run(eval::Execution& execution, const std::function<void(NodeId)>& step) const;

private:
    Part classify(NodeId id) const;

    const Graph& graph_;
    std::vector<NodeId> inputs_;
    std::vector<Part> parts_;
    std::vector<bool> followsProduct_;
    std::vector<std::vector<ValueId>> expiring_; ///< By node.
};

} // namespace fuselens::accuracy
