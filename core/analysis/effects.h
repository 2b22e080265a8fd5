#pragma once

#include "core/base/progress.h"
#include "core/ir/graph.h"
#include "core/rewrite/step.h"

#include <memory>

namespace fuselens::analysis {

class Types;

/// Which values may share storage, and which nodes write it.
///
/// Views, in-place results, containers, branches and the inputs and results of fused bodies join storages. Distinct
/// inputs are taken to be distinct storages. An opaque call may write any operand and return any, except that an ATen
/// name says whether it writes, and that nothing is ever written in ONNX or Concrete.
///
/// It refers to the graph, which must outlive it, and is for one thread.
class Effects {
public:
    explicit Effects(const Graph& graph, const Progress& progress = {});
    /// The same, but a graph that writes nothing is not gone through until storages are asked for. `types` must
    /// outlive it, and be brought up to date ahead of it.
    Effects(const Graph& graph, const Types& types, const Progress& progress = {});
    Effects(Effects&& other) noexcept;
    ~Effects();

    /// Call after each Step, before the next query. Storages that were once joined stay joined.
    void update(const Footprint& footprint);

    bool mayAlias(ValueId a, ValueId b) const;
    /// The same for all the values that may share storage with `value`. Good until the next update.
    ValueId storageOf(ValueId value) const;

    /// Whether the node must stay though nothing uses it: it, or a node in its bodies, is in-place, opaque or has the
    /// trait Effect.
    bool hasEffect(NodeId node) const;
    /// Whether it, or a node in its bodies, is random.
    bool isRandom(NodeId node) const;
    /// Whether it, or a node in its bodies, is opaque.
    bool isOpaque(NodeId node) const;
    /// The values whose storage the node, or a node in its bodies, may write.
    std::vector<ValueId> writesOf(NodeId node) const;

    // Each of these gives a node that may write the storage of `value`, or no id. That node may lie inside a body.
    // They take logarithmic time.
    NodeId anyWrite(ValueId value) const;
    /// Strictly between two nodes, which may come in either order and from different blocks. Their own bodies do not
    /// count, unless one holds the other. A loop around only one of them counts whole.
    NodeId writeBetween(ValueId value, NodeId a, NodeId b) const;
    /// After `node`, or in a later turn of a loop around it.
    NodeId writeAfter(ValueId value, NodeId node) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace fuselens::analysis
