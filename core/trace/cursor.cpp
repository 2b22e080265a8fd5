#include "core/trace/cursor.h"

#include <algorithm>
#include <utility>

namespace fuselens::trace {

Cursor::Cursor(std::shared_ptr<const Trace> trace, std::size_t position)
    : trace_(std::move(trace)), before_{trace_->input()}, after_{trace_->input()}
{
    seek(position);
}

void Cursor::seek(std::size_t position)
{
    position = std::min(position, trace_->stepCount());
    move(after_, position);
    move(before_, position == 0 ? 0 : position - 1);
}

void Cursor::move(Walker& walker, std::size_t goal) const
{
    const auto distance = [&](std::size_t from) { return from < goal ? goal - from : from - goal; };
    const auto& checkpoints = trace_->checkpoints_;
    auto nearest = std::ranges::lower_bound(checkpoints, goal, {}, &Trace::Checkpoint::position);
    if (nearest != checkpoints.begin() && distance(std::prev(nearest)->position) < distance(nearest->position))
        --nearest;
    if (distance(nearest->position) < distance(walker.position))
        walker = {*nearest->state, nearest->position};

    State& state = walker.state;
    while (walker.position != goal) {
        const bool forward = walker.position < goal;
        const Trace::Record& record = *trace_->records_[forward ? walker.position++ : --walker.position];
        if (forward) {
            record.step.redo(state.graph);
            for (const auto& change : record.changes)
                state.findings.set(change.node, change.after);
        } else {
            record.step.undo(state.graph);
            for (auto change = record.changes.rbegin(); change != record.changes.rend(); ++change)
                state.findings.set(change->node, change->before);
        }
        state.types.update(state.graph, footprintOf(record.step.edits));
    }
}

const Step* Cursor::step() const
{
    return position() == 0 ? nullptr : &trace_->step(position() - 1);
}

std::vector<lint::Finding> Cursor::findings() const
{
    std::vector<lint::Finding> found = after().findings.all(after().graph);
    auto at = found.begin() + static_cast<std::ptrdiff_t>(after().findings.errorCount());
    for (const lint::Finding& finding : verdict().introduced) {
        if (finding.rule == "interface")
            at = found.insert(at, finding) + 1;
    }
    // Between the Steps of a stage that is judged as a whole, a finding can outlive a node that it refers to.
    for (lint::Finding& finding : found)
        std::erase_if(finding.related, [&](NodeId id) { return !after().graph.contains(id); });
    return found;
}

} // namespace fuselens::trace
