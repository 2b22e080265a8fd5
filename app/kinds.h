#pragma once

#include "app/reports.h"
#include "core/trace/pass_summary.h"

/// Kinds of rewrite, as `run` and `diff` report them.
namespace fuselens::app {

/// {pass, title, count, quiet, steps, places}. Steps count from 1.
Json kindJson(const std::string& pass, const trace::RewriteKind& kind);
/// "  ×24  Add, LayerNormalization → SkipLayerNormalization  (in layer.0 to layer.11)"
std::string kindLine(const trace::RewriteKind& kind, const std::string& remark);

/// Those of every stage.
Json kindsJson(const std::shared_ptr<const trace::Trace>& trace);
/// The lines under a stage's own. `checks` has one for each Step of the Trace, or none.
void printKinds(const std::shared_ptr<const trace::Trace>& trace, std::size_t stage,
                const std::vector<eval::Comparison>& checks);

} // namespace fuselens::app
