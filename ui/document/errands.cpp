#include "ui/document/errands.h"

#include <QThreadPool>

namespace fuselens::ui {

/// Started once for each piece of work.
class Errands::Runner : public QRunnable {
public:
    explicit Runner(Errands& errands) : errands_(errands) { setAutoDelete(false); }

    void run() override
    {
        errands_.takeFrom(errands_.work_)();
        const std::scoped_lock finished(errands_.mutex_);
    }

private:
    Errands& errands_;
};

Errands::Errands(int mostThreads, QObject* parent)
    : QObject(parent), runner_(std::make_unique<Runner>(*this)), threads_(new QThreadPool(this))
{
    threads_->setMaxThreadCount(mostThreads);
    threads_->setExpiryTimeout(-1);
}

Errands::~Errands()
{
    threads_->waitForDone();
    const std::scoped_lock finished(mutex_);
}

void Errands::send(Task work)
{
    {
        const std::scoped_lock lock(mutex_);
        work_.push_back(std::move(work));
    }
    threads_->start(runner_.get());
}

void Errands::reply(Task delivery)
{
    {
        const std::scoped_lock lock(mutex_);
        replies_.push_back(std::move(delivery));
    }
    QMetaObject::invokeMethod(this, "deliver", Qt::QueuedConnection);
}

void Errands::deliver()
{
    takeFrom(replies_)();
}

Errands::Task Errands::takeFrom(std::deque<Task>& queue)
{
    const std::scoped_lock lock(mutex_);
    Task task = std::move(queue.front());
    queue.pop_front();
    return task;
}

} // namespace fuselens::ui
