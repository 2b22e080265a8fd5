#include "core/analysis/cost.h"
#include "core/formats/text/strings.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/kernels/playback.h"
#include "core/ops/written_name.h"
#include "core/passes/kernels/work.h"

#include <algorithm>

namespace fuselens::kernels {

namespace {

using passes::Role;

std::unordered_map<std::string, NodeId> callsByName(const Graph& graph, const std::vector<NodeId>& nodes)
{
    std::unordered_map<std::string, NodeId> named;
    for (const NodeId id : nodes) {
        if (graph.node(id).kind == NodeKind::Call && !graph.node(id).callsBody())
            named.try_emplace(nameOf(graph, id), id);
    }
    return named;
}

} // namespace

Placement::Placement(const formats::Schedule& schedule, const Graph& graph, const analysis::Types& types)
    : schedule_(schedule), nodes_(callsByName(graph, graph.nodes().toVector())), members_(schedule.operations.size()),
      anchors_(members_.size())
{
    for (std::size_t operation = 0; schedule.hasOrigins() && operation < members_.size(); ++operation) {
        if (schedule.operations[operation].isGenerated())
            placeGenerated(operation, graph, types);
    }
    if (schedule.hasOrigins())
        placeLibraryCalls(graph, types);
}

NodeId Placement::nodeNamed(const std::string& name) const
{
    const auto found = nodes_.find(name);
    return found != nodes_.end() ? found->second : NodeId();
}

void Placement::placeGenerated(std::size_t operation, const Graph& graph, const analysis::Types& types)
{
    const formats::Schedule::Operation& own = schedule_.operations[operation];
    std::vector<NodeId> listed;
    for (const std::string& origin : own.origins) {
        if (const NodeId id = nodeNamed(origin))
            listed.push_back(id);
    }
    std::ranges::sort(listed, {}, [&](NodeId id) { return graph.rank(id); });
    anchors_[operation] = listed.empty() ? NodeId() : listed.back();

    std::unordered_set<NodeId> kept;
    const auto feedsKept = [&](NodeId id) {
        std::vector<NodeId> readers = usersOf(graph, id);
        for (std::size_t next = 0; next < readers.size() && !kept.contains(readers[next]); ++next) {
            if (types.meaningOf(readers[next]).is("getitem"))
                std::ranges::copy(usersOf(graph, readers[next]), std::back_inserter(readers));
        }
        return std::ranges::any_of(readers, [&](NodeId reader) { return kept.contains(reader); });
    };
    for (auto id = listed.rbegin(); id != listed.rend(); ++id) {
        // A product among a loop's origins means only that the loop lays out one of its operands.
        const ops::Meaning& meaning = types.meaningOf(*id);
        const bool isLibrary = meaning.family == ops::Family::Matrix || meaning.family == ops::Family::Convolution;
        const bool isInner = feedsKept(*id);
        if (stored_.contains(*id) || (isLibrary && own.kind != "template")
            || (!isInner && lastMember_.contains(*id) && !kept.empty()))
            continue;
        kept.insert(*id);
        const Role role = passes::roleOf(graph, types, *id);
        const bool isCheap = role == Role::View || role == Role::Pointwise || role == Role::Gather;
        if (role != Role::View && (!isInner || (!isCheap && own.kind != "pointwise") || role == Role::Outside))
            stored_.insert(*id);
    }
    if (std::ranges::all_of(kept, [&](NodeId id) { return passes::roleOf(graph, types, id) == Role::View; }))
        return;
    std::vector<NodeId>& members = members_[operation];
    for (const NodeId id : listed) {
        if (!kept.contains(id))
            continue;
        members.push_back(id);
        const bool isView = passes::roleOf(graph, types, id) == Role::View;
        for (const NodeId item : usersOf(graph, id)) {
            if (types.meaningOf(item).is("getitem") && !kept.contains(item) && (!isView || feedsKept(item)))
                members.push_back(item);
        }
        anchors_[operation] = stored_.contains(id) ? id : anchors_[operation];
    }
    std::ranges::sort(members, {}, [&](NodeId id) { return graph.rank(id); });
    for (const NodeId member : members)
        lastMember_[member] = operation;
}

/// The log gives no origins for these. Operations are numbered in the order of the graph, so the calls of one library
/// function pair off with the nodes of that name.
void Placement::placeLibraryCalls(const Graph& graph, const analysis::Types& types)
{
    std::map<std::string, std::pair<std::vector<std::size_t>, std::vector<NodeId>>> byName;
    for (std::size_t index = 0; index < members_.size(); ++index) {
        const formats::Schedule::Operation& operation = schedule_.operations[index];
        const formats::Schedule::Call* call = operation.kind == "extern" ? schedule_.callOf({index}) : nullptr;
        if (operation.kind == "extern" && !operation.origins.empty())
            anchors_[index] = nodeNamed(operation.origins.front());
        else if (std::string_view callee = call != nullptr ? call->name : operation.callee; !callee.empty()) {
            const std::vector<std::string_view> words = formats::split(callee, '.');
            byName[std::string(words[callee.starts_with("torch.ops.") && words.size() > 3 ? 3 : words.size() - 1])]
                .first.push_back(index);
        }
    }
    for (const NodeId id : graph.nodes()) {
        if (!lastMember_.contains(id) && analysis::costOf(graph, types, id).kernels > 0)
            byName[ops::writtenName(graph, id)].second.push_back(id);
    }
    for (const auto& [name, lists] : byName) {
        for (std::size_t index = 0; lists.first.size() == lists.second.size() && index < lists.first.size(); ++index)
            anchors_[lists.first[index]] = lists.second[index];
    }
}

NodeId Placement::holderOf(std::size_t operation, const Graph& later) const
{
    NodeId anchor = anchors_[operation];
    if (!schedule_.hasOrigins()) {
        if (scheduled_.empty())
            scheduled_ = callsByName(later, allNodes(later));
        const auto found = scheduled_.find(schedule_.operations[operation].name);
        anchor = found != scheduled_.end() ? found->second : NodeId();
    }
    return anchor && later.contains(anchor) ? ancestorIn(later, Graph::root, anchor) : NodeId();
}

} // namespace fuselens::kernels
