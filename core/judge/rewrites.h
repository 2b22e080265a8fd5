#pragma once

#include "core/judge/explanation.h"

#include <memory>
#include <mutex>

namespace fuselens::judge {

/// The outcomes of the excerpts that have been searched, so that a rewrite which recurs in each layer is run once.
class Memo {
public:
    std::optional<Outcome> find(const std::string& key) const;
    void add(std::string key, Outcome outcome, std::vector<Tensor> held);

private:
    mutable std::mutex mutex_;
    std::unordered_map<std::string, std::pair<Outcome, std::vector<Tensor>>> outcomes_;
};

/// Judges the rewrites of one Change. Each is searched alone; one that differs is then grown by its neighbours, which
/// may make it right, and at last confirmed on the whole graphs if they can be afforded. Methods throw only Cancelled.
class RewriteJudge {
public:
    RewriteJudge(Change change, trace::Effort effort, std::shared_ptr<Memo> memo);

    const Change& change() const { return change_; }
    eval::Comparison judge(const std::vector<NodeId>& touched, const Progress& progress);
    /// The verdict on the whole graphs. With `onlyIfCheap`, it is "not checked" for any but small ones, or those whose
    /// inputs are given.
    eval::Comparison judgeWhole(bool onlyIfCheap, const Progress& progress);
    /// What the whole graphs give on the given or on ordinary inputs. Null if they cannot be run.
    std::shared_ptr<const std::array<Run, 2>> outputs(const Progress& progress);

private:
    struct Attempt {
        Excerpt excerpt{};
        Outcome outcome{};
        double work = 0;
        std::size_t members = 0;
    };
    /// Thrown when a shared call turns out to have no kernel, so that the region is cut around it.
    struct Retry {};

    eval::Comparison judgeRegion(const std::vector<NodeId>& touched);
    Attempt attempt(const Region& region, double mostWork, const Trial* hint = nullptr);
    void searchIn(Attempt& attempt, double budget, const Trial* hint);
    Attempt settled(Region& region, Attempt local);
    std::optional<Attempt> grown(Region& region, const Attempt& local);
    eval::Comparison confirmed(const Attempt& local);
    const Attempt& whole(double mostWork, const Trial* hint = nullptr);
    std::vector<std::string> unseenWeights(const Excerpt& excerpt);
    eval::Comparison verdictOf(const Attempt& attempt, std::string_view where);

    Change change_;
    double scale_;
    std::uint64_t rounds_;
    std::shared_ptr<Memo> memo_;
    std::optional<std::set<std::string>> unseen_;
    std::size_t spent_ = 0; ///< The nodes of all regions so far.
    std::optional<double> wholeWork_;
    std::optional<Attempt> whole_;
    std::set<std::string_view> wholeHints_;
    std::optional<std::shared_ptr<const std::array<Run, 2>>> outputs_;
};

} // namespace fuselens::judge
