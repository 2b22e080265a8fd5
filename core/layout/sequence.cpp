#include "core/layout/sequence.h"

#include "core/ops/call.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_set>

namespace fuselens::layout {
namespace {

using Numbers = std::vector<std::uint32_t>;

constexpr std::uint32_t unset = NodeId::none;
// dot's time grows with the rows that lines pass, so these bound how long and how many the lines are.
constexpr std::size_t smallBoxes = 100, smallLinks = 400;
constexpr std::uint32_t longestSpan = 128, hubDegree = 8;
constexpr std::uint32_t crowdDegree = 24, longestSpanInCrowd = 10;
constexpr std::uint32_t fewestInBand = 8, fewestByChoice = 24, mostByChoice = 120;
constexpr std::uint32_t narrowCut = 4;

struct Budget {
    std::uint32_t boxes = 0, cells = 0;
};
constexpr Budget bandBudget{200, 480}, joinedBudget{320, 2400};

/// The arcs that end at each box, as the boxes that they start from.
class Operands {
public:
    Operands(std::size_t count, std::span<const Arc> arcs) : starts_(count + 2), from_(arcs.size()), fanOut_(count)
    {
        for (const Arc arc : arcs) {
            ++starts_[arc.to + 2];
            ++fanOut_[arc.from];
        }
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        for (const Arc arc : arcs)
            from_[starts_[arc.to + 1]++] = arc.from;
    }

    std::uint32_t count() const { return static_cast<std::uint32_t>(fanOut_.size()); }
    std::uint32_t fanOut(std::uint32_t box) const { return fanOut_[box]; }
    std::span<std::uint32_t> of(std::uint32_t box)
    {
        return {from_.data() + starts_[box], from_.data() + starts_[box + 1]};
    }

private:
    Numbers starts_, from_, fanOut_;
};

/// Each root in turn, after whatever it needs that has not come yet.
Numbers operandsFirst(Operands& operands, const Numbers& roots)
{
    Numbers order;
    order.reserve(operands.count());
    std::vector<bool> reached(operands.count());
    std::vector<std::pair<std::uint32_t, std::size_t>> path;
    const auto reach = [&](std::uint32_t box) {
        if (!reached[box])
            path.emplace_back(box, 0);
        reached[box] = true;
    };
    for (const std::uint32_t root : roots) {
        for (reach(root); !path.empty();) {
            const auto [box, next] = path.back();
            if (next < operands.of(box).size()) {
                ++path.back().second;
                reach(operands.of(box)[next]);
            } else {
                order.push_back(box);
                path.pop_back();
            }
        }
    }
    return order;
}

/// Follows one branch to its end before it starts the next, which untangles files written breadth first.
Numbers deepestFirst(std::span<const Arc> arcs, const Numbers& flow)
{
    Operands operands(flow.size(), arcs);
    Numbers depth(flow.size()), roots;
    for (const std::uint32_t box : flow) {
        for (const std::uint32_t operand : operands.of(box))
            depth[box] = std::max(depth[box], depth[operand] + 1);
        if (operands.of(box).size() > 1)
            std::ranges::stable_sort(operands.of(box), std::greater(), [&](std::uint32_t from) { return depth[from]; });
        if (operands.fanOut(box) == 0)
            roots.push_back(box);
    }
    roots.insert(roots.end(), flow.begin(), flow.end());
    return operandsFirst(operands, roots);
}

/// The boxes and links of a diagram in program order.
struct Listing {
    std::vector<BoxKey> boxes;
    std::vector<Link> links;
    std::vector<Arc> arcs;
};

Listing listingOf(const Diagram& diagram, const Progress& progress)
{
    const Graph& graph = diagram.graph();
    Listing listing;
    listing.links.reserve(graph.nodeCount(diagram.block()) * 3 / 2);
    std::array<Numbers, 4> numbers;
    const auto numberOf = [&](BoxKey key) {
        Numbers& ofKind = numbers[static_cast<std::size_t>(key.kind)];
        if (key.index >= ofKind.size())
            ofKind.resize(std::size_t{key.index} * 2 + 1, unset);
        if (ofKind[key.index] == unset) {
            ofKind[key.index] = static_cast<std::uint32_t>(listing.boxes.size());
            listing.boxes.push_back(key);
        }
        return ofKind[key.index];
    };

    // A named output lies under what produces it, which may be far from the end.
    const std::uint32_t outputs = diagram.outputBoxCount();
    std::multimap<NodeId, std::uint32_t> outputsOf;
    for (std::uint32_t slot = 1; slot < outputs; ++slot)
        outputsOf.emplace(graph.producer(graph.node(graph.output()).operands[slot]), slot);

    // Most nodes of a folded picture are hidden, or lie in a group that is already listed, and read only from it.
    const Folding* folding = diagram.folding();
    const auto addsNothing = [&](NodeId id) {
        const std::uint32_t group = folding != nullptr ? (*folding)[id] : Folding::open;
        if (group == Folding::hidden)
            return true;
        const Numbers& groups = numbers[static_cast<std::size_t>(BoxKey::Kind::Group)];
        if (group >= groups.size() || groups[group] == unset || outputsOf.contains(id))
            return false;
        const Node& node = graph.node(id);
        const auto isInside = [&](ValueId value) { return (*folding)[graph.producer(value)] == group; };
        return (node.bodies.empty() || (node.bodies.size() == 1 && graph.block(node.bodies.front()).isolated))
            && std::ranges::all_of(node.operands, isInside);
    };

    std::vector<BoxKey> idle; // Unused parameters go last, so that the picture opens on the model.
    for (const NodeId node : graph.nodes(diagram.block())) {
        progress.check();
        if (addsNothing(node))
            continue;
        const BoxKey key = diagram.boxOf(node);
        if (!key)
            continue;
        const ValueId result = graph.node(node).result();
        if (key.node() && result && graph.useCount(result) == 0 && ops::isParameter(graph, result))
            idle.push_back(key);
        else
            numberOf(key);
        diagram.appendLinks(node, listing.links);
        for (auto [output, end] = outputsOf.equal_range(node); output != end; ++output)
            numberOf(BoxKey::ofOutput(output->second));
    }
    for (std::uint32_t slot = 1; slot < outputs; ++slot)
        numberOf(BoxKey::ofOutput(slot));
    std::ranges::for_each(idle, numberOf);

    std::unordered_set<std::uint64_t> takenByGroups;
    std::erase_if(listing.links, [&](const Link& link) {
        return link.to.isGroup()
            && !takenByGroups.insert(std::uint64_t{link.to.index} << 32U | link.value.index).second;
    });
    listing.arcs.reserve(listing.links.size());
    for (const Link& link : listing.links)
        listing.arcs.push_back({numberOf(link.from), numberOf(link.to)});
    return listing;
}

void markStubs(Sequence& sequence)
{
    struct Ends {
        std::uint32_t fanIn = 0, fanOut = 0, firstUser = unset, latestOperand = 0;
    };
    std::vector<Ends> ends(sequence.boxes.size());
    for (const auto& [link, arc, stub] : sequence.links) {
        if (arc.from >= arc.to)
            continue;
        ++ends[arc.to].fanIn;
        ++ends[arc.from].fanOut;
        ends[arc.from].firstUser = std::min(ends[arc.from].firstUser, arc.to);
        ends[arc.to].latestOperand = std::max(ends[arc.to].latestOperand, arc.from);
    }
    const bool small = sequence.boxes.size() <= smallBoxes && sequence.links.size() <= smallLinks;
    for (auto& [link, arc, stub] : sequence.links) {
        const Ends &from = ends[arc.from], &to = ends[arc.to];
        const bool atHub = from.fanOut >= hubDegree || to.fanIn >= hubDegree;
        const bool spine = from.firstUser == arc.to || to.latestOperand == arc.from;
        // A great many users that read nothing else would make one enormous row.
        const bool inCrowd = (from.fanOut > crowdDegree && from.firstUser != arc.to)
            || (to.fanIn > crowdDegree && to.latestOperand != arc.from);
        const std::uint32_t longest = inCrowd ? longestSpanInCrowd : longestSpan;
        stub = arc.from >= arc.to || (!small && (arc.to - arc.from > longest || (atHub && !spine)));
    }
}

Sequence inOrder(const Listing& listing, const Numbers& order)
{
    Sequence sequence;
    Numbers position(order.size()), starts(order.size() + 1);
    sequence.boxes.reserve(order.size());
    for (std::uint32_t at = 0; at < order.size(); ++at) {
        position[order[at]] = at;
        sequence.boxes.push_back(listing.boxes[order[at]]);
    }
    for (const Arc arc : listing.arcs)
        ++starts[position[arc.to] + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    sequence.links.resize(listing.links.size());
    for (std::size_t i = 0; i < listing.links.size(); ++i) {
        const Arc arc{position[listing.arcs[i].from], position[listing.arcs[i].to]};
        sequence.links[starts[arc.to]++] = {listing.links[i], arc};
    }
    markStubs(sequence);
    return sequence;
}

/// Stubs, and the lines that run beside each box, both make a picture harder to follow.
double clutterOf(const Sequence& sequence)
{
    double clutter = 0;
    for (const auto& [link, arc, stub] : sequence.links)
        clutter += stub ? longestSpan : arc.to - arc.from;
    return clutter;
}

/// For each position, the number of boxes ahead of it with a line to it or beyond.
Numbers liveCounts(const Sequence& sequence)
{
    Numbers lastUser(sequence.boxes.size()), live(sequence.boxes.size() + 1);
    for (const auto& [link, arc, stub] : sequence.links) {
        if (!stub)
            lastUser[arc.from] = arc.to;
    }
    for (std::uint32_t box = 0; box < lastUser.size(); ++box) {
        if (lastUser[box] != 0) {
            ++live[box + 1];
            --live[lastUser[box] + 1];
        }
    }
    std::partial_sum(live.begin(), live.end(), live.begin());
    return live;
}

/// Tells operators apart, but not the layers that they are in.
std::size_t flavourOf(const Graph& graph, BoxKey key)
{
    if (!key.node())
        return 0;
    const Node& node = graph.node(key.node());
    const Symbol kind = node.module ? node.module->className : node.form == Form::Module ? Symbol() : node.op;
    return std::hash<std::string_view>{}(kind.view());
}

/// The most boxes that a band from `start` may take. dot places a node for each line in each row, and its time grows
/// faster than their number.
std::uint32_t roomFrom(const Sequence& sequence, const Numbers& live, std::uint32_t start, Budget budget)
{
    auto entry = std::ranges::lower_bound(sequence.links, start, {}, [](const auto& each) { return each.arc.to; });
    Numbers rowOf(budget.boxes);
    std::uint32_t room = 0;
    for (std::uint32_t lines = 0, rows = 0; start + room < sequence.boxes.size() && room < budget.boxes; ++room) {
        for (; entry != sequence.links.end() && entry->arc.to == start + room; ++entry) {
            if (!entry->stub && entry->arc.from >= start)
                rowOf[room] = std::max(rowOf[room], rowOf[entry->arc.from - start] + 1);
        }
        rows = std::max(rows, rowOf[room] + 1);
        lines += live[start + room];
        if (room >= fewestInBand && lines * rows / (room + 1) > budget.cells && sequence.boxes.size() > smallBoxes)
            break;
    }
    return room;
}

/// Lines tangle at a wide cut, so the bands between two narrow cuts become one if dot can afford it.
void dropWideCuts(Sequence& sequence, const Numbers& live)
{
    Numbers kept{0}, wide;
    for (const std::uint32_t at : std::span(sequence.cuts).subspan(1)) {
        if (live[at] > narrowCut) {
            wide.push_back(at);
            continue;
        }
        if (!wide.empty() && kept.back() + roomFrom(sequence, live, kept.back(), joinedBudget) < at)
            kept.insert(kept.end(), wide.begin(), wide.end());
        wide.clear();
        kept.push_back(at);
    }
    sequence.cuts = std::move(kept);
}

/// Cuts where few lines cross. The operators nearby break ties, so that repeated layers are cut alike.
void cut(Sequence& sequence, const Graph& graph)
{
    const auto count = static_cast<std::uint32_t>(sequence.boxes.size());
    const Numbers live = liveCounts(sequence);
    const auto flavourAt = [&](std::uint32_t position) {
        std::size_t hash = 0;
        for (std::uint32_t near = position - 2; near < std::min(count, position + 2); ++near)
            hash = mixHash(hash, flavourOf(graph, sequence.boxes[near]));
        return hash;
    };
    const auto best = [&](std::uint32_t first, std::uint32_t last) {
        const std::uint32_t fewest = *std::min_element(&live[first], &live[last] + 1);
        std::pair<std::size_t, std::uint32_t> chosen{SIZE_MAX, last};
        for (std::uint32_t position = first; position <= last; ++position) {
            // Unconnected pieces lie side by side, so a band takes few of them.
            if (live[position] == 0)
                return position;
            if (live[position] == fewest && flavourAt(position) <= chosen.first)
                chosen = {flavourAt(position), position};
        }
        return chosen.second;
    };

    sequence.cuts = {0};
    for (std::uint32_t start = 0; start < count; sequence.cuts.push_back(start)) {
        const std::uint32_t room = roomFrom(sequence, live, start, bandBudget);
        if (start + room == count && room <= smallBoxes) {
            start = count;
            continue;
        }
        const std::uint32_t narrow = best(start + std::min(fewestByChoice, room), start + std::min(mostByChoice, room));
        start = live[narrow] <= narrowCut ? narrow : best(start + room / 2, start + room);
    }
    if (count <= Sequence::mostFussedOver)
        dropWideCuts(sequence, live);
}

/// Gives the scopes that ask for it rows of their own, so that a frame round one takes in nothing else.
void cutAtFrames(Sequence& sequence, const Folding& folding)
{
    const auto sectionOf = [&](BoxKey key) {
        std::uint32_t frame = folding.frameOf(key);
        while (frame != Folding::open && !folding.frames[frame].ownsRows)
            frame = folding.frames[frame].parent;
        return frame;
    };
    std::vector<bool> reads(sequence.boxes.size()), entered(folding.frames.size());
    for (const Sequence::Entry& entry : sequence.links)
        reads[entry.arc.to] = true;
    std::uint32_t current = Folding::open, start = 0;
    for (std::uint32_t at = 0; at < sequence.boxes.size(); ++at) {
        const std::uint32_t section = sectionOf(sequence.boxes[at]);
        // A box that reads nothing has waited for its first user, and stays with it unless it is in no frame at all.
        if (sequence.boxes[at].isOutput() || (!reads[at] && section == Folding::open)) {
            start = section == current || sequence.boxes[at].isOutput() ? at + 1 : start;
            continue;
        }
        if (section != current) {
            sequence.cuts.push_back(start);
            if (section != Folding::open && !entered[section])
                sequence.headings.push_back(start);
        }
        for (auto frame = section; frame != Folding::open && !entered[frame]; frame = folding.frames[frame].parent)
            entered[frame] = true;
        current = section;
        start = at + 1;
    }
    std::ranges::sort(sequence.cuts);
    sequence.cuts.erase(std::unique(sequence.cuts.begin(), sequence.cuts.end()), sequence.cuts.end());
}

} // namespace

Numbers flowOrder(std::size_t count, std::span<const Arc> arcs)
{
    Operands operands(count, arcs);
    Numbers roots;
    for (std::uint32_t box = 0; box < count; ++box) {
        if (!operands.of(box).empty() || operands.fanOut(box) == 0)
            roots.push_back(box);
    }
    return operandsFirst(operands, roots);
}

Sequence sequenceOf(const Diagram& diagram, const Progress& progress)
{
    const Listing listing = listingOf(diagram, progress);
    const Numbers flow = flowOrder(listing.boxes.size(), listing.arcs);
    Sequence sequence = inOrder(listing, flow);
    progress.check();
    const Folding* folding = diagram.folding();
    const bool framed = folding != nullptr && std::ranges::any_of(folding->frames, &Folding::Frame::ownsRows);
    if (sequence.boxes.size() > smallBoxes && !framed) {
        // Program order is what users know, so the other must be clearly better.
        Sequence other = inOrder(listing, deepestFirst(listing.arcs, flow));
        if (clutterOf(other) < 0.7 * clutterOf(sequence))
            sequence = std::move(other);
    }
    progress.check();
    cut(sequence, diagram.graph());
    if (framed)
        cutAtFrames(sequence, *folding);
    return sequence;
}

} // namespace fuselens::layout
