#pragma once

#include "core/base/progress.h"
#include "core/rewrite/rewriter.h"

#include <cstdint>
#include <functional>

namespace fuselens::trace {

enum class Pieces : std::uint8_t {
    Local, ///< A Step for each place where the graphs differ.
    One,
};

/// Turns the Rewriter's graph into `target`, down to its names, annotations and GraphInfo. Nodes that were kept or
/// changed keep their ids. Each Step goes to `commit` complete with its Edits; there is none if the graphs are equal.
///
/// Renamings and annotations ride along with the last Step, and mark no node as changed.
void applyDifference(Rewriter& rewriter, const Graph& target, const std::function<void(Step step)>& commit,
                     const Progress& progress = {}, Pieces pieces = Pieces::Local);

/// Whether a Step left the program as it was, and touched only names and annotations.
inline bool onlyRenames(const Step& step)
{
    return step.consumed.empty() && step.produced.empty() && step.changed.empty();
}

} // namespace fuselens::trace
