#pragma once

#include "core/diagnosis/accuracy/trial.h"

namespace fuselens::accuracy {

/// What the runs show of both graphs' tensors, over all sets of inputs.
struct Observations {
    Pairing pairing;
    std::unordered_map<ValueId, Sketch> expected; ///< The earlier graph's floating activations.
    /// By node, the largest operand that is no activation.
    std::unordered_map<NodeId, std::pair<ValueId, Sketch>> weightsBefore, weightsAfter;
};

/// The three runs that are made on each set of inputs.
class Observer {
public:
    /// The first set pairs the tensors. `errors` gets what each pair that ends a layer loses on its own, by its index.
    Observer(const Model& before, const Model& after, Trial& trial, Observations& seen, TensorStore& errors,
             std::size_t memoryLimit, bool isFirst);

    /// Runs the earlier graph, and keeps its activations.
    ops::Arrays runReference();
    /// Runs the later graph with each layer reading the earlier graph's operands, so that its error is its own.
    void runLayerByLayer();
    /// Runs the later graph as it is.
    ops::Arrays runWhole();

private:
    void executeOnExactOperands(eval::Execution& execution, NodeId node);
    void pairResults(eval::Execution& execution, NodeId node, Pairer& pairer);
    std::optional<Grid> gridOf(eval::Execution& execution, NodeId node, DType dtype) const;
    void measureOwn(std::size_t index, const ops::Array& expected, const ops::Array& actual);
    /// The pair's numbers in both graphs, if it has as many in each.
    std::optional<std::pair<ops::Array, ops::Array>> numbersOf(eval::Execution& execution, ValueId value) const;

    const Model& before_;
    const Model& after_;
    Trial& trial_;
    Observations& seen_;
    TensorStore& errors_;
    TensorStore activations_;
    bool isFirst_;
    std::unordered_map<ValueId, Grid> grids_;
    std::set<ValueId> overwritten_;
};

} // namespace fuselens::accuracy
