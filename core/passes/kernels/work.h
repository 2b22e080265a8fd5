#pragma once

#include "core/analysis/types.h"

#include <optional>
#include <vector>

/// Nodes as the loops of a kernel see them.
namespace fuselens::passes {

enum class Role : std::uint8_t {
    Outside,   ///< A product, a convolution, or anything else that no kernel takes in.
    View,      ///< Only changes the index at which its operand is read.
    Pointwise, ///< Computes an element from the same element of its operands.
    Gather,    ///< Computes an element from others: cat, pad, embedding, pooling.
    Reduction, ///< Gives one element for each row.
    RowWise,   ///< Reduces each row and then maps it: softmax, layer_norm.
    Item,      ///< Takes one of the results of a call that has several.
    Scatter,   ///< Writes at computed places, so nothing in its kernel can read it.
};

/// How a reduction cuts a tensor into rows: the sizes of runs of dimensions that are kept and reduced in turn, from a
/// kept one on. Summing [4,6,16] over its last dimension is {24, 16}. Empty if nothing is reduced.
struct Rows {
    std::vector<double> runs{};

    bool empty() const { return runs.empty(); }
    double count() const;
    double length() const;
    bool operator==(const Rows&) const = default;
};

/// An operand, seen through the views that lead to it.
struct Read {
    enum class Order : std::uint8_t { Kept, Permuted, Other };

    ValueId base;    ///< What holds the elements.
    ValueId operand; ///< As the node has it.
    ValueId part;    ///< `base` if all of it is read; otherwise the view that says which part.
    Order order = Order::Kept;
    Rows spread{}; ///< The rows over which each element is repeated, if it is broadcast.
    double bytes = 0;
};

struct Work {
    NodeId id;
    Role role = Role::Outside;
    std::optional<double> count{}; ///< Of its result's elements.
    double bytes = 0;
    Rows rows{}; ///< Of a Reduction or a RowWise call.
    std::vector<Read> reads{};
};

Role roleOf(const Graph& graph, const analysis::Types& types, NodeId id);
/// A symbolic size counts as a large prime of its own. A reduction over rows of unknown length is Outside.
Work workOf(const Graph& graph, const analysis::Types& types, NodeId id);

} // namespace fuselens::passes
