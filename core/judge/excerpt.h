#pragma once

#include "core/eval/random_values.h"
#include "core/judge/region.h"

namespace fuselens::judge {

/// A Region as two small graphs that the interpreter can run. They take the same inputs, and return its probes in
/// order.
struct Excerpt {
    struct Input {
        enum class Origin : std::uint8_t {
            Argument, ///< Of the whole graph.
            Weight,   ///< A parameter, buffer or attribute.
            StandIn,  ///< For a value that is computed outside the region.
        };

        std::string name;
        Origin origin = Origin::StandIn;
        eval::Recipe recipe{};
        std::optional<Tensor> given{}; ///< A weight always has this value, and an argument does in one trial.
        bool outlivesCall = false;     ///< Whether what it holds afterwards is compared.
        std::optional<ops::Ints> strides{};
    };

    std::array<Graph, 2> graphs{Graph(GraphInfo{}), Graph(GraphInfo{})}; ///< Input `i` is their value `i`.
    std::vector<Input> inputs;
    std::vector<Region::Probe> probes;
    std::vector<std::size_t> probeInRegion; ///< For each of `probes`, since those that cannot differ are left out.
    /// What each node and value is in the Change, by its index here; no id for one that was added.
    std::array<std::vector<NodeId>, 2> originalNodes;
    std::array<std::vector<ValueId>, 2> originalValues;

    bool isTopLevel = true;
    bool hasWrites = false;
    bool assumesTypes = false;
    bool hasElidedConstants = false;
    bool isShrunk = false;

    const Type& typeOf(std::size_t input, std::size_t side = before) const
    {
        return graphs[side].value(ValueId(input)).type;
    }
    /// Whether its inputs are all the whole graph's own.
    bool needsNoStandIns() const;
    /// Whether each element of a result follows from the same element of the inputs.
    bool isElementwise() const;
};

/// Leaves out what nothing reads and has no effect. Throws Unevaluable where an input can be neither found nor made up.
Excerpt excerptOf(const Region& region);

/// The same for two excerpts only if they compute the same, whatever their nodes are called. It refers to large
/// tensors by address, and appends those to `held`, which must outlive it.
std::string likenessOf(const Excerpt& excerpt, bool modulesHaveValues, std::vector<Tensor>& held);

} // namespace fuselens::judge
