#include "core/layout/layout.h"

#include "core/layout/engine.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

namespace fuselens::layout {
namespace {

using Numbers = std::vector<std::uint32_t>;

/// One band on its way from a Sequence to a Drawing.
struct Piece {
    Numbers members; ///< The position in the sequence of each member of its problem.
    std::span<const Sequence::Entry> links;
};

void pose(const Sequence& sequence, const Grid& grid, std::vector<Piece>& pieces, std::vector<BandProblem>& problems)
{
    Numbers lastUser(sequence.boxes.size()), memberAt(sequence.boxes.size()), live;
    for (const auto& [link, arc, stub] : sequence.links) {
        if (!stub)
            lastUser[arc.from] = arc.to;
    }
    auto next = sequence.links.begin();
    for (std::size_t band = 0; band + 1 < sequence.cuts.size(); ++band) {
        const std::uint32_t start = sequence.cuts[band], end = sequence.cuts[band + 1];
        BandProblem& problem = problems.emplace_back(BandProblem{static_cast<std::uint32_t>(grid.breadth()),
                                                                 static_cast<std::uint32_t>(live.size()), end - start});
        Piece& piece = pieces.emplace_back(Piece{std::exchange(live, {})});
        for (std::uint32_t position = start; position < end; ++position)
            piece.members.push_back(position);
        for (std::uint32_t member = 0; member < piece.members.size(); ++member) {
            memberAt[piece.members[member]] = member;
            if (lastUser[piece.members[member]] >= end) {
                problem.exits.push_back(member);
                live.push_back(piece.members[member]);
            }
        }
        const auto first = next;
        for (; next != sequence.links.end() && next->arc.to < end; ++next) {
            if (!next->stub)
                problem.arcs.push_back({memberAt[next->arc.from], memberAt[next->arc.to]});
        }
        piece.links = {first, next};
        problem.attempts = sequence.boxes.size() <= Sequence::mostFussedOver ? 5 : 1;
        problem.tidy();
    }
}

/// A solution as it lies in the drawing.
struct Fit {
    std::shared_ptr<const BandSolution> solution;
    float sign = 1, shift = 0;

    float operator()(float across) const { return sign * across + shift; }
};

float medianOf(std::vector<float> values)
{
    const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
}

/// Puts solved bands one after another, and joins the lines that cross the cuts.
class Stack {
public:
    Stack(const Sequence& sequence, const Grid& grid, Job& job)
        : sequence_(sequence), grid_(grid), job_(job), placed_(sequence.boxes.size())
    {
        for (const auto& [link, arc, stub] : sequence.links)
            placed_[arc.from].stubsOut += stub ? 1 : 0;
    }

    void add(const Piece& piece, const BandProblem& problem, std::shared_ptr<const BandSolution> solution,
             bool maySolveAgain)
    {
        std::vector<float> arrivals; // Where the lines from above are as they reach the cut.
        for (std::uint32_t entry = 0; entry < problem.entries; ++entry) {
            const Placed& source = placed_[piece.members[entry]];
            arrivals.push_back(source.trunk.empty() ? source.across : source.trunk.back());
        }
        Fit fit = untangled(problem, std::move(solution), arrivals, maySolveAgain);
        align(fit, problem, arrivals);

        const bool headed = rows_ > 0 && std::ranges::binary_search(sequence_.headings, piece.members[problem.entries]);
        const int lead = std::max(leadRows(fit, arrivals), headed ? 1 : 0);
        Band band{.rows = lead + fit.solution->rows, .lead = lead};
        band.boxes.reserve(problem.boxes);
        for (std::uint32_t member = 0; member < problem.members(); ++member) {
            const BandSolution::Member& solved = fit.solution->members[member];
            Placed& placed = placed_[piece.members[member]];
            for (int row = 1; member < problem.entries && row <= lead; ++row) {
                const float share = static_cast<float>(row) / static_cast<float>(lead + 1);
                placed.trunk.push_back(std::round(std::lerp(arrivals[member], fit(solved.across), share)));
            }
            std::ranges::transform(solved.trunk, std::back_inserter(placed.trunk), std::cref(fit));
            if (member < problem.entries)
                continue;
            placed.row = rows_ + lead + solved.row;
            placed.across = fit(solved.across);
            band.boxes.push_back(
                {sequence_.boxes[piece.members[member]], lead + solved.row, placed.across, placed.stubsOut});
        }
        band.edges.reserve(piece.links.size());
        for (const auto& [link, arc, stub] : piece.links) {
            Edge& edge = band.edges.emplace_back(Edge{link, stub});
            if (stub)
                continue;
            const Placed& from = placed_[arc.from];
            edge.start = from.across;
            edge.lanes.assign(from.trunk.begin(), from.trunk.begin() + (placed_[arc.to].row - from.row - 1));
        }
        band.finish(grid_);
        rows_ += band.rows;
        bands_.push_back(std::make_shared<const Band>(std::move(band)));
    }

    Drawing finish() && { return {grid_, std::move(bands_)}; }

private:
    struct Placed {
        int row = 0;
        float across = 0;
        std::uint32_t stubsOut = 0;
        std::vector<float> trunk;
    };

    /// Of the solution, its mirror image, and one whose entries keep the order of the band above: the least tangled.
    Fit untangled(const BandProblem& problem, std::shared_ptr<const BandSolution> free,
                  const std::vector<float>& arrivals, bool maySolveAgain)
    {
        std::size_t agreeing = 0, crossed = 0;
        for (std::size_t a = 0; a < arrivals.size(); ++a) {
            for (std::size_t b = 0; b < a; ++b)
                ++((arrivals[a] < arrivals[b]) == (free->members[a].across < free->members[b].across) ? agreeing
                                                                                                      : crossed);
        }
        const std::size_t atCut = std::min(agreeing, crossed);
        if (atCut > 0 && maySolveAgain && job_.notice.empty()) {
            BandProblem ordered = problem;
            ordered.entryOrder.resize(arrivals.size());
            std::iota(ordered.entryOrder.begin(), ordered.entryOrder.end(), 0);
            std::ranges::sort(ordered.entryOrder, {}, [&](std::uint32_t entry) { return arrivals[entry]; });
            auto solution = job_.solver().solve({&ordered, 1}, job_.progress, job_.notice).front();
            if (solution->crossings < free->crossings + atCut)
                return {std::move(solution)};
        }
        return {std::move(free), crossed > agreeing ? -1.F : 1.F};
    }

    /// Lets the lines run straight over the cut, as far as that does not make the ribbon drift sideways.
    void align(Fit& fit, const BandProblem& problem, const std::vector<float>& arrivals) const
    {
        std::vector<float> boxes, offsets;
        for (std::uint32_t member = problem.entries; member < problem.members(); ++member)
            boxes.push_back(fit(fit.solution->members[member].across));
        for (std::uint32_t entry = 0; entry < problem.entries; ++entry)
            offsets.push_back(arrivals[entry] - fit(fit.solution->members[entry].across));
        const float centred = -medianOf(boxes),
                    slack = grid_.breadth() * std::max(1.5F, static_cast<float>(problem.entries) / 2);
        fit.shift = offsets.empty() ? centred : std::clamp(medianOf(offsets), centred - slack, centred + slack);
    }

    /// Several lines that all go far sideways in one gap would merge into a smear.
    static int leadRows(const Fit& fit, const std::vector<float>& arrivals)
    {
        constexpr float far = 240, sweepPerRow = 1200;
        float sweep = 0;
        int sweeping = 0;
        for (std::size_t entry = 0; entry < arrivals.size(); ++entry) {
            if (const float way = std::abs(fit(fit.solution->members[entry].across) - arrivals[entry]); way > far) {
                sweep += way;
                ++sweeping;
            }
        }
        return sweeping < 2 ? 0 : std::clamp(static_cast<int>(sweep / sweepPerRow), 1, 5);
    }

    const Sequence& sequence_;
    Grid grid_;
    Job& job_;
    std::vector<Placed> placed_;
    std::vector<std::shared_ptr<const Band>> bands_;
    int rows_ = 0;
};

} // namespace

Engine& Job::solver() const
{
    return engine != nullptr ? *engine : Engine::shared();
}

Drawing layOut(const Diagram& diagram, Grid grid, Job& job)
{
    const Sequence sequence = sequenceOf(diagram, job.progress);
    std::vector<Piece> pieces;
    std::vector<BandProblem> problems;
    pose(sequence, grid, pieces, problems);
    const Engine::Solutions solutions = job.solver().solve(problems, job.progress, job.notice);

    // Solving a band again has to wait for the band above, so only one worker can be busy with that.
    constexpr std::size_t mostSolvedAgain = 200;
    const bool maySolveAgain = std::set(solutions.begin(), solutions.end()).size() <= mostSolvedAgain;
    Stack stack(sequence, grid, job);
    for (std::size_t band = 0; band < pieces.size(); ++band) {
        job.progress.check();
        stack.add(pieces[band], problems[band], solutions[band], maySolveAgain);
    }
    return std::move(stack).finish();
}

} // namespace fuselens::layout
