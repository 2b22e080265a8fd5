#pragma once

#include "core/diff/kinds.h"
#include "core/trace/sketch.h"
#include "core/trace/trace.h"

namespace fuselens::trace {

/// What one stage did, by kind of rewrite. Steps go by their indices in the Trace.
struct PassSummary {
    struct Kind : RewriteKind {
        std::vector<std::string> names{}; ///< Of each Step: "layers.3.mlp".
        analysis::Cost change{};          ///< What they all add; a saving is negative.
        Sketch before{}, after{};         ///< Of the first.
    };
    struct Place {
        std::size_t kind = 0, instance = 0;
    };

    std::vector<Kind> kinds{}; ///< The quiet ones come last.
    std::size_t loudKinds = 0;
    std::size_t begin = 0;
    std::vector<Place> places{}; ///< For each Step from `begin` on.

    const Place& placeOf(std::size_t step) const { return places.at(step - begin); }
    std::size_t quietSteps() const;
};

/// Costs the size of the stage's Steps. Throws only Cancelled.
PassSummary summarise(const std::shared_ptr<const Trace>& trace, std::size_t stage, const Progress& progress = {});

/// Whether a Step of this stage means nothing.
bool isQuiet(const Stage& stage, const Step& step);

/// "transformers made 49 fusions of 4 kinds."
std::string headlineOf(const StageRun& run, const PassSummary& summary);
/// "Operators 810 → 86", "kernels 517 → 85", "memory traffic −61%"
std::vector<std::string> figuresOf(const Trace& trace, const StageRun& run);
/// "In layer.0 to layer.11", "−216 kernels", "−38 MB"
std::vector<std::string> figuresOf(const PassSummary::Kind& kind);

} // namespace fuselens::trace
