#include "core/layout/patch.h"

#include "core/ir/traversal.h"
#include "core/layout/draft.h"

#include <algorithm>
#include <climits>
#include <cmath>

namespace fuselens::layout {
namespace {

/// Past this many boxes, a Step that adds them, or removes most of a drawing, gets a fresh layout.
constexpr std::size_t sweeping = 96;

/// The boxes that a Step may have made, unmade or given other operands.
struct Damage {
    std::vector<BoxKey> gone, added, kept;
    std::map<BoxKey, std::vector<NodeId>> inGroups; ///< The nodes of each kept group that are concerned.
    std::unordered_set<ValueId> values;             ///< Those that may have another source or other users.
};

/// The nodes that a Step touched, and the users of each value that now comes from somewhere else.
std::vector<NodeId> nodesConcerned(const Graph& graph, const Step& step, const Footprint& footprint)
{
    std::vector<NodeId> nodes = footprint.nodes;
    std::set<ValueId> resourced;
    for (const Edit& edit : step.edits) {
        const Edit::OfNode* change = edit.ofNode();
        if (change == nullptr)
            continue;
        const Node *before = change->before.get(), *after = change->after.get();
        if (before != nullptr && after != nullptr && change->from.block == change->to.block
            && std::tie(before->results, before->kind, before->op, before->lifted, before->bodies)
                == std::tie(after->results, after->kind, after->op, after->lifted, after->bodies))
            continue;
        for (const Node* side : {before, after}) {
            if (side != nullptr)
                resourced.insert(side->results.begin(), side->results.end());
        }
    }
    for (const ValueId value : footprint.values) {
        const NodeId producer = graph.producer(value);
        if (!producer)
            continue;
        // An input that is renamed can become a parameter, which is inlined.
        const auto edits = [&](const Edit& edit) { return edit.ofValue() != nullptr && edit.ofValue()->id == value; };
        if (graph.node(producer).kind == NodeKind::Input && graph.blockOf(producer) == Graph::root
            && (step.edits.size() > sweeping || std::ranges::any_of(step.edits, edits)))
            resourced.insert(value);
        nodes.push_back(producer);
    }
    for (const ValueId value : resourced) {
        for (const Use use : graph.uses(value))
            nodes.push_back(use.user);
    }
    return nodes;
}

Damage damageOf(const Drawing& drawing, const Diagram& diagram, const Step& step)
{
    const Graph& graph = diagram.graph();
    const Footprint footprint = footprintOf(step.edits);
    std::vector<NodeId> nodes = nodesConcerned(graph, step, footprint);
    for (const BlockId block : footprint.blocks) {
        if (const NodeId owner = graph.owner(block))
            nodes.push_back(owner);
    }

    Damage damage;
    std::set<BoxKey> keys;
    for (const NodeId node : nodes) {
        keys.insert(BoxKey::of(node));
        if (const BoxKey key = diagram.boxOf(node)) {
            keys.insert(key);
            if (key.isGroup())
                damage.inGroups[key].push_back(ancestorIn(graph, diagram.block(), node));
        }
    }
    if (const NodeId output = graph.output(); !output || keys.contains(BoxKey::of(output))) {
        const std::uint32_t outputs = diagram.outputBoxCount();
        for (std::uint32_t slot = 1; slot < outputs || drawing.find(BoxKey::ofOutput(slot)); ++slot)
            keys.insert(BoxKey::ofOutput(slot));
    }
    for (const ValueId value : footprint.values)
        keys.insert(BoxKey::of(value));
    damage.values.insert(footprint.values.begin(), footprint.values.end());
    for (const NodeId node : footprint.nodes) {
        if (graph.contains(node))
            damage.values.insert(graph.node(node).results.begin(), graph.node(node).results.end());
    }
    for (const BoxKey key : keys) {
        const bool was = drawing.find(key).has_value(), is = diagram.has(key);
        if (was || is)
            (!is ? damage.gone : was ? damage.kept : damage.added).push_back(key);
    }
    std::ranges::stable_sort(damage.added, {}, [&](BoxKey key) { return key.node() ? graph.rank(key.node()) : 0; });
    return damage;
}

class Patcher {
public:
    Patcher(Drawing& drawing, const Diagram& diagram, Damage damage, Job& job)
        : draft_(drawing), drawing_(drawing), diagram_(diagram), damage_(std::move(damage)), job_(job)
    {
    }

    Patch run() &&
    {
        for (const BoxKey key : damage_.gone)
            remove(key);
        for (const BoxKey key : damage_.kept)
            relink(key);
        for (const BoxKey key : damage_.added)
            std::ranges::for_each(linksInto(key, {}), [&](const Link& link) { await(link); });
        addMissingSources();
        std::ranges::for_each(damage_.added, [&](BoxKey key) { place(key); });

        for (const auto& [link, was] : draft_.waiting()) {
            const auto from = drawing_.find(link.from), to = drawing_.find(link.to);
            if (was != Draft::Was::Stub && from && to && from->band == to->band && from->row >= to->row)
                toRedo_[to->band];
        }
        for (const auto& [band, newcomers] : toRedo_)
            draft_.redoBand(band, newcomers, job_);
        return std::move(draft_).finish(job_.progress);
    }

private:
    /// The nearest boxes that must lie ahead of a new one and after it.
    struct Bounds {
        std::optional<Place> operand, user;
        bool hasNewUser = false;

        bool admits(int row) const { return (!operand || operand->row < row) && (!user || row < user->row); }
    };

    void remove(BoxKey key)
    {
        const Place place = *drawing_.find(key);
        for (const Edge& edge : draft_.takeEdges(place.band, [&](const Edge& each) { return each.to == key; }))
            readByGone_[edge.value] |= !edge.stub;
        draft_.removeBox(key);
        vacated_.push_back(place);
    }

    /// `old` is what the box had, from which a group's links are worked out without visiting all that it hides.
    std::vector<Link> linksInto(BoxKey key, const std::vector<Link>& old)
    {
        std::vector<Link> links;
        if (!key.isGroup()) {
            if (const NodeId node = key.isOutput() ? diagram_.graph().output() : key.node())
                diagram_.appendLinks(node, links);
            std::erase_if(links, [&](const Link& link) { return link.to != key; });
            return links;
        }
        std::vector<Link> read;
        for (const NodeId node : damage_.inGroups[key])
            diagram_.appendLinks(node, read);
        std::set<ValueId> lacking;
        for (const Link& link : read)
            lacking.insert(link.value);
        for (Link link : old) {
            if (damage_.values.contains(link.value)) {
                const auto uses = diagram_.graph().uses(link.value);
                const auto inside = [&](Use use) { return diagram_.boxOf(use.user) == key; };
                link.from = std::any_of(uses.begin(), uses.end(), inside) ? diagram_.sourceOf(link.value) : BoxKey();
            }
            if (link.from && link.from != key) {
                links.push_back(link);
                lacking.erase(link.value);
            }
        }
        std::ranges::copy_if(read, std::back_inserter(links),
                             [&](const Link& link) { return lacking.erase(link.value) != 0; });
        return links;
    }

    void relink(BoxKey key)
    {
        job_.progress.check();
        const std::size_t band = drawing_.find(key)->band;
        const auto endsHere = [&](const Edge& edge) { return edge.to == key; };
        std::vector<Link> old;
        std::ranges::copy_if(drawing_.band(band).edges, std::back_inserter(old), endsHere);
        const std::vector<Link> links = linksInto(key, old);
        if (links == old)
            return;

        std::unordered_map<BoxKey, Edge> bySource;
        std::unordered_map<ValueId, bool> wasLine;
        for (Edge& edge : draft_.takeEdges(band, endsHere)) {
            wasLine[edge.value] |= !edge.stub;
            bySource.emplace(edge.from, std::move(edge));
        }
        for (const Link& link : links) {
            if (const auto same = bySource.find(link.from); same != bySource.end()) {
                static_cast<Link&>(same->second) = link;
                draft_.restore(band, same->second);
            } else {
                await(link, &wasLine);
            }
        }
    }

    void await(const Link& link, const std::unordered_map<ValueId, bool>* wasLine = nullptr)
    {
        const auto& known = wasLine != nullptr ? *wasLine : readByGone_;
        const auto found = known.find(link.value);
        const Draft::Was was = found == known.end() ? Draft::Was::Absent
            : found->second                         ? Draft::Was::Line
                                                    : Draft::Was::Stub;
        draft_.waiting().push_back({link, was});
    }

    /// A value can come to need a box of its own by way of a body that captures it.
    void addMissingSources()
    {
        std::unordered_set<BoxKey> added(damage_.added.begin(), damage_.added.end());
        for (const auto& [link, was] : draft_.waiting()) {
            if (!drawing_.find(link.from) && added.insert(link.from).second)
                damage_.added.push_back(link.from);
        }
    }

    Bounds boundsOf(BoxKey key)
    {
        Bounds bounds;
        for (const auto& [link, was] : draft_.waiting()) {
            if (was == Draft::Was::Stub || (link.from == key) == (link.to == key))
                continue;
            const std::optional<Place> other = drawing_.find(link.to == key ? link.from : link.to);
            if (!other)
                bounds.hasNewUser |= link.from == key;
            else if (link.to == key && (!bounds.operand || other->row > bounds.operand->row))
                bounds.operand = other;
            else if (link.from == key && (!bounds.user || other->row < bounds.user->row))
                bounds.user = other;
        }
        return bounds;
    }

    /// A fused node comes to lie where its last member did, since that is nearest to its users.
    bool takeVacatedPlace(BoxKey key, const Bounds& bounds)
    {
        const auto cost = [&](const Place& place) {
            if (!bounds.admits(place.row))
                return INFINITY;
            float rows = static_cast<float>(bounds.hasNewUser ? place.row : -place.row);
            for (const auto& neighbour : {bounds.operand, bounds.user})
                rows += neighbour ? std::abs(neighbour->across - place.across) / 1000 : 0;
            return rows;
        };
        const auto best = std::ranges::min_element(vacated_, {}, cost);
        if (best == vacated_.end() || !bounds.admits(best->row))
            return false;
        const Place place = *best;
        vacated_.erase(best);
        const std::optional<float> across = freePlace(drawing_, place.row, place.across, 0);
        if (across)
            draft_.addBox(key, place.row, *across);
        return across.has_value();
    }

    bool takeFreePlace(BoxKey key, const Bounds& bounds, const Place& near)
    {
        const int step = bounds.operand ? 1 : bounds.user ? -1 : 0;
        const float reach = drawing_.grid().breadth() * (step == 0 ? 3.F : 1.5F);
        for (int tried = 1; tried <= 3; ++tried) {
            const int row = near.row + step * tried;
            if (row < 0 || row >= drawing_.rowCount() || !bounds.admits(row))
                return false;
            if (const std::optional<float> across = freePlace(drawing_, row, near.across, reach)) {
                draft_.addBox(key, row, *across);
                return true;
            }
        }
        return false;
    }

    /// A box that a new one belongs beside: a neighbour in the flow, else in the program.
    Place anchorOf(BoxKey key, const Bounds& bounds) const
    {
        if (bounds.operand || bounds.user)
            return bounds.operand ? *bounds.operand : *bounds.user;
        NodeId node = key.node();
        for (std::size_t looked = 0; node && looked < 2 * sweeping; ++looked, node = diagram_.graph().previous(node)) {
            if (const std::optional<Place> place = drawing_.find(diagram_.boxOf(node)))
                return *place;
        }
        return {};
    }

    void place(BoxKey key)
    {
        job_.progress.check();
        const Bounds bounds = boundsOf(key);
        const Place anchor = anchorOf(key, bounds);
        if (takeVacatedPlace(key, bounds) || takeFreePlace(key, bounds, anchor))
            return;
        toRedo_[anchor.band].push_back(key);
    }

    Draft draft_;
    const Drawing& drawing_;
    const Diagram& diagram_;
    Damage damage_;
    Job& job_;
    std::vector<Place> vacated_;
    std::unordered_map<ValueId, bool> readByGone_; ///< Whether a box that left had the value by a line.
    std::map<std::size_t, std::vector<BoxKey>> toRedo_;
};

bool isSweeping(const Drawing& drawing, const Damage& damage)
{
    if (drawing.bandCount() == 0)
        return !damage.added.empty();
    return damage.added.size() > sweeping
        || (damage.gone.size() > sweeping && damage.gone.size() > drawing.boxCount() / 2);
}

} // namespace

void Patch::redo(Drawing& drawing) const
{
    if (whole)
        drawing = whole->second;
    for (const Replacement& replacement : bands)
        drawing.replace(replacement.index, replacement.after);
}

void Patch::undo(Drawing& drawing) const
{
    if (whole)
        drawing = whole->first;
    for (const Replacement& replacement : bands)
        drawing.replace(replacement.index, replacement.before);
}

Patch patch(Drawing& drawing, const Diagram& after, const Step& step, Job& job)
{
    Damage damage = damageOf(drawing, after, step);
    if (!isSweeping(drawing, damage))
        return Patcher(drawing, after, std::move(damage), job).run();
    Drawing fresh = layOut(after, drawing.grid(), job);
    Patch whole{.whole = std::make_shared<std::pair<Drawing, Drawing>>(std::move(drawing), fresh)};
    drawing = std::move(fresh);
    return whole;
}

} // namespace fuselens::layout
