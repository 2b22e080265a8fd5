#pragma once

#include "core/base/chunked_vector.h"
#include "core/base/progress.h"
#include "core/ir/graph.h"
#include "core/ops/definition.h"
#include "core/rewrite/step.h"

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace fuselens::ops {
class Datum;
}

namespace fuselens::analysis {

struct NodeFacts;
struct ValueFacts;
class Precedents;

/// An operator's objection to its arguments.
struct TypeFault {
    std::string_view rule; ///< "shape", "dtype", "einsum-equation" or "calling-convention"
    std::string message;   ///< "linear(f32[2,3], f32[4,5]): the inner extents 3 and 5 differ."
};

/// The arithmetic of one node, its bodies apart. A multiply and an add count as two.
struct Arithmetic {
    double flops = 0;
    double matrixFlops = 0; ///< The part of `flops` in matrix products, convolutions and attention.
    double weightBytes = 0; ///< Of a module's own tensors, which are no operands.
    bool complete = true;   ///< False if an unknown or symbolic extent, or an unknown operator, hides some.
};

/// The inferred type of every value in a graph. A copy is a cheap snapshot.
///
/// Where inference knows nothing the declared type fills in, except downstream of a fault or of a stale annotation:
/// there types stay unknown, so that one fault is reported once.
class Types {
public:
    enum class Annotations : std::uint8_t {
        FillIn,
        InputsOnly, ///< Trusts no declared type but those of the graph's inputs, parameters and constants.
    };

    Types() = default;
    explicit Types(const Graph& graph, const Progress& progress = {}, Annotations annotations = Annotations::FillIn);

    /// Catches up with Edits that were just done or undone. Returns the nodes that it inferred again, each once.
    std::vector<NodeId> update(const Graph& graph, const Footprint& footprint);

    /// Unknown for a value that the graph does not hold. Good until the next update.
    const Type& of(ValueId value) const;
    /// Whether the declared type contradicts that.
    bool isStale(ValueId value) const;
    /// What ops::bind says of the node, without binding it again.
    const ops::Meaning& meaningOf(NodeId node) const;
    /// Null if the node's rule is content.
    const TypeFault* faultAt(NodeId node) const;
    Arithmetic arithmeticOf(NodeId node) const;

    /// The type together with any known content, such as a size. For core/eval.
    const ops::Datum& datumOf(ValueId value) const;

private:
    friend class Inference;

    /// A copy starts with none, so that snapshots share nothing that changes.
    struct OwnPrecedents {
        OwnPrecedents() = default;
        OwnPrecedents(const OwnPrecedents& /*other*/) {}
        OwnPrecedents(OwnPrecedents&&) = default;
        OwnPrecedents& operator=(const OwnPrecedents& /*other*/) { return *this; }
        OwnPrecedents& operator=(OwnPrecedents&&) = default;
        ~OwnPrecedents() = default;

        std::shared_ptr<Precedents> held;
    };

    const ValueFacts& factsOf(ValueId value) const;
    const NodeFacts& factsOf(NodeId node) const;

    OwnPrecedents precedents_;
    ChunkedVector<std::shared_ptr<const ValueFacts>> values_;
    ChunkedVector<std::shared_ptr<const NodeFacts>> nodes_;
    ChunkedVector<std::uint8_t> untaken_; ///< By block: whether it is a branch that is known not to run.
    Annotations annotations_ = Annotations::FillIn;
};

} // namespace fuselens::analysis
