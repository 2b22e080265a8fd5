#include "core/judge/rewrites.h"

#include "core/base/wording.h"
#include "core/ir/dialect.h"
#include "core/ir/traversal.h"
#include "core/judge/hidden_weights.h"
#include "core/judge/shrinking.h"
#include "core/judge/witness.h"

#include <fmt/format.h>

#include <algorithm>

namespace fuselens::judge {

namespace {

using eval::Comparison;

// In units of workOf, at normal effort. The limits are on one run of both graphs, and the budgets on all trials.
constexpr double regionBudget = 8e6, largestRegion = 4e8, largestGrowth = 6e6;
constexpr double wholeBudget = 6e7, cheapWhole = 5e6, largestConfirmation = 1.5e8, largestWhole = 2e9;
constexpr std::size_t fewestTrials = 3;

std::vector<std::size_t> openProbes(const Excerpt& excerpt, const std::set<std::size_t>& probes)
{
    std::vector<std::size_t> open;
    for (const std::size_t probe : probes) {
        if (!excerpt.probes[probe].isFinal())
            open.push_back(excerpt.probeInRegion[probe]);
    }
    return open;
}

std::string triedText(const Outcome& outcome, bool isShrunk, std::string_view where)
{
    if (outcome.isExhaustive)
        return fmt::format("every input of {}", where);
    if (outcome.trials == 0)
        return "nothing had to be run: every reader gets the value that it got before";
    return fmt::format("{} of {}{}, on {}", counted(outcome.trials, "trial"), where,
                       isShrunk ? ", cut to smaller sizes" : "", fmt::join(outcome.labels, "; "));
}

/// Whether the nodes lie in a function that the module offers and its main function never calls.
bool areInUncalledFunction(const Change& change, const std::vector<NodeId>& nodes)
{
    return traitsOf(change.graphs[after]).renumbersDumps && traitsOf(change.graphs[after]).sharesBodies
        && std::ranges::any_of(nodes, [&](NodeId id) {
               const Graph& graph = change.graphs[change.graphs[after].contains(id) ? after : before];
               const NodeId top = graph.contains(id) ? ancestorIn(graph, Graph::root, id) : NodeId();
               return top && top != id && graph.node(top).kind == NodeKind::Parameter;
           });
}

/// Whether the first difference is in a weight, which a pass may change for good reason.
bool differsInWeight(const Change& change, const Excerpt& excerpt, const Outcome& outcome)
{
    const Graph& graph = change.graphs[after];
    const NodeId source =
        outcome.differing.empty() ? NodeId() : graph.producer(excerpt.probes[*outcome.differing.begin()].values[after]);
    return source && graph.node(source).kind == NodeKind::Parameter;
}

/// Narrow floats round so much that a real difference may drown on its way to the outputs.
bool hasNarrowFloats(const Excerpt& excerpt)
{
    return std::ranges::any_of(excerpt.graphs[before].nodes().toVector(), [&](NodeId id) {
        const ValueId result = excerpt.graphs[before].node(id).result();
        const DType dtype = result ? excerpt.graphs[before].value(result).type.dtype : DType::Unknown;
        return isFloat(dtype) && infoOf(dtype).bits < 32;
    });
}

} // namespace

std::optional<Outcome> Memo::find(const std::string& key) const
{
    const std::scoped_lock lock(mutex_);
    const auto found = outcomes_.find(key);
    return found != outcomes_.end() ? std::optional(found->second.first) : std::nullopt;
}

void Memo::add(std::string key, Outcome outcome, std::vector<Tensor> held)
{
    constexpr std::size_t most = 4096;
    const std::scoped_lock lock(mutex_);
    if (outcomes_.size() >= most)
        outcomes_.clear();
    outcomes_.try_emplace(std::move(key), std::move(outcome), std::move(held));
}

RewriteJudge::RewriteJudge(Change change, trace::Effort effort, std::shared_ptr<Memo> memo)
    : change_(std::move(change)), scale_(effort == trace::Effort::Quick        ? 0.1
                                             : effort == trace::Effort::Normal ? 1
                                                                               : 16),
      rounds_(effort == trace::Effort::Thorough ? 8 : 1), memo_(std::move(memo))
{
}

Comparison RewriteJudge::judge(const std::vector<NodeId>& touched, const Progress& progress)
{
    const ops::Context context(change_.graphs[before].dialect(), change_.inputs.memoryLimit, progress);
    for (;;) {
        try {
            Comparison verdict = judgeRegion(touched);
            if (verdict.different() || !verdict.caveat.empty())
                verdict.likeness = likenessOf(change_, touched);
            return verdict;
        } catch (const Retry&) {
            progress.check();
        } catch (const Unevaluable& refusal) {
            return Comparison::notChecked(refusal.what());
        }
    }
}

Comparison RewriteJudge::judgeRegion(const std::vector<NodeId>& touched)
{
    // Between dumps that are many passes apart, each rewrite drags in much of the graph.
    const bool wholeRunsIt = !areInUncalledFunction(change_, touched);
    if (wholeRunsIt
        && static_cast<double>(spent_) > scale_ * static_cast<double>(50'000 + 8 * change_.graphs[after].nodeCount())) {
        if (const Attempt& all = whole(largestConfirmation * scale_); all.outcome.isChecked() && !all.outcome.isFault())
            return verdictOf(all, "the whole graph, since the rewrites are too entangled to run one by one");
    }
    std::optional<Region> region;
    Attempt local;
    try {
        region.emplace(change_, touched);
        local = attempt(*region, largestRegion * std::max(scale_, 1.0));
        // What comes before may be all that makes the inputs valid, or gives them a type.
        for (int depth = 1; !local.outcome.isChecked() && depth <= 4 && region->growUp(depth); depth *= 2) {
            if (Attempt wider = attempt(*region, largestGrowth * scale_); wider.outcome.isChecked())
                local = std::move(wider);
        }
        if (local.outcome.isSame())
            local = settled(*region, std::move(local));
    } catch (const Unevaluable& refusal) {
        local.outcome = {.refusal = refusal.what()};
    }
    if (!local.outcome.isChecked() && !wholeRunsIt)
        return Comparison::notChecked(local.outcome.refusal);
    if (!local.outcome.isChecked()) {
        // Running a large graph for each Step of a built-in pass would take hours.
        const Attempt& all = whole((change_.mayAssumeShapes ? wholeBudget : largestWhole) * scale_);
        const Comparison verdict = verdictOf(all, "the whole graph");
        return verdict.checked() ? verdict : Comparison::notChecked(local.outcome.refusal);
    }
    if (local.outcome.isSame() || !unseenWeights(local.excerpt).empty())
        return verdictOf(local, "the rewrite");
    if (Region readers = *region; differsInWeight(change_, local.excerpt, local.outcome)
        && readers.growDown(openProbes(local.excerpt, local.outcome.differing), 1)) {
        if (Attempt used = attempt(readers, largestRegion * scale_, &local.outcome.sighting->trial);
            used.outcome.isFault() && local.outcome.isFault()) {
            local = std::move(used);
            region = std::move(readers);
        }
    }
    const std::optional<Attempt> wider = grown(*region, local);
    const bool isOverruled = wider && !(wider->outcome.sighting && wider->outcome.isFault() == local.outcome.isFault());
    if (isOverruled && !wider->outcome.isFault()) {
        // What hid the fault may go on to hide the caveat too.
        if (wholeRunsIt && wider->outcome.sighting && wider->excerpt.needsNoStandIns()) {
            const Attempt& all = whole(cheapWhole * scale_, &wider->outcome.sighting->trial);
            if (all.outcome.isSame() && all.outcome.ranAll)
                return verdictOf(all, "the whole graph");
        }
        return verdictOf(*wider, "the rewrite and its neighbours");
    }
    const Attempt& found = isOverruled ? *wider : local;
    return wholeRunsIt ? confirmed(found) : verdictOf(found, "the rewrite");
}

RewriteJudge::Attempt RewriteJudge::attempt(const Region& region, double mostWork, const Trial* hint)
{
    Attempt made{.members = region.size()};
    spent_ += region.size();
    try {
        made.excerpt = excerptOf(region);
    } catch (const Unevaluable& refusal) {
        made.outcome.refusal = refusal.what();
        return made;
    }
    if (made.excerpt.probes.empty() && !made.excerpt.hasWrites)
        return made;
    std::vector<Tensor> held;
    std::string key = fmt::format("{} {} {} {}", scale_, change_.inputs.seed, hint != nullptr ? hint->label : "",
                                  likenessOf(made.excerpt, !change_.inputs.tensors.empty(), held));
    const std::optional<Outcome> known = memo_->find(key);
    if (known && known->isSame()) {
        made.outcome = *known;
        return made;
    }
    made.work = shrink(made.excerpt);
    if (made.work > mostWork)
        made.outcome.refusal = "the rewrite is too large to run; --effort thorough allows more";
    else if (known && known->isChecked())
        made.outcome = *known;
    else
        searchIn(made, regionBudget * scale_, hint);
    if (made.outcome.isChecked())
        memo_->add(std::move(key), made.outcome, std::move(held));
    return made;
}

void RewriteJudge::searchIn(Attempt& attempt, double budget, const Trial* hint)
{
    const auto affordable = static_cast<std::size_t>(budget / std::max(attempt.work, 1.0));
    const std::size_t fewest = attempt.work > largestConfirmation ? 1 : fewestTrials;
    attempt.outcome = search(attempt.excerpt, change_.inputs, std::max(affordable, fewest), rounds_, hint);
    const NodeId lacking = attempt.outcome.lackingKernel;
    const NodeId original = lacking ? attempt.excerpt.originalNodes[before].at(lacking.index) : NodeId();
    if (original && change_.isShared(original) && change_.graphs[before].node(original).kind == NodeKind::Call
        && change_.types[before].of(change_.graphs[before].node(original).result()).isKnown()
        && change_.lackingKernels.insert(original).second)
        throw Retry();
}

/// Follows other strides, storage or signs of zero through the readers that could see them or pass them on.
RewriteJudge::Attempt RewriteJudge::settled(Region& region, Attempt local)
{
    const auto follows = [](const ops::Meaning& meaning) {
        return meaning.has(ops::View | ops::MayAlias | ops::Elementwise | ops::InPlace | ops::Container);
    };
    for (int depth = 1; depth <= 8 && local.outcome.isSame(); depth *= 2) {
        if (!region.growDown(openProbes(local.excerpt, local.outcome.unsettled), depth, follows))
            break;
        Attempt wider = attempt(region, std::max(largestGrowth * scale_, 2 * local.work));
        if (!wider.outcome.isChecked())
            break;
        local = std::move(wider);
    }
    return local;
}

/// The widest region whose verdict can stand in for that on the rewrite alone.
std::optional<RewriteJudge::Attempt> RewriteJudge::grown(Region& region, const Attempt& local)
{
    const Sighting& first = *local.outcome.sighting;
    std::optional<Attempt> last;
    try {
        for (int depth = 1; depth <= 256; depth *= 2) {
            const Attempt& known = last ? *last : local;
            const std::vector<std::size_t> open = openProbes(known.excerpt, known.outcome.differing);
            const bool goesOn =
                std::ranges::any_of(open, [&](std::size_t probe) { return region.leadsToAnotherRewrite(probe); });
            if (depth > (!local.outcome.isFault() ? 2 : goesOn ? 256 : 8))
                break;
            const bool grewDown = region.growDown(open, depth);
            if (!region.growUp(depth) && !grewDown)
                break;
            Attempt wider = attempt(region, std::max(largestGrowth * scale_, 3 * local.work), &first.trial);
            if (!wider.outcome.isChecked() || (wider.outcome.sighting && !unseenWeights(wider.excerpt).empty()))
                break;
            if (wider.outcome.sighting && wider.outcome.isFault() == local.outcome.isFault()) {
                last = std::move(wider);
                continue;
            }
            // A slight or rare difference may only have drowned, or have become harder to reach.
            const bool isConvincing = wider.excerpt.isElementwise()
                || (first.isGross && !hasNarrowFloats(wider.excerpt)) || (first.isGross && depth <= 2)
                || wider.outcome.isFault();
            if (isConvincing)
                return wider.outcome.isSame() ? settled(region, std::move(wider)) : wider;
            break;
        }
    } catch (const Unevaluable&) {
        return last;
    }
    return last;
}

Comparison RewriteJudge::confirmed(const Attempt& local)
{
    const Sighting& sighting = *local.outcome.sighting;
    Comparison alone = verdictOf(local, "the rewrite");
    const Attempt& all = whole((local.outcome.isFault() ? largestConfirmation : cheapWhole) * scale_, &sighting.trial);
    if (!all.outcome.isChecked() || !unseenWeights(all.excerpt).empty())
        return alone;
    if (all.outcome.sighting && (all.outcome.isFault() || !local.outcome.isFault())) {
        bool showsFocus = false;
        Comparison there =
            explain(change_, all.excerpt, *all.outcome.sighting, focusOf(local.excerpt, local.outcome), &showsFocus);
        there.tried = alone.tried + "; then " + triedText(all.outcome, false, "the whole graph");
        // A caveat of another kind comes from another rewrite, and only passes through this one.
        const bool isOwn = local.outcome.isFault() || (showsFocus && there.caveat == alone.caveat);
        return isOwn && there.different() == alone.different() ? there : alone;
    }
    const bool mayDrown =
        hasNarrowFloats(all.excerpt) && !(sighting.isGross && all.outcome.ranAll && all.outcome.largest.first == 0);
    if (!local.outcome.isFault() || mayDrown || (!all.outcome.ranAll && !sighting.isGross))
        return alone;
    if (sighting.isGross || all.outcome.sighting)
        return verdictOf(all, "the whole graph");
    alone.verdict = Comparison::Verdict::Same;
    alone.caveat = "unreached";
    alone.reason += " No input of the whole graph was found that shows it.";
    alone.tried += "; then " + triedText(all.outcome, false, "the whole graph");
    return alone;
}

const RewriteJudge::Attempt& RewriteJudge::whole(double mostWork, const Trial* hint)
{
    static const Attempt tooLarge{.outcome = {.refusal = "the graphs are too large to run whole"}};
    if (!wholeWork_)
        wholeWork_ =
            workOf(change_.graphs[before], change_.types[before]) + workOf(change_.graphs[after], change_.types[after]);
    if (*wholeWork_ > mostWork)
        return tooLarge;
    const bool isNewHint = hint != nullptr && wholeHints_.insert(hint->label).second;
    if (whole_
        && (!isNewHint || !whole_->outcome.isChecked() || whole_->outcome.isFault()
            || std::ranges::count(whole_->outcome.labels, hint->label) > 0))
        return *whole_;
    for (;;) {
        whole_ = {.work = *wholeWork_};
        try {
            whole_->excerpt = excerptOf(Region::whole(change_));
            searchIn(*whole_, wholeBudget * scale_, hint);
            return *whole_;
        } catch (const Unevaluable& refusal) {
            whole_->outcome.refusal = refusal.what();
            return *whole_;
        } catch (const Retry&) {
            whole_.reset();
        }
    }
}

Comparison RewriteJudge::judgeWhole(bool onlyIfCheap, const Progress& progress)
{
    const ops::Context context(change_.graphs[before].dialect(), change_.inputs.memoryLimit, progress);
    const double mostWork = !onlyIfCheap ? largestWhole : change_.inputs.tensors.empty() ? cheapWhole : wholeBudget;
    try {
        return verdictOf(whole(mostWork * scale_), "the whole graph");
    } catch (const Unevaluable& refusal) {
        return Comparison::notChecked(refusal.what());
    }
}

std::shared_ptr<const std::array<Run, 2>> RewriteJudge::outputs(const Progress& progress)
{
    if (outputs_)
        return *outputs_;
    const ops::Context context(change_.graphs[before].dialect(), change_.inputs.memoryLimit, progress);
    try {
        outputs_ =
            std::make_shared<const std::array<Run, 2>>(ordinaryRuns(excerptOf(Region::whole(change_)), change_.inputs));
    } catch (const Unevaluable&) {
        outputs_ = nullptr;
    }
    return *outputs_;
}

/// A pass that folds one weight into another changes them unseen, if the dumps hold neither.
std::vector<std::string> RewriteJudge::unseenWeights(const Excerpt& excerpt)
{
    if (change_.mayAssumeShapes)
        return {};
    if (!unseen_) {
        unseen_.emplace();
        std::ranges::set_symmetric_difference(trace::hiddenWeights(change_.graphs[before], change_.inputs),
                                              trace::hiddenWeights(change_.graphs[after], change_.inputs),
                                              std::inserter(*unseen_, unseen_->end()));
    }
    std::set<std::string> read;
    for (const Graph& graph : excerpt.graphs)
        read.merge(trace::hiddenWeights(graph, change_.inputs));
    for (const Excerpt::Input& input : excerpt.inputs)
        read.insert(input.name);
    std::vector<std::string> involved;
    std::ranges::set_intersection(*unseen_, read, std::back_inserter(involved));
    return involved;
}

Comparison RewriteJudge::verdictOf(const Attempt& attempt, std::string_view where)
{
    const Outcome& outcome = attempt.outcome;
    if (!outcome.isChecked())
        return Comparison::notChecked(outcome.refusal);
    Comparison verdict{Comparison::Verdict::Same, outcome.largest.first, outcome.largest.second};
    if (outcome.sighting) {
        if (const std::vector<std::string> unseen = unseenWeights(attempt.excerpt); !unseen.empty())
            return Comparison::notChecked(
                fmt::format("the pass adds or drops weights that the dumps do not hold ({}), and may have changed "
                            "others; record the pipeline with the Python module to check it",
                            listed(unseen, 3)));
        verdict = explain(change_, attempt.excerpt, *outcome.sighting, focusOf(attempt.excerpt, outcome));
    } else if (attempt.excerpt.assumesTypes) {
        verdict.reason = "on assumed shapes, since the file gives none";
    }
    verdict.tried = triedText(outcome, attempt.excerpt.isShrunk, where);
    return verdict;
}

} // namespace fuselens::judge
