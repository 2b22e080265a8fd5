#pragma once

#include "core/formats/inductor/schedule.h"
#include "core/trace/stage.h"

/// Inductor's lowering and merges, as Steps.
namespace fuselens::kernels {

/// "lowering", which gives each operation a node, and "scheduler", which has a Step for each merge and a Remark for
/// each refusal. Where the operations' FX nodes are not known, lowering puts the scheduler's own graph in the FX
/// graph's place; with `isLowered` the pipeline has that graph already.
std::vector<trace::Stage> playbackStages(const std::shared_ptr<const formats::Schedule>& schedule, bool isLowered);
trace::Stage restorePlaybackStage(std::string name, const trace::SavedStage& saved);

/// Where each operation lies in the FX graph that was lowered.
class Placement {
public:
    Placement(const formats::Schedule& schedule, const Graph& graph, const analysis::Types& types);

    /// What the operation computes, in program order. Inductor's origins also name what it only loads.
    const std::vector<NodeId>& membersOf(std::size_t operation) const { return members_[operation]; }
    /// Whether a later operation computes the node again.
    bool isRecomputedAfter(NodeId node, std::size_t operation) const { return lastMember_.at(node) > operation; }
    /// The top-level node that stands for the operation in a later graph, or no id.
    NodeId holderOf(std::size_t operation, const Graph& later) const;
    NodeId nodeNamed(const std::string& name) const;

private:
    void placeGenerated(std::size_t operation, const Graph& graph, const analysis::Types& types);
    void placeLibraryCalls(const Graph& graph, const analysis::Types& types);

    const formats::Schedule& schedule_;
    std::unordered_map<std::string, NodeId> nodes_;
    std::vector<std::vector<NodeId>> members_;
    std::vector<NodeId> anchors_; ///< For each operation, a node that stays in its kernel.
    std::unordered_map<NodeId, std::size_t> lastMember_;
    std::unordered_set<NodeId> stored_;
    mutable std::unordered_map<std::string, NodeId> scheduled_; ///< The nodes of the scheduler's own graph.
};

} // namespace fuselens::kernels
