#include "core/layout/worker_pool.h"

#include "core/layout/channel.h"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace fuselens::layout {

using Clock = std::chrono::steady_clock;

std::string defaultWorkerProgram()
{
    std::error_code error;
    const auto folder = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
    const auto beside = folder / "fuselens-layout-worker";
    return std::filesystem::exists(beside, error) ? beside : folder / "../libexec/fuselens" / beside.filename();
}

/// One process, whose standard input is a socket for both questions and answers.
class WorkerPool::Worker {
public:
    explicit Worker(const WorkerSettings& settings)
    {
        std::array<int, 2> ends{};
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
            return;
        socket_ = ends[0];
        const timeval limit{settings.timeLimit.count() / 1000, settings.timeLimit.count() % 1000 * 1000};
        setsockopt(socket_, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
        setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);

        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
        std::string program = settings.program;
        const std::array<char*, 2> arguments{program.data(), nullptr};
        if (posix_spawn(&process_, program.c_str(), &actions, nullptr, arguments.data(), environ) != 0)
            process_ = 0;
        posix_spawn_file_actions_destroy(&actions);
        close(ends[1]);
    }

    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    ~Worker()
    {
        if (started()) {
            kill(process_, SIGKILL);
            waitpid(process_, nullptr, 0);
        }
        if (socket_ >= 0)
            close(socket_);
    }

    bool started() const { return process_ > 0; }
    int process() const { return process_; }
    pollfd watch() const { return {socket_, POLLIN, 0}; }

    /// Whether it has answered, or died.
    bool hasNews() const
    {
        pollfd watched = watch();
        return poll(&watched, 1, 0) > 0;
    }

    bool ask(const LayeredGraph& graph) const
    {
        std::vector<std::uint32_t> words = graph.encode();
        words.insert(words.begin(), static_cast<std::uint32_t>(words.size()));
        return sendAll(socket_, std::as_bytes(std::span(words)));
    }

    std::optional<Positions> answer(const LayeredGraph& graph) const
    {
        Positions positions(graph.cells.size());
        if (!receiveAll(socket_, std::as_writable_bytes(std::span(positions)))
            || !std::ranges::all_of(positions, [](float position) { return std::isfinite(position); }))
            return std::nullopt;
        return positions;
    }

private:
    pid_t process_ = 0;
    int socket_ = -1;
};

/// One call of place(). Workers that are still busy when it is cancelled end with it.
class WorkerPool::Batch {
public:
    Batch(WorkerPool& pool, const std::vector<LayeredGraph>& graphs) : pool_(pool), graphs_(graphs)
    {
        answers_.positions.resize(graphs.size());
    }

    Answers run(const Progress& progress) &&
    {
        for (handOut(); !jobs_.empty(); handOut()) {
            progress.report(next_ - jobs_.size(), graphs_.size());
            std::vector<pollfd> watched;
            for (const Job& job : jobs_)
                watched.push_back(job.worker->watch());
            poll(watched.data(), watched.size(), 20);
            std::erase_if(jobs_, [this](Job& job) { return settle(job); });
        }
        return std::move(answers_);
    }

private:
    struct Job {
        std::unique_ptr<Worker> worker;
        std::size_t graph;
        Clock::time_point deadline;
    };

    void handOut()
    {
        while (next_ < graphs_.size() && jobs_.size() < pool_.settings_.most && failuresInARow_ < 3) {
            Job job{takeWorker(), next_++, Clock::now() + pool_.settings_.timeLimit};
            if (!job.worker->started())
                fail(pool_.settings_.program + " could not be started");
            else if (!job.worker->ask(graphs_[job.graph]))
                fail("it stopped");
            else
                jobs_.push_back(std::move(job));
        }
    }

    std::unique_ptr<Worker> takeWorker()
    {
        std::erase_if(pool_.idle_, [](const auto& worker) { return worker->hasNews(); });
        if (pool_.idle_.empty())
            return std::make_unique<Worker>(pool_.settings_);
        std::unique_ptr<Worker> worker = std::move(pool_.idle_.back());
        pool_.idle_.pop_back();
        return worker;
    }

    /// Whether the job is over.
    bool settle(Job& job)
    {
        if (!job.worker->hasNews()) {
            if (Clock::now() < job.deadline)
                return false;
            fail("it ran past its time limit");
        } else if (auto positions = job.worker->answer(graphs_[job.graph])) {
            answers_.positions[job.graph] = std::move(positions);
            pool_.idle_.push_back(std::move(job.worker));
            failuresInARow_ = 0;
        } else {
            fail("it stopped");
        }
        return true;
    }

    void fail(std::string cause)
    {
        answers_.failure = std::move(cause);
        ++failuresInARow_;
    }

    WorkerPool& pool_;
    const std::vector<LayeredGraph>& graphs_;
    Answers answers_;
    std::vector<Job> jobs_;
    std::size_t next_ = 0;
    int failuresInARow_ = 0;
};

WorkerPool::WorkerPool(WorkerSettings settings) : settings_(std::move(settings))
{
    if (settings_.most == 0)
        settings_.most = std::clamp(std::thread::hardware_concurrency(), 1U, 4U);
}

WorkerPool::~WorkerPool() = default;

WorkerPool::Answers WorkerPool::place(const std::vector<LayeredGraph>& graphs, const Progress& progress)
{
    return Batch(*this, graphs).run(progress);
}

std::vector<int> WorkerPool::processIds() const
{
    std::vector<int> ids;
    for (const auto& worker : idle_)
        ids.push_back(worker->process());
    return ids;
}

} // namespace fuselens::layout
