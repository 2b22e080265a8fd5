#include "ui/document/value_checks.h"

#include "core/base/internal_error.h"
#include "core/judge/verify.h"

#include <algorithm>
#include <mutex>

namespace fuselens::ui {

namespace {

constexpr int collectionMilliseconds = 120;

/// A verdict on the Steps from `begin` up to `end`.
struct Reached {
    std::size_t begin, end;
    std::shared_ptr<const eval::Comparison> verdict;
};

Reached check(trace::Cursor& cursor, std::size_t step, const Progress& progress)
{
    const trace::StageRun& run = cursor.trace().runs()[cursor.trace().runOfStep(step)];
    Reached reached = run.stage.judgedAsWhole() ? Reached{run.begin, run.end, {}} : Reached{step, step + 1, {}};
    cursor.seek(reached.end);
    try {
        reached.verdict = std::make_shared<eval::Comparison>(trace::verifyStep(cursor, progress));
    } catch (const std::exception&) {
        reached.verdict = std::make_shared<eval::Comparison>(eval::Comparison::notChecked(messageOfCurrentException()));
    }
    return reached;
}

bool sameInputs(const eval::Inputs& a, const eval::Inputs& b)
{
    return a.seed == b.seed && a.memoryLimit == b.memoryLimit && a.tensors == b.tensors;
}

} // namespace

/// What the two threads share.
struct ValueChecks::Exchange {
    std::atomic<std::size_t> preferred = 0;
    std::mutex mutex;
    std::vector<Reached> reached;

    void checkAll(trace::Cursor cursor, std::vector<bool> done, const Progress& progress)
    {
        for (std::size_t next = 0; next < done.size();) {
            if (done[next]) {
                ++next;
                continue;
            }
            progress.report(next, done.size());
            const std::size_t wanted = preferred;
            const Reached latest = check(cursor, wanted < done.size() && !done[wanted] ? wanted : next, progress);
            for (std::size_t step = latest.begin; step < latest.end; ++step)
                done[step] = true;
            const std::lock_guard lock(mutex);
            reached.push_back(latest);
        }
    }
};

ValueChecks::ValueChecks(Jobs& jobs, QObject* parent) : QObject(parent), job_(jobs, Jobs::Kind::Background)
{
    collector_.setInterval(collectionMilliseconds);
    connect(&collector_, &QTimer::timeout, this, &ValueChecks::collect);
}

void ValueChecks::setTrace(std::shared_ptr<const trace::Trace> trace)
{
    std::size_t kept = 0;
    if (trace && trace_ && sameInputs(trace->pipeline().inputs, trace_->pipeline().inputs))
        kept = trace->sharedSteps(*trace_).value_or(0);
    verdicts_.resize(kept);
    verdicts_.resize(trace ? trace->stepCount() : 0);
    trace_ = std::move(trace);
    start();
}

void ValueChecks::prefer(std::size_t position)
{
    preferred_ = std::max<std::size_t>(position, 1) - 1;
    if (exchange_)
        exchange_->preferred = preferred_;
}

void ValueChecks::setEnabled(bool enabled)
{
    collect();
    enabled_ = enabled;
    start();
    emit changed();
}

const eval::Comparison* ValueChecks::verdictOn(std::size_t step) const
{
    return step < verdicts_.size() ? verdicts_[step].get() : nullptr;
}

void ValueChecks::start()
{
    job_.cancel();
    collector_.stop();
    exchange_.reset();
    std::vector<bool> done;
    for (const auto& verdict : verdicts_)
        done.push_back(verdict != nullptr);
    if (!enabled_ || std::find(done.begin(), done.end(), false) == done.end())
        return;

    exchange_ = std::make_shared<Exchange>();
    exchange_->preferred = preferred_;
    collector_.start();
    job_.start(
        tr("Checking values"),
        [exchange = exchange_, trace = trace_, done](const Progress& progress) {
            exchange->checkAll(trace::Cursor(trace), done, progress);
            return true;
        },
        [this](bool) { collect(); });
}

void ValueChecks::collect()
{
    if (!job_.isRunning())
        collector_.stop();
    if (!exchange_)
        return;
    std::vector<Reached> reached;
    {
        const std::lock_guard lock(exchange_->mutex);
        reached.swap(exchange_->reached);
    }
    for (const Reached& each : reached) {
        for (std::size_t step = each.begin; step < each.end; ++step)
            verdicts_[step] = each.verdict;
    }
    if (!reached.empty())
        emit changed();
}

} // namespace fuselens::ui
