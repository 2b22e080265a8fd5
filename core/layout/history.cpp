#include "core/layout/history.h"

namespace fuselens::layout {

History::History(const trace::Cursor& base, BlockId block, Grid grid, std::shared_ptr<const Folding> folding, Job& job)
    : trace_(base.sharedTrace()), block_(block), folding_(std::move(folding)), base_(base.position()), position_(base_),
      oldest_(base_), graph_(base.after().graph), drawing_(layOut({graph_, block_, folding_.get()}, grid, job)),
      saved_{{base_, drawing_}}
{
}

bool History::follow(std::shared_ptr<const trace::Trace> trace, std::shared_ptr<const Folding> folding)
{
    const std::optional<std::size_t> shared = trace->sharedSteps(*trace_);
    if (!shared || *shared < base_)
        return false;
    saved_.erase(saved_.upper_bound(*shared), saved_.end());
    if (*shared < oldest_)
        restore(*shared);
    for (; frontier() > *shared; patches_.pop_back()) {
        if (position_ == frontier())
            patches_[--position_ - oldest_].undo(drawing_);
        trace_->step(frontier() - 1).undo(graph_);
    }
    trace_ = std::move(trace);
    folding_ = std::move(folding);
    return true;
}

void History::restore(std::size_t position)
{
    const auto& [at, drawing] = *std::prev(saved_.upper_bound(position));
    oldest_ = position_ = at;
    patches_.clear();
    drawing_ = drawing;
    graph_ = trace::Cursor(trace_, at).after().graph;
}

const Drawing& History::at(std::size_t position, Job& job)
{
    // A saved Drawing costs a little for every band.
    const std::size_t spacing = std::max<std::size_t>(64, drawing_.bandCount() / 16);
    if (position < oldest_ || std::prev(saved_.upper_bound(position))->first > frontier() + 1)
        restore(position);
    while (position_ > position)
        patches_[--position_ - oldest_].undo(drawing_);
    while (position_ < std::min(position, frontier()))
        patches_[position_++ - oldest_].redo(drawing_);
    for (const std::size_t start = position_; position_ < position; ++position_) {
        job.progress.report(position_ - start, position - start);
        const Step& step = trace_->step(position_);
        step.redo(graph_);
        patches_.push_back(patch(drawing_, {graph_, block_, folding_.get()}, step, job));
        if (frontier() >= saved_.rbegin()->first + spacing)
            saved_.emplace(frontier(), drawing_);
        if (patches_.size() > 4 * spacing) {
            patches_.pop_front();
            ++oldest_;
        }
    }
    return drawing_;
}

} // namespace fuselens::layout
