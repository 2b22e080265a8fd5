#pragma once

#include "core/diagnosis/accuracy/model.h"
#include "core/diagnosis/accuracy/tensors.h"

#include <map>
#include <unordered_map>

namespace fuselens::accuracy {

/// A value of the later graph that stands for one of the earlier, perhaps cast, quantised or reshaped.
struct Pair {
    ValueId before, after;
    std::optional<Grid> grid{}; ///< Of the quantiser that it has been through.
    bool endsLayer = false;
    std::vector<std::size_t> sources{}; ///< The pairs from which it is computed.
    NodeId layer{};                     ///< Its layer's chief node, in the earlier graph.

    Loss own{}, total{};
    Loss clipped{}; ///< What the grid's range alone loses; `count` is of the elements outside it.
    Sketch actual{};
};

struct Pairing {
    std::vector<Pair> pairs; ///< In the later graph's order.
    std::unordered_map<ValueId, std::size_t> byAfter;
    /// By chief node, the earlier graph's nodes in each layer.
    std::map<NodeId, std::vector<NodeId>> members;
};

/// Pairs the later graph's values as they are computed, by their numbers. Names only help, since quantisers and
/// exporters rename tensors and give old names to other ones.
class Pairer {
public:
    /// `expected` has the earlier graph's floating activations.
    Pairer(const Model& before, const Model& after, const std::unordered_map<ValueId, Sketch>& expected,
           Pairing& pairing);

    void addInput(ValueId before, ValueId after);
    /// For each activation in turn. `actual` is null for one that holds no real numbers.
    void add(ValueId value, const Sketch* actual, const std::optional<Grid>& grid);

private:
    struct Origin {
        std::vector<std::size_t> sources;
        NodeId computedBy; ///< The last node since those sources that computes.
    };

    Origin originOf(NodeId node) const;
    std::vector<ValueId> candidatesFor(const Origin& origin) const;
    bool isLikely(ValueId candidate, ValueId value, const Origin& origin, double ratio) const;
    /// Noise over signal in the samples; nothing if the candidate has no floats, or not as many.
    std::optional<double> ratioOf(ValueId candidate, const Sketch& actual) const;
    ValueId nearestTo(ValueId value, const Sketch& actual, const Origin& origin) const;
    NodeId layerOf(ValueId value);
    NodeId firstReaderOf(ValueId input) const;

    const Model& before_;
    const Model& after_;
    const std::unordered_map<ValueId, Sketch>& expected_;
    Pairing& pairing_;
    std::unordered_map<ValueId, Origin> origins_;
    std::unordered_map<ValueId, ValueId> returned_; ///< From the later graph's outputs to the earlier's.
    std::unordered_map<ValueId, NodeId> ends_;      ///< The earlier graph's values that end a layer, and that layer.
};

} // namespace fuselens::accuracy
