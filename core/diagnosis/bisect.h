#pragma once

#include "core/diagnosis/divergence.h"
#include "core/trace/provenance.h"

#include <cstdint>
#include <optional>

namespace fuselens::judge {
class Judge;
}

namespace fuselens::trace {

/// What gets one verdict: a Step, or all of a stage that is judged as a whole.
struct Span {
    std::size_t run = 0;            ///< The index of its stage.
    std::size_t begin = 0, end = 0; ///< The positions before and after it.
    /// As users count: for a dump, the index of its graph among the dumps; otherwise the position after it.
    std::size_t step = 0;
    std::string pass{};
    bool isStage = false;

    /// "Step 7", or "Pass 3" for a whole stage.
    std::string label() const { return isStage ? "Pass " + std::to_string(run + 1) : "Step " + std::to_string(step); }
};

struct BadStep {
    enum class Fault : std::uint8_t { Lint, Numeric, Crash };

    Span span;
    Fault fault = Fault::Lint;
    std::string rule{};    ///< Of a lint error.
    std::string message{}; ///< The finding, the size of the error, or why the pass failed.
    /// Where it shows, in the graph after the span; no id for a crash. Its position is that after the guilty Step.
    NodeAt node{};
    /// What the span touched upstream of the node, nearest first, each at the position after the Step that touched it.
    /// One that was removed is in the graph before that Step.
    std::vector<NodeAt> suspects{};
    Divergence divergence{};       ///< Of a numeric fault.
    std::vector<NodeId> related{}; ///< Of a lint error.
    eval::Comparison values{};     ///< Of a numeric fault: the judge's verdict, with its witness.
    std::size_t likePlaces = 0;    ///< How many other rewrites of the span are wrong in the same way.

    /// Whether the pipeline's input is itself at fault.
    bool isInput() const { return span.end == 0 && fault != Fault::Crash; }
};

/// "lint", "numeric", "crash"
std::string_view nameOf(BadStep::Fault fault);

struct Bisection {
    struct Unchecked {
        Span span;
        std::string reason;
    };
    struct Checked {
        Span span;
        eval::Comparison values;
    };

    std::optional<BadStep> firstBad{};
    // The spans up to the first bad one. One that changed nothing is in neither list.
    std::vector<Unchecked> unchecked{};
    std::vector<Checked> checked{};
    /// Each kind of rewrite that only an edge tells apart. Its span ends at its own Step.
    std::vector<Checked> caveats{};
    std::vector<BadStep> laterBad{}; ///< Found only with JudgingOptions::keepGoing.
    std::size_t accepted = 0;        ///< How many findings the user's acceptance passed over.
};

/// Finds the first span with a new lint error, other values or a failed pass. It tries each in turn, since a later pass
/// can hide a fault. Errors in the input count only if no span is bad. Throws only Cancelled.
Bisection bisect(const std::shared_ptr<const Trace>& trace, const Progress& progress = {});

/// The same, with the verdicts that `judge` has already reached.
Bisection bisect(judge::Judge& judge, const Progress& progress = {});

/// The judge's verdict on two graphs that no Trace joins. Throws only Cancelled.
eval::Comparison judgeGraphs(const Graph& before, const Graph& after, const eval::Inputs& inputs,
                             const Progress& progress = {});

/// The verdict in one sentence: "Pass 3, fold_bn, changes the values, first at conv2d_default."
std::string headline(const Bisection& bisection);

/// What the judge tried on the first bad span, or else on the last that it checked, as a sentence.
std::string whatWasTried(const Bisection& bisection);

/// What a verdict leaves open.
struct Caveat {
    std::size_t position = 0; ///< After the first span that it is about.
    std::string text;
};

/// A sentence for each reason why spans went unchecked, and for each assumption that their checks made.
std::vector<Caveat> caveatsOf(const Bisection& bisection);

/// How far the outputs after a stage are from those before it, and from the input's.
struct StageError {
    std::size_t run = 0;
    eval::Comparison againstPrevious, againstInput;
};

/// For each stage that took a Step. Throws only Cancelled.
std::vector<StageError> errorsByStage(const std::shared_ptr<const Trace>& trace, const Progress& progress = {});

} // namespace fuselens::trace
