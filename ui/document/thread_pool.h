#pragma once

#include <QObject>

#include <deque>
#include <functional>
#include <mutex>

class QThreadPool;

namespace fuselens::ui {

/// Runs tasks on other threads, and their replies on its own.
///
/// Qt only wakes the threads. All that they share passes under a std::mutex, which ThreadSanitizer can see and Qt's own
/// locks are not.
class ThreadPool : public QObject {
    Q_OBJECT

public:
    using Task = std::function<void()>;

    /// With one thread, work is done in the order in which it was sent.
    explicit ThreadPool(int mostThreads, QObject* parent = nullptr);
    /// Waits for all the work, and drops the replies.
    ~ThreadPool() override;

    void send(Task work);
    /// From any thread.
    void reply(Task delivery);

private:
    class Runner;

    Q_INVOKABLE void deliver();
    Task takeFrom(std::deque<Task>& queue);

    std::mutex mutex_;
    std::deque<Task> work_, replies_;
    std::unique_ptr<Runner> runner_;
    QThreadPool* threads_;
};

} // namespace fuselens::ui
