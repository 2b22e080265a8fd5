#pragma once

#include "core/layout/patch.h"
#include "core/trace/cursor.h"

#include <deque>
#include <map>

namespace fuselens::layout {

/// The drawings of one block along a Trace: a fresh one at a base position, and a Patch for each later Step. So the
/// drawing at a position is the same however it is reached, and a move costs the size of the Steps passed. A Patch
/// holds whole bands, so only the latest are kept; earlier ones are made again from a saved Drawing.
class History {
public:
    /// The base is the cursor's position. `folding` may be null.
    History(const trace::Cursor& base, BlockId block, Grid grid, std::shared_ptr<const Folding> folding, Job& job);

    std::size_t base() const { return base_; }

    /// Goes over to another Trace, keeping the patches for the Steps that the two share; `folding` must agree with the
    /// old one on those. False, with nothing changed, if the two part ways before the base.
    bool follow(std::shared_ptr<const trace::Trace> trace, std::shared_ptr<const Folding> folding);

    /// For a position from the base to the end of the Trace. After Cancelled, the History must be dropped.
    const Drawing& at(std::size_t position, Job& job);

private:
    std::size_t frontier() const { return oldest_ + patches_.size(); }
    /// Drops the patches, and goes to the last saved Drawing at or before `position`.
    void restore(std::size_t position);

    std::shared_ptr<const trace::Trace> trace_;
    BlockId block_;
    std::shared_ptr<const Folding> folding_;
    std::size_t base_, position_;
    std::size_t oldest_; ///< The position before the first of the patches.
    Graph graph_;        ///< At the frontier.
    Drawing drawing_;
    std::deque<Patch> patches_;
    std::map<std::size_t, Drawing> saved_; ///< By position.
};

} // namespace fuselens::layout
