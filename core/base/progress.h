#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

namespace fuselens {

/// Thrown out of a job whose Progress was cancelled. Not a std::exception, so no handler of failures swallows it.
struct Cancelled {};

/// The link between a long job and whoever waits for it. Copies share one state, and any thread may use any copy.
class Progress {
public:
    void cancel() const { state_->cancelled = true; }
    bool cancelled() const { return state_->cancelled; }

    /// The share of the current phase that is done, or a negative number when the job has not said.
    double fraction() const { return state_->fraction; }

    /// For the job to call often. Throws Cancelled.
    void check() const
    {
        if (cancelled())
            throw Cancelled{};
    }

    /// As check(), and says how far the job is.
    void report(std::size_t done, std::size_t total) const
    {
        check();
        state_->fraction.store(total == 0 ? 1 : static_cast<double>(done) / static_cast<double>(total),
                               std::memory_order_relaxed);
    }

private:
    struct State {
        std::atomic<bool> cancelled = false;
        std::atomic<double> fraction = -1;
    };
    std::shared_ptr<State> state_ = std::make_shared<State>();
};

} // namespace fuselens
