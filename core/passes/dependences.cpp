#include "core/passes/dependences.h"

#include "core/analysis/types.h"
#include "core/ir/traversal.h"
#include "core/ops/call.h"
#include "core/ops/side_effects.h"

#include <algorithm>
#include <optional>

namespace fuselens::passes {

namespace {

/// Who has touched a storage that is written somewhere.
struct Accesses {
    std::optional<std::uint32_t> lastWrite;
    std::vector<std::pair<std::uint32_t, ValueId>> readsSince;
};

bool keepsItsTurn(const Graph& graph, NodeId id, const analysis::Effects& effects)
{
    if (graph.node(id).kind != NodeKind::Call || !(effects.hasEffect(id) || effects.isRandom(id)))
        return false;
    // An in-place write is ordered by its storage alone.
    const std::vector<BlockId>& bodies = graph.node(id).bodies;
    const auto isOrdered = [&](NodeId node) {
        return ops::bind(graph, node).has(ops::Effect | ops::Random | ops::Opaque)
            && !ops::assertsMetadata(graph.node(node));
    };
    return isOrdered(id) || std::ranges::any_of(bodies, [&](BlockId body) {
               return std::ranges::any_of(allNodes(graph, body), isOrdered);
           });
}

} // namespace

Dependences dependencesIn(const Graph& graph, BlockId block, const analysis::Effects& effects,
                          const analysis::Types* types)
{
    Dependences found{graph.nodes(block).toVector(), {}, {}};
    found.places.reserve(found.nodes.size());
    std::unordered_map<ValueId, Accesses> storages;
    std::optional<std::uint32_t> lastEffect;
    std::optional<std::uint32_t> lastMarker;

    for (std::uint32_t place = 0; place < found.nodes.size(); ++place) {
        const NodeId id = found.nodes[place];
        const auto dependOn = [&](std::optional<std::uint32_t> earlier, Dependence::Kind kind, ValueId value) {
            if (earlier && *earlier != place)
                found.edges.push_back({*earlier, place, kind, value});
        };
        const Node& node = graph.node(id);
        const std::vector<ValueId> withCaptures = node.bodies.empty() ? std::vector<ValueId>() : readsOf(graph, id);
        for (const ValueId read : node.bodies.empty() ? node.operands : withCaptures) {
            if (const auto producer = found.places.find(graph.producer(read)); producer != found.places.end())
                dependOn(producer->second, Dependence::Kind::Data, read);
            if (effects.anyWrite(read)) {
                Accesses& accesses = storages[effects.storageOf(read)];
                dependOn(accesses.lastWrite, Dependence::Kind::Storage, read);
                accesses.readsSince.emplace_back(place, read);
            }
        }
        found.places.emplace(id, place);
        constexpr ops::Trait impure = ops::InPlace | ops::Effect | ops::Random | ops::Opaque | ops::ControlFlow;
        dependOn(lastMarker, Dependence::Kind::Mode, {});
        const ops::Meaning meaning = types != nullptr ? types->meaningOf(id) : ops::bind(graph, id).meaning();
        if (node.bodies.empty() && !meaning.has(impure) && !ops::mayWriteBySchema(meaning))
            continue;
        if (ops::modeSwitchOf(node) != ops::ModeSwitch::None) {
            for (std::uint32_t earlier = lastMarker ? *lastMarker + 1 : 0; earlier < place; ++earlier)
                dependOn(earlier, Dependence::Kind::Mode, {});
            lastMarker = place;
        }
        for (const ValueId written : effects.writesOf(id)) {
            Accesses& accesses = storages[effects.storageOf(written)];
            dependOn(accesses.lastWrite, Dependence::Kind::Storage, written);
            for (const auto& [reader, read] : accesses.readsSince)
                dependOn(reader, Dependence::Kind::Storage, read);
            accesses = {place, {}};
        }
        if (keepsItsTurn(graph, id, effects)) {
            dependOn(lastEffect, Dependence::Kind::Effect, {});
            lastEffect = place;
        }
    }
    return found;
}

NodeId writerOf(const Dependences& dependences, const Dependence& edge, const analysis::Effects& effects)
{
    const NodeId later = dependences.nodes[edge.to];
    const auto aliases = [&](ValueId written) { return effects.mayAlias(written, edge.value); };
    return std::ranges::any_of(effects.writesOf(later), aliases) ? later : dependences.nodes[edge.from];
}

} // namespace fuselens::passes
