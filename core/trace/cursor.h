#pragma once

#include "core/trace/trace.h"

#include <memory>

namespace fuselens::trace {

/// A position in a Trace, with the graph there and the one a Step earlier. Moving by one Step costs the size of that
/// Step, and a jump goes from the nearest checkpoint. A copy is cheap, and moves on its own.
class Cursor {
public:
    explicit Cursor(std::shared_ptr<const Trace> trace, std::size_t position = 0);

    const Trace& trace() const { return *trace_; }
    const std::shared_ptr<const Trace>& sharedTrace() const { return trace_; }
    std::size_t position() const { return after_.position; }

    /// Past the last position, goes to the last.
    void seek(std::size_t position);

    const State& after() const { return after_.state; }
    /// At position 0, the same graph as after().
    const State& before() const { return before_.state; }
    /// The Step from before() to after(); null at position 0.
    const Step* step() const;
    const Verdict& verdict() const { return trace_->verdict(position()); }

    /// The findings on after(), with any of the rule `interface` on the Step that led there. Errors come first.
    std::vector<lint::Finding> findings() const;

private:
    struct Walker {
        State state;
        std::size_t position = 0;
    };
    void move(Walker& walker, std::size_t goal) const;

    std::shared_ptr<const Trace> trace_;
    Walker before_;
    Walker after_;
};

} // namespace fuselens::trace
