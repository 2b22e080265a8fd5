#include "ui/document/jobs.h"

#include "core/base/internal_error.h"
#include "ui/document/thread_pool.h"

#include <algorithm>

namespace fuselens::ui {

namespace {

/// More than there are kinds of job, so that a long one never holds up a short one.
constexpr int threadLimit = 16;

} // namespace

Jobs::Jobs(QObject* parent) : QObject(parent), pool_(std::make_unique<ThreadPool>(threadLimit)) {}

Jobs::~Jobs()
{
    blockSignals(true);
    abandon();
}

std::vector<Jobs::Status> Jobs::running() const
{
    std::vector<Status> statuses;
    for (const auto& [number, entry] : entries_)
        statuses.push_back({entry.label, entry.kind, entry.progress.fraction()});
    return statuses;
}

bool Jobs::isRunning(Kind kind) const
{
    return std::ranges::any_of(entries_, [&](const auto& numbered) { return numbered.second.kind == kind; });
}

void Jobs::cancel(Kind kind)
{
    std::vector<std::uint64_t> numbers;
    for (const auto& [number, entry] : entries_) {
        if (entry.kind == kind)
            numbers.push_back(number);
    }
    // One job's handler may end another.
    for (const std::uint64_t number : numbers) {
        const auto held = entries_.extract(number);
        if (held.empty())
            continue;
        held.mapped().progress.cancel();
        if (held.mapped().onCancelled)
            held.mapped().onCancelled();
    }
    emit changed();
}

void Jobs::abandon()
{
    std::erase_if(entries_, [](const auto& numbered) {
        if (numbered.second.kind == Kind::Saving)
            return false;
        numbered.second.progress.cancel();
        return true;
    });
    emit changed();
}

std::uint64_t Jobs::start(Entry entry, std::function<Delivery(const Progress&)> work)
{
    const std::uint64_t number = ++lastNumber_;
    pool_->send([this, &pool = *pool_, number, progress = entry.progress, work = std::move(work)] {
        Delivery delivery;
        QString failure;
        try {
            progress.check();
            delivery = work(progress);
        } catch (const Cancelled&) {
            // With neither a delivery nor a failure, the job only ends.
        } catch (const std::bad_alloc&) {
            failure = tr("There is not enough memory.");
        } catch (const std::exception&) {
            failure = QString::fromStdString(messageOfCurrentException());
        }
        pool.reply([this, number, delivery = std::move(delivery), failure] { finish(number, delivery, failure); });
    });
    entries_.emplace(number, std::move(entry));
    emit changed();
    return number;
}

void Jobs::finish(std::uint64_t number, const Delivery& delivery, const QString& failure)
{
    const auto held = entries_.extract(number);
    if (held.empty())
        return;
    if (delivery)
        delivery();
    else if (!failure.isEmpty() && held.mapped().onFailed)
        held.mapped().onFailed(failure);
    else if (!failure.isEmpty())
        emit failed(failure);
    emit changed();
}

void Jobs::drop(std::uint64_t number)
{
    const auto held = entries_.extract(number);
    if (held.empty())
        return;
    if (held.mapped().kind != Kind::Saving)
        held.mapped().progress.cancel();
    emit changed();
}

void Job::cancel()
{
    if (jobs_)
        jobs_->drop(number_);
}

bool Job::isRunning() const
{
    return jobs_ && jobs_->entries_.contains(number_);
}

void Job::launch(const QString& label, std::function<Jobs::Delivery(const Progress&)> work)
{
    cancel();
    if (jobs_)
        number_ = jobs_->start({label, kind_, Progress(), onFailed, onCancelled}, std::move(work));
}

} // namespace fuselens::ui
