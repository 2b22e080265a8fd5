#pragma once

#include "core/analysis/types.h"
#include "core/eval/inputs.h"

#include <unordered_map>
#include <unordered_set>
#include <vector>

/// Cutting a small graph out of a large one.
namespace fuselens::trace {

/// A value that the small graph takes as an input.
struct CutValue {
    ValueId value;
    std::string name;
    Type type;
};

struct Slice {
    std::unordered_set<NodeId> nodes{}; ///< The top-level nodes to keep.
    std::vector<CutValue> inputs{};     ///< Values of dropped nodes that kept ones read.
    std::vector<ValueId> outputs{};
};

/// Keeps `roots` and all that they read, as far up as the values that `isBorder` accepts, which it returns.
std::vector<ValueId> keepCone(const Graph& graph, std::vector<NodeId> roots,
                              const std::function<bool(ValueId)>& isBorder, Slice& slice);

/// The graph of a Slice, with the ids that it had.
Graph cut(Graph graph, const analysis::Types& types, const Slice& slice);

/// Whether an input could stand for the value: it is a tensor, as far as anything shows.
bool canCutAt(const Graph& graph, const analysis::Types& types, ValueId value);

/// What the top-level tensors of one graph hold, so that a slice can start from the same numbers.
class Activations {
public:
    /// Knows those that were made before anything stopped the evaluation. Throws only Cancelled.
    Activations(const Graph& graph, const analysis::Types& types, const eval::Inputs& inputs, const Progress& progress);

    /// An input for the value, under a name that can be a file's; its tensor, if known, goes into `inputs`.
    CutValue inputFor(ValueId value, eval::Inputs& inputs) const;

private:
    Graph graph_;
    analysis::Types types_;
    std::unordered_map<ValueId, Tensor> tensors_;
};

} // namespace fuselens::trace
