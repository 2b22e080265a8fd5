#include "ui/document/value_checks.h"

#include "core/base/internal_error.h"

#include <algorithm>
#include <mutex>

namespace fuselens::ui {

namespace {

constexpr int collectionMilliseconds = 120;

struct Reached {
    std::size_t step;
    std::shared_ptr<const eval::Comparison> verdict;
};

eval::Comparison check(judge::Judge& judge, std::size_t step, const Progress& progress)
{
    try {
        return judge.ofStep(step, progress);
    } catch (const std::exception&) {
        return eval::Comparison::notChecked(messageOfCurrentException());
    }
}

bool areJudgedAlike(const trace::Pipeline& a, const trace::Pipeline& b)
{
    return a.judging == b.judging && a.inputs.seed == b.inputs.seed && a.inputs.memoryLimit == b.inputs.memoryLimit
        && a.inputs.tensors == b.inputs.tensors;
}

} // namespace

/// What the two threads share.
struct ValueChecks::Exchange {
    std::atomic<std::size_t> preferred = 0;
    std::mutex mutex;
    std::vector<Reached> reached;

    void checkAll(judge::Judge& judge, std::vector<bool> done, const Progress& progress)
    {
        for (std::size_t next = 0; next < done.size();) {
            if (done[next]) {
                ++next;
                continue;
            }
            progress.report(next, done.size());
            const std::size_t wanted = preferred;
            const std::size_t step = wanted < done.size() && !done[wanted] ? wanted : next;
            const Reached latest{step, std::make_shared<const eval::Comparison>(check(judge, step, progress))};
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
    if (trace && judge_ && areJudgedAlike(trace->pipeline(), judge_->trace()->pipeline()))
        kept = trace->sharedSteps(*judge_->trace()).value_or(0);
    verdicts_.resize(kept);
    verdicts_.resize(trace ? trace->stepCount() : 0);
    judge_ = trace ? std::make_shared<judge::Judge>(std::move(trace), judge_.get()) : nullptr;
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
        [exchange = exchange_, judge = judge_, done](const Progress& progress) {
            exchange->checkAll(*judge, done, progress);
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
    for (const Reached& each : reached)
        verdicts_[each.step] = each.verdict;
    if (!reached.empty())
        emit changed();
}

} // namespace fuselens::ui
