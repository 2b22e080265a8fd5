#pragma once

#include "core/base/progress.h"

#include <QObject>
#include <QPointer>
#include <QString>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <utility>
#include <vector>

namespace fuselens::ui {

class ThreadPool;
class Job;

/// All the work of one Document that runs off the UI thread. Start work through a Job.
class Jobs : public QObject {
    Q_OBJECT

public:
    enum class Kind : std::uint8_t {
        Awaited,    ///< The user is waiting for it: the window shows its progress, with Cancel.
        Background, ///< Mentioned only in the status bar.
        Saving,     ///< As Awaited, but it runs to its end when another file is opened or the window closes.
    };
    struct Status {
        QString label;
        Kind kind = Kind::Awaited;
        double fraction = -1; ///< Negative if not known.
    };

    explicit Jobs(QObject* parent = nullptr);
    /// Cancels all but saving, and waits for the threads.
    ~Jobs() override;

    /// Oldest first.
    std::vector<Status> running() const;
    bool isIdle() const { return entries_.empty(); }
    bool isRunning(Kind kind) const;

    /// As the Cancel button does: each job's onCancelled is called.
    void cancel(Kind kind);
    /// For when the results would be about a file that is no longer open. Saving goes on, and nobody is called.
    void abandon();

signals:
    /// A job began or ended.
    void changed();
    /// A job with no handler of its own threw.
    void failed(const QString& message);

private:
    friend class Job;
    using Delivery = std::function<void()>;
    struct Entry {
        QString label;
        Kind kind;
        Progress progress;
        std::function<void(const QString&)> onFailed;
        std::function<void()> onCancelled;
    };

    std::uint64_t start(Entry entry, std::function<Delivery(const Progress&)> work);
    void finish(std::uint64_t number, const Delivery& delivery, const QString& failure);
    void drop(std::uint64_t number);

    std::map<std::uint64_t, Entry> entries_;
    std::uint64_t lastNumber_ = 0;
    std::unique_ptr<ThreadPool> pool_;
};

/// One kind of work, of which only the latest run counts. Keep it as a member of whatever takes the result: starting
/// again, cancelling, destroying it or opening another file stops the run and drops its result.
///
///     job_.start(tr("Evaluating"),
///                [state = document.cursor().after()](const Progress& progress) { return evaluate(state, progress); },
///                [this](Values values) { show(values); });
class Job {
public:
    explicit Job(Jobs& jobs, Jobs::Kind kind = Jobs::Kind::Awaited) : jobs_(&jobs), kind_(kind) {}
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;
    ~Job() { cancel(); }

    /// `work(progress)` runs on another thread, so it must capture snapshots by value. `done(result)` runs on this one.
    template <typename Work, typename Done> void start(const QString& label, Work work, Done done)
    {
        launch(label, [work = std::move(work), done = std::move(done)](const Progress& progress) -> Jobs::Delivery {
            auto result = std::make_shared<decltype(work(progress))>(work(progress));
            return [result, done] { done(std::move(*result)); };
        });
    }

    void cancel();
    bool isRunning() const;

    /// Gets what() of whatever the work throws. Without it, the window shows that as an error.
    std::function<void(const QString& message)> onFailed;
    /// The user pressed Cancel.
    std::function<void()> onCancelled;

private:
    void launch(const QString& label, std::function<Jobs::Delivery(const Progress&)> work);

    QPointer<Jobs> jobs_;
    Jobs::Kind kind_;
    std::uint64_t number_ = 0;
};

} // namespace fuselens::ui
