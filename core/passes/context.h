#pragma once

#include "core/analysis/effects.h"
#include "core/analysis/types.h"
#include "core/ops/call.h"
#include "core/passes/pass.h"
#include "core/rewrite/rewriter.h"

#include <unordered_set>

namespace fuselens::passes {

/// A guard's objection to one match. It becomes a Remark unless the user overrules it.
struct Refusal {
    std::string_view guard;
    std::vector<NodeId> nodes;
    NodeId blame;
    std::string message;
};

/// What a running pass works with.
class Context {
public:
    Context(const Pass& pass, Graph& graph, analysis::Types& types, const Options& options, const Progress& progress,
            const Listener& listener);

    const Graph& graph() const { return rewriter_.graph(); }
    Rewriter& rewriter() { return rewriter_; }
    const Options& options() const { return options_; }
    const Progress& progress() const { return progress_; }
    const analysis::Types& types() const { return types_; }
    const Type& typeOf(ValueId value) const { return types_.of(value); }
    /// As of the last commit.
    const analysis::Effects& effects();
    ops::Call call(NodeId node) const { return ops::bind(graph(), node); }
    /// As of the last commit. Much quicker than call().
    const ops::Meaning& meaningOf(NodeId node) const { return types_.meaningOf(node); }

    /// The blocks to work in: all but those inside groups, patterns and lookups.
    std::vector<BlockId> blocks() const;
    /// Visits the nodes that those blocks hold now, in program order, bar any that have left their block by their turn.
    void forEachNode(const std::function<void(NodeId)>& visit);
    /// The same, but only the calls of these operators.
    void forEachCall(const std::vector<std::string_view>& operators, const std::function<void(NodeId)>& visit);
    /// hasSoundEdges(), as it was when first asked.
    bool isSound(NodeId node);
    /// The first marker of autocast, no_grad or the like between two nodes, which may come in either order.
    NodeId modeSwitchBetween(NodeId a, NodeId b);
    /// The marker or the call that has the node run under autocast, or no id.
    NodeId autocastAround(NodeId node);
    /// Whether the value is a number, also where it comes from the shape of a tensor that has no type.
    bool isNumber(ValueId value);

    /// Whether the user has switched the guard off, everywhere or for a Remark whose nodes begin with these.
    bool overrules(std::string_view guard, const std::vector<NodeId>& nodes) const;
    bool overrules(const Refusal& refusal) const { return overrules(refusal.guard, refusal.nodes); }
    void remark(Refusal refusal);

    /// Makes a Step of the Edits since the last one. `overruled` is the objection that it goes against, if any.
    void commit(Step step, const std::optional<Refusal>& overruled = std::nullopt);
    /// Repeats `round` until it commits nothing. Only the last round's Remarks count, so none is out of date.
    void untilSettled(const std::function<void()>& round);

private:
    struct Marker {
        NodeId node;
        NodeId autocast; ///< The marker of the autocast region that is open after this one.
    };
    /// The first marker after the node. No pass moves or removes one, so they are found once.
    std::vector<Marker>::const_iterator markerAfter(NodeId node);

    const Symbol pass_;
    Rewriter rewriter_;
    analysis::Types& types_;
    const Options& options_;
    const Progress& progress_;
    const Listener& listener_;
    std::optional<analysis::Effects> effects_;
    std::vector<std::optional<bool>> soundness_;
    std::optional<std::vector<Refusal>> heldRemarks_;
    std::size_t stepCount_ = 0;
    std::vector<Guard> guards_;
    std::optional<std::vector<Marker>> markers_; ///< In program order.
    std::optional<std::unordered_set<ValueId>> untypedSizes_;
};

/// A group, a pattern or a lookup.
bool isFused(const Node& node);

/// Whether no edge to or from the node is missing, late or out of scope.
bool hasSoundEdges(const Graph& graph, NodeId node);

} // namespace fuselens::passes
