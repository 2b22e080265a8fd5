#include "ui/document/thread_pool.h"

#include <QThreadPool>

namespace fuselens::ui {

/// Started once for each piece of work.
class ThreadPool::Runner : public QRunnable {
public:
    explicit Runner(ThreadPool& pool) : pool_(pool) { setAutoDelete(false); }

    void run() override
    {
        pool_.takeFrom(pool_.work_)();
        const std::scoped_lock finished(pool_.mutex_);
    }

private:
    ThreadPool& pool_;
};

ThreadPool::ThreadPool(int mostThreads, QObject* parent)
    : QObject(parent), runner_(std::make_unique<Runner>(*this)), threads_(new QThreadPool(this))
{
    threads_->setMaxThreadCount(mostThreads);
    threads_->setExpiryTimeout(-1);
}

ThreadPool::~ThreadPool()
{
    threads_->waitForDone();
    const std::scoped_lock finished(mutex_);
}

void ThreadPool::send(Task work)
{
    {
        const std::scoped_lock lock(mutex_);
        work_.push_back(std::move(work));
    }
    threads_->start(runner_.get());
}

void ThreadPool::reply(Task delivery)
{
    {
        const std::scoped_lock lock(mutex_);
        replies_.push_back(std::move(delivery));
    }
    QMetaObject::invokeMethod(this, "deliver", Qt::QueuedConnection);
}

void ThreadPool::deliver()
{
    takeFrom(replies_)();
}

ThreadPool::Task ThreadPool::takeFrom(std::deque<Task>& queue)
{
    const std::scoped_lock lock(mutex_);
    Task task = std::move(queue.front());
    queue.pop_front();
    return task;
}

} // namespace fuselens::ui
