#include "core/judge/search.h"

#include "core/eval/sizes.h"

#include <algorithm>
#include <cmath>

namespace fuselens::judge {

namespace {

using Kind = Mismatch::Kind;

bool isAllNan(const Run& run)
{
    bool hasNan = false;
    for (const Reading& reading : run.readings) {
        const auto nans = std::ranges::count_if(reading.elements, [](double each) { return std::isnan(each); });
        if (!reading.isState && std::cmp_less(nans, reading.elements.size()))
            return false;
        hasNan = hasNan || nans > 0;
    }
    return hasNan;
}

std::string_view caveatOf(Kind kind)
{
    switch (kind) {
    case Kind::Defined:
        return "undefined";
    case Kind::Rounding:
        return "rounding";
    case Kind::Precision:
        return "precision";
    case Kind::Strides:
        return "strides";
    case Kind::Aliasing:
        return "aliasing";
    case Kind::SignOfZero:
        return "signed-zero";
    default:
        return {};
    }
}

class Search {
public:
    Search(const Excerpt& excerpt, const eval::Inputs& inputs)
        : excerpt_(excerpt), maker_(excerpt, inputs.seed), runner_(excerpt, inputs)
    {
    }

    Outcome run(std::size_t mostTrials, std::uint64_t rounds, const Trial* hint) &&
    {
        try {
            if (!tryEveryCombination())
                tryEach(scheduleOf(rounds, hint), mostTrials);
        } catch (const eval::NodeRefusal& refusal) {
            found_.lackingKernel = side_ == before ? refusal.node : NodeId();
            found_.refusal = refusal.what();
        } catch (const Unevaluable& refusal) {
            found_.refusal = refusal.what();
        }
        if (found_.trials == 0 && found_.isChecked())
            found_.refusal = firstRefusal_;
        return std::move(found_);
    }

    std::array<Run, 2> ordinaryRuns() &&
    {
        for (const Trial& trial : maker_.trials()) {
            Sighting sighting{trial};
            if (std::optional<Run> old = accepted(sighting))
                return {std::move(*old), runner_.run(after, values_)};
        }
        throw Unevaluable(firstRefusal_);
    }

private:
    /// The trials of sizes come once for each symbol.
    std::vector<Trial> scheduleOf(std::uint64_t rounds, const Trial* hint) const
    {
        constexpr std::uint64_t mostSizeRounds = 8;
        std::vector<Trial> schedule;
        for (std::uint64_t round = 0; round < rounds; ++round) {
            for (Trial trial : maker_.trials()) {
                const std::uint64_t variants = trial.sizes < Trial::Sizes::PastConstants ? 1
                    : trial.sizes == Trial::Sizes::PastConstants
                    ? maker_.symbols().size() * maker_.sizeConstants().size()
                    : maker_.symbols().size();
                const std::uint64_t count = std::min(variants, mostSizeRounds);
                for (std::uint64_t variant = 0; variant < count; ++variant) {
                    trial.round = round * count + variant;
                    if (round == 0 || trial.floats != Trial::Floats::Given)
                        schedule.push_back(trial);
                }
            }
        }
        // The ordinary ones come first, since a fault among them ends the search.
        std::ranges::stable_partition(schedule, [](const Trial& trial) { return trial.edge.empty(); });
        const auto isHinted = [&](const Trial& trial) {
            return trial.floats == Trial::Floats::Given || (hint != nullptr && trial.label == hint->label);
        };
        std::ranges::stable_partition(schedule, isHinted);
        return schedule;
    }

    void tryEach(const std::vector<Trial>& schedule, std::size_t mostTrials)
    {
        std::size_t attempts = 0;
        for (const Trial& trial : schedule) {
            if (found_.isFault() || (found_.sighting && !trial.edge.empty()))
                return;
            if (found_.trials >= mostTrials || ++attempts > 3 * mostTrials + 3) {
                found_.ranAll = false;
                return;
            }
            try {
                attempt({trial});
            } catch (const Unevaluable&) {
                // Our own limits, such as that on memory, may be met only by one trial's sizes or values.
                if (found_.trials == 0 && trial.edge.empty() && trial.sizes != Trial::Sizes::PastConstants)
                    throw;
            }
        }
    }

    bool tryEveryCombination()
    {
        // Every input of one element says all only if no element depends on another.
        if (!maker_.combinations() || !excerpt_.isElementwise())
            return false;
        const ops::Data values = maker_.everyCombination();
        const Run old = runner_.run(before, values);
        const Run now = old.refusal ? Run() : runner_.run(after, values);
        if (old.refusal || now.refusal)
            return false;
        const std::vector<Mismatch> mismatches = compareRuns(runner_, values, old, now);
        const auto wrong = std::ranges::find_if(mismatches, &Mismatch::isInValues);
        Sighting sighting{{"every input", Trial::Floats::Usual, Trial::Integers::Few}};
        if (wrong != mismatches.end() && !wrong->elements.empty()) {
            const auto each = std::ssize(old.readings[wrong->reading].elements) / *maker_.combinations();
            sighting.combination = static_cast<std::int64_t>(wrong->elements.front()) / std::max<std::int64_t>(each, 1);
        }
        // In the real shapes, which the vectors of combinations do not have.
        attempt(sighting);
        found_.isExhaustive = wrong == mismatches.end() && found_.isSame() && found_.trials > 0;
        return found_.isExhaustive || found_.isFault();
    }

    std::optional<Run> tryEarlier(const Sighting& sighting, std::size_t* progress = nullptr)
    {
        side_ = before;
        values_ = sighting.values(maker_);
        Run run = runner_.run(before, values_);
        if (!run.refusal)
            return run;
        if (firstRefusal_.empty())
            firstRefusal_ = run.refusal->what();
        if (progress != nullptr)
            *progress = run.refusal->node.index;
        return std::nullopt;
    }

    /// Holds integers back and relates sizes until the earlier graph accepts them.
    std::optional<Run> accepted(Sighting& sighting)
    {
        const auto [sizes, fixed] = maker_.sizesFor(sighting.trial);
        const bool isOrdinary = sighting.trial.sizes < Trial::Sizes::PastConstants;
        const auto known = relatedSizes_.find(sighting.trial.sizes);
        sighting.sizes = known != relatedSizes_.end() ? known->second : sizes;
        const Restraint loosest = sighting.trial.edge.empty() ? Restraint::Ones : restraint_;
        for (int step = 0; step <= (maker_.hasFreeIntegers() ? static_cast<int>(loosest) : 0); ++step) {
            sighting.restraint = static_cast<Restraint>(step);
            if (std::optional<Run> run = tryEarlier(sighting)) {
                restraint_ = std::max(restraint_, sighting.restraint);
                return run;
            }
        }
        if (maker_.symbols().empty() || known != relatedSizes_.end() || (!isOrdinary && relatedSizes_.empty()))
            return std::nullopt;
        std::optional<Run> run;
        const auto accepts = [&](const ops::SymbolValues& candidate) -> std::optional<std::size_t> {
            std::size_t progress = 0;
            sighting.sizes = candidate;
            run = tryEarlier(sighting, &progress);
            return run ? std::nullopt : std::optional(progress);
        };
        sighting.restraint = maker_.hasFreeIntegers() ? Restraint::ZeroOrOne : Restraint::None;
        const auto related = eval::relatedSizes(sizes, fixed, maker_.sizeConstants(), accepts, isOrdinary ? 150 : 25);
        if (isOrdinary)
            relatedSizes_[sighting.trial.sizes] = related.value_or(sizes);
        if (!related || accepts(*related))
            return std::nullopt;
        return run;
    }

    void attempt(Sighting sighting)
    {
        const std::optional<Run> old = accepted(sighting);
        if (!old)
            return;
        const bool isVoid = sighting.trial.edge.empty() && isAllNan(*old);
        if (isVoid && firstRefusal_.empty())
            firstRefusal_ = "the earlier graph gives only NaN on the inputs that were tried; give --inputs";
        side_ = after;
        const Run now = runner_.run(after, values_);
        const auto largest = now.refusal ? std::pair(0.0, 0.0) : largestDifference(*old, now);
        if (!isVoid && found_.trials++ == 0)
            found_.largest = largest;
        if (!isVoid && std::ranges::count(found_.labels, sighting.trial.label) == 0)
            found_.labels.push_back(sighting.trial.label);
        if (now.refusal) {
            sighting.caveat = sighting.trial.edge;
            sighting.isGross = found_.trials == 1;
            note(std::move(sighting), {});
            return;
        }
        const std::vector<Mismatch> mismatches = compareRuns(runner_, values_, *old, now);
        std::set<std::size_t> probes;
        for (const Mismatch& mismatch : mismatches) {
            const std::vector<Reading>& readings = old->readings.empty() ? now.readings : old->readings;
            const Reading& reading = readings.at(std::min(mismatch.reading, readings.size() - 1));
            const bool isReturned = !reading.isState && excerpt_.isTopLevel && excerpt_.probes[reading.place].output;
            const bool shows = mismatch.isInValues() || (isReturned && mismatch.kind != Kind::SignOfZero);
            if (!reading.isState)
                (shows ? probes : found_.unsettled).insert(reading.place);
            if (shows && !sighting.mismatch)
                sighting.mismatch = mismatch;
        }
        if (!sighting.mismatch)
            return;
        const Mismatch& worst = *sighting.mismatch;
        const bool isOnConstant =
            sighting.trial.floats == Trial::Floats::NearConstants && worst.kind == Kind::NotFinite;
        sighting.caveat = !sighting.trial.edge.empty() && worst.isInValues() ? sighting.trial.edge
            : isOnConstant                                                   ? "zeros"
                                                                             : caveatOf(worst.kind);
        sighting.isGross = sighting.trial.floats <= Trial::Floats::Signed && sighting.trial.edge.empty()
            && (worst.kind == Kind::Type || worst.kind == Kind::NotFinite || largest.second > 0.02);
        note(std::move(sighting), std::move(probes));
    }

    void note(Sighting sighting, std::set<std::size_t> probes)
    {
        if (found_.sighting && !sighting.caveat.empty())
            return;
        found_.sighting = std::move(sighting);
        found_.differing = std::move(probes);
    }

    const Excerpt& excerpt_;
    TrialMaker maker_;
    Runner runner_;
    Outcome found_;
    ops::Data values_;
    std::size_t side_ = before; ///< The graph that ran last.
    std::string firstRefusal_;
    Restraint restraint_ = Restraint::None; ///< The most that ordinary trials have needed.
    std::map<Trial::Sizes, ops::SymbolValues> relatedSizes_;
};

} // namespace

ops::Data Sighting::values(const TrialMaker& maker) const
{
    return combination ? maker.oneCombination(*combination, sizes) : maker.valuesFor(trial, sizes, restraint);
}

Outcome search(const Excerpt& excerpt, const eval::Inputs& inputs, std::size_t mostTrials, std::uint64_t rounds,
               const Trial* hint)
{
    Outcome outcome;
    eval::refusing([&] { outcome = Search(excerpt, inputs).run(mostTrials, rounds, hint); });
    return outcome;
}

std::array<Run, 2> ordinaryRuns(const Excerpt& excerpt, const eval::Inputs& inputs)
{
    std::array<Run, 2> runs;
    eval::refusing([&] { runs = Search(excerpt, inputs).ordinaryRuns(); });
    return runs;
}

} // namespace fuselens::judge
