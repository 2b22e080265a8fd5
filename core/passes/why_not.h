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
};

struct WhyNot {
    NodeId first, second; ///< In program order.
    /// The bytes that fusing them would keep out of memory; nothing if a shape or dtype is unknown.
    std::optional<double> traffic{};
    std::string stake{}; ///< The same, as a sentence.
    std::vector<Answer> answers{};
};

/// Asks each fusion pass by running it on a copy of the graph, so this belongs off the UI thread.
WhyNot whyNotFused(const Graph& graph, const analysis::Types& types, NodeId a, NodeId b, const Options& options,
                   const Progress& progress = {});

} // namespace fuselens::passes
