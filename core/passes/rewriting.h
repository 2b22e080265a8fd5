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
/// False where every new call would need types and attributes that only the dialect's own compiler can work out.
bool canSpellCalls(const Graph& graph);
bool isReturned(const Graph& graph, ValueId value);

/// The value, then each one whose storage it may be a view of or hold.
std::vector<ValueId> storagesBehind(const Context& context, ValueId value);
/// For each value, whether some block returns it or a view of it.
std::vector<bool> returnedStorages(const Context& context);

/// A guard of every pass that moves or merges calls.
inline constexpr Guard modeBetween{"mode-between", "Autocast, no_grad or another mode is switched between the nodes."};
/// The objection to running `from` and `to` in one place, if a mode is switched between them.
std::optional<Refusal> modeSwitched(Context& context, NodeId from, NodeId to);

/// The assertions of the value's dtype, shape or device in its own block. They read no elements, so they are no reason
/// to keep the value in memory: a fusion takes them along.
std::vector<NodeId> assertionsOn(const Context& context, ValueId value);
/// The value's uses, apart from those.
std::size_t readCount(const Context& context, ValueId value);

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
