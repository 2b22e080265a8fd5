#include "core/layout/history.h"

namespace fuselens::layout {

History::History(const trace::Cursor& base, BlockId block, Grid grid, std::shared_ptr<const Folding> folding, Job& job)
    : trace_(base.sharedTrace()), block_(block), folding_(std::move(folding)), base_(base.position()), position_(base_),
      graph_(base.after().graph), drawing_(layOut({graph_, block_, folding_.get()}, grid, job))
{
}

bool History::follow(std::shared_ptr<const trace::Trace> trace, std::shared_ptr<const Folding> folding)
{
    const std::optional<std::size_t> shared = trace->sharedSteps(*trace_);
    if (!shared || *shared < base_)
        return false;
    for (; frontier() > *shared; patches_.pop_back()) {
        if (position_ == frontier())
            patches_[--position_ - base_].undo(drawing_);
        trace_->step(frontier() - 1).undo(graph_);
    }
    trace_ = std::move(trace);
    folding_ = std::move(folding);
    return true;
}

const Drawing& History::at(std::size_t position, Job& job)
{
    while (position_ > position)
        patches_[--position_ - base_].undo(drawing_);
    while (position_ < std::min(position, frontier()))
        patches_[position_++ - base_].redo(drawing_);
    for (const std::size_t start = position_; position_ < position; ++position_) {
        job.progress.report(position_ - start, position - start);
        const Step& step = trace_->step(position_);
        step.redo(graph_);
        patches_.push_back(patch(drawing_, {graph_, block_, folding_.get()}, step, job));
    }
    return drawing_;
}

} // namespace fuselens::layout
