#pragma once

#include "core/formats/inductor/schedule.h"
#include "core/trace/cursor.h"

/// The kernels that a compiler made of a graph, whichever compiler it was.
namespace fuselens::kernels {

struct Kernel {
    std::string name{};
    std::string kind{};                    ///< "fused", "pointwise", "reduction", "extern", "nop", "single" and so on.
    std::vector<std::string> operations{}; ///< The scheduler's, or the operators in a fusion.
    std::vector<std::string> nodes{};      ///< The graph's nodes that it computes, views included.
    std::vector<std::string> work{};       ///< Those of `nodes` that would each be a kernel by themselves.
    std::vector<std::string> recomputed{}; ///< Those of `work` that other kernels compute too.
    std::string ranges{};
    std::vector<std::string> reads{}, writes{}; ///< "buf0: f32[4,6]"
    std::optional<double> traffic{};
    std::string body{};                    ///< The scheduler's loop bodies.
    std::string pseudocode{};              ///< Our own account of its loops.
    std::string function{}, code{};        ///< What was generated. One function may hold several kernels.
    std::vector<std::string> sources{};    ///< The user's lines.
    std::vector<std::size_t> neighbours{}; ///< The kernels that it reads or that read it. Only of a record.
    NodeId node{};                         ///< In the graph at Fusion::position.

    /// False for an entry that only takes one result of a library call, or names a buffer that others fill.
    bool runs() const { return kind != "nop" && kind != "result"; }
};

struct Refusal {
    std::string a, b, reason, explanation{};
};

struct Fusion {
    std::string title{};
    std::string compiler{}; ///< "Inductor", "XLA" or "Fuselens"
    std::size_t position = 0;
    std::vector<Kernel> kernels{};
    std::vector<std::pair<std::string, std::string>> merges{};
    std::vector<Refusal> refusals{};
    std::vector<std::string> gaps{}; ///< What the files lack, and the setting that would record it.
};

/// The compiler's own record if the Trace plays one back; otherwise the kernels of the graph at `position`.
Fusion fusionOf(const std::shared_ptr<const trace::Trace>& trace, std::size_t position, const Progress& progress = {});
/// Of a record that no graph goes with.
Fusion fusionOf(const formats::Schedule& schedule);

/// What the `kernels` pipeline makes of the graph that the Trace's own fusion began with.
Fusion ownFusionOf(const std::shared_ptr<const trace::Trace>& trace, const Progress& progress = {});

/// Kernels of two fusions of one graph that cover the same nodes, and cut them up differently.
struct Disagreement {
    std::array<std::vector<std::size_t>, 2> kernels;
    std::array<double, 2> traffic{};
};
struct Comparison {
    std::size_t alike = 0; ///< Kernels that both have.
    std::vector<Disagreement> disagreements{};
    std::array<double, 2> traffic{};
};
/// Nodes go by their names. Throws Error if the two have none in common.
Comparison compare(const Fusion& first, const Fusion& second);
/// "Inductor: [mean, mul] [sum_2], 3 kB"
std::string describe(const Fusion& fusion, const std::vector<std::size_t>& kernels, double traffic);

} // namespace fuselens::kernels
