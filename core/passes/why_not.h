#pragma once

#include "core/passes/pass.h"

namespace fuselens::passes {

/// What one pass has to say about two nodes.
struct Answer {
    enum class Verdict : std::uint8_t {
        Fuses,      ///< Run on this graph, it would.
        Refuses,    ///< A guard stops it.
        NotItsWork, ///< Its rule does not cover them.
    };

    std::string_view pass;
    Verdict verdict = Verdict::NotItsWork;
    std::string message{};
    std::optional<Remark> remark{}; ///< Of a refusal. Its nodes are in the graph that was asked about.
    bool isRecorded = false;        ///< It is what the user's own compiler said, and not what one of our passes would.
};

struct WhyNot {
    NodeId first, second; ///< In program order.
    /// The bytes that fusing them would keep out of memory; nothing if a shape or dtype is unknown.
    std::optional<double> traffic{};
    std::string stake{}; ///< The same, as a sentence.
    std::vector<Answer> answers{};
};

/// The two nodes of a question, and what lies on the paths from the first to the second.
struct NodePair {
    const Graph& graph;
    NodeId first, second;
    std::vector<ValueId> passed{}; ///< Results of the first that the second reads.
    std::vector<NodeId> between{}; ///< In program order.

    /// "conv1 (conv2d)"
    std::string described(NodeId node) const;
    bool isOnPath(NodeId node) const;
    /// A sentence on the first of the pair, or of the nodes between, that `fits` rejects; empty if there is none.
    std::string misfit(const std::function<bool(NodeId)>& fits, std::string_view complaint) const;
};

/// "Why are these two not fused?", to put to any number of passes. Its arguments must outlive it.
class Question {
public:
    /// Rewrites a copy of the graph, and tells the listener.
    using Trial = std::function<void(Graph& graph, analysis::Types& types, const Listener& listener)>;

    Question(const Graph& graph, const analysis::Types& types, NodeId a, NodeId b, const Options& options,
             const Progress& progress);

    const NodePair& pair() const { return pair_; }
    const Progress& progress() const { return progress_; }
    /// What is at stake, with no answers yet.
    WhyNot stake() const;
    Answer ask(const Pass& pass) const;
    /// Answers from the Steps and Remarks of a trial. `name` must last as long as the Answer.
    Answer ask(std::string_view name, const Trial& trial) const;

private:
    Answer observe(std::string_view name, const Trial& trial) const;

    NodePair pair_;
    const analysis::Types& types_;
    const Options& options_;
    const Progress& progress_;
    std::string obstacle_; ///< Why no pass could fuse them, or empty.
};

/// Asks each fusion pass by running it on a copy of the graph, so this belongs off the UI thread.
WhyNot whyNotFused(const Graph& graph, const analysis::Types& types, NodeId a, NodeId b, const Options& options,
                   const Progress& progress = {});

} // namespace fuselens::passes
