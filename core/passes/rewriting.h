#pragma once

#include "core/passes/context.h"

#include <unordered_map>

/// Queries and small rewrites that several passes share.
namespace fuselens::passes {

/// A call as a chain sees it. FX takes the tensor of a tuple-valued batch norm or pooling with getitem, and that
/// belongs to the call.
struct Link {
    std::vector<NodeId> nodes; ///< The call, then its getitems in program order.
    ValueId result;
    NodeId otherReader; ///< A user of any of its other results.
};
Link linkAt(const Graph& graph, NodeId call);

/// Whether the call gathers its operands into a list, as TorchScript does for cat and einsum.
bool isListConstruction(const Graph& graph, NodeId node);
bool isReturned(const Graph& graph, ValueId value);

/// Whether nothing reads the node and nothing would miss it.
bool isDead(Context& context, NodeId node);
/// Erases the node and adds it to the Step's consumed nodes.
void consume(Context& context, NodeId node, Step& step);
/// Consumes whichever producers of `values` are dead, then those that this leaves dead, and so on. They go to the front
/// of the consumed nodes. Effects must have been asked for before the Step's first Edit.
void consumeDead(Context& context, std::vector<ValueId> values, Step& step);

/// Points the uses of each key at its value, editing each user once.
void replaceUses(Rewriter& rewriter, const std::unordered_map<ValueId, ValueId>& replacements);

/// A value with a fresh name after that of `model`.
ValueId addValueLike(Rewriter& rewriter, ValueId model, std::string_view suffix, Type type = {});

/// Sets an argument, by its name in Call, in `copy`, which began as a copy of the call's node. Call
/// Node::renumberOperands after the last.
void setCallArgument(const ops::Call& call, Node& copy, std::string_view name, Attribute value);

/// The data of a constant, or of a parameter whose value is known, provided that nothing writes it.
std::optional<Attribute> knownContent(Context& context, ValueId value);

} // namespace fuselens::passes
