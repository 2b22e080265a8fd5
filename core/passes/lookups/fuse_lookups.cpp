/// Turns each computation that leads from one integer to another into a table lookup, which is all that an encrypted
/// program can do beyond adding and scaling.
///
///     s = sin(x); m = s * 10.5; r = astype(m, int)    =>    r = lookup(x)

#include "core/base/wording.h"
#include "core/ir/traversal.h"
#include "core/passes/lookups/lookup_region.h"
#include "core/passes/rewriting.h"
#include "core/passes/sentences.h"
#include "core/passes/table.h"
#include "core/passes/why_not.h"
#include "core/rewrite/outline.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::passes {

namespace {

enum class Phase : std::uint8_t {
    Floats,   ///< A terminal turns a float into an integer.
    Integers, ///< A terminal is a lookup operator with several variable operands.
};

bool hasEncryptedValues(const Graph& graph)
{
    for (ValueId id{0}; id.index < graph.valueCapacity(); ++id.index) {
        if (graph.producer(id) && graph.value(id).type.encrypted)
            return true;
    }
    return false;
}

bool isTerminal(Context& context, const LookupRegions& regions, NodeId id, Phase phase)
{
    const Node& node = context.graph().node(id);
    if (node.kind != NodeKind::Call || node.callsBody() || node.results.size() != 1
        || !regions.isVariable(node.result()) || !isIntegral(context.typeOf(node.result())) || !context.isSound(id))
        return false;
    if (phase == Phase::Floats)
        return std::ranges::any_of(node.operands, [&](ValueId value) { return isFloat(context.typeOf(value).dtype); });
    const ops::Call call = context.call(id);
    return call.has(ops::Elementwise) && !call.is("add") && !call.is("sub") && !call.is("mul")
        && std::ranges::all_of(node.operands, [&](ValueId value) { return isIntegral(context.typeOf(value)); })
        && regions.variableOperands(id).size() > 1;
}

/// The members, bar the terminal, that something outside the region needs.
std::vector<NodeId> sharedMembers(const Graph& graph, const std::vector<NodeId>& members)
{
    std::unordered_set<NodeId> moving{members.back()};
    std::vector<NodeId> shared;
    for (auto member = members.rbegin() + 1; member != members.rend(); ++member) {
        const auto isNeeded = [&](ValueId result) {
            return std::ranges::any_of(graph.uses(result), [&](Use use) { return !moving.contains(use.user); });
        };
        if (std::ranges::any_of(graph.node(*member).results, isNeeded))
            shared.push_back(*member);
        else
            moving.insert(*member);
    }
    std::ranges::reverse(shared);
    return shared;
}

/// What forcing not-elementwise means: a table cannot move cells, so in the body each stays where it was.
void dropCellMovers(Context& context, NodeId lookup, const std::unordered_map<std::string, std::uint32_t>& movers)
{
    const Graph& graph = context.graph();
    for (const NodeId id : graph.nodes(graph.node(lookup).bodies.front()).toVector()) {
        const auto mover = graph.node(id).kind == NodeKind::Call ? movers.find(mention(graph, id)) : movers.end();
        if (mover == movers.end())
            continue;
        context.rewriter().replaceUses(graph.node(id).result(), graph.node(id).operands.at(mover->second));
        context.rewriter().erase(id);
    }
}

NodeId fuse(Context& context, const LookupRegions& regions, const LookupRegion& region)
{
    const Graph& graph = context.graph();
    const NodeId start = graph.producer(region.start);
    const NodeId terminal = region.members.back();
    const std::vector<NodeId> shared = sharedMembers(graph, region.members);
    Step step{
        .title = fmt::format("{} → {}", mention(graph, start), mention(graph, terminal)),
        .summary = fmt::format("Made one table of {}.", operatorsOf(graph, region.members)),
        .why = fmt::format("Every path from an input to {} goes through the integer {}, and the nodes between work "
                           "element by element.",
                           mention(graph, terminal), mention(graph, start)),
        .marks = {{start, "start"}, {terminal, "terminal"}},
    };
    if (!shared.empty()) {
        step.why += fmt::format(" {} {} outside as well, for other users.", mention(graph, shared),
                                shared.size() == 1 ? "stays" : "stay");
    }
    std::unordered_map<std::string, std::uint32_t> movers; // With the slot of the operand that takes each one's place.
    for (const NodeId mover : region.cellMovers) {
        const std::vector<ValueId>& operands = graph.node(mover).operands;
        const auto variable = std::ranges::find_if(operands, [&](ValueId value) { return regions.isVariable(value); });
        if (variable != operands.end())
            movers[mention(graph, mover)] = static_cast<std::uint32_t>(variable - operands.begin());
    }
    if (!movers.empty())
        step.details.push_back({"Left out", mention(graph, region.cellMovers) + ", which no table can do"});

    const Outline plan{Form::Lookup, Symbol("lookup"), region.members, {shared.begin(), shared.end()}};
    const NodeId lookup = outline(context.rewriter(), plan, step);
    dropCellMovers(context, lookup, movers);
    context.commit(std::move(step), region.overruled);
    return lookup;
}

void fuseBlock(Context& context, BlockId block, Phase phase)
{
    LookupRegions regions(context);
    for (const NodeId node : context.graph().nodes(block).toVector()) {
        context.progress().check();
        regions.add(node);
        if (!isTerminal(context, regions, node, phase))
            continue;
        std::variant<LookupRegion, Refusal> found = regions.regionOf(node);
        if (const auto* region = std::get_if<LookupRegion>(&found))
            regions.add(fuse(context, regions, *region));
        else
            context.remark(std::get<Refusal>(std::move(found)));
    }
}

void run(Context& context)
{
    if (!hasEncryptedValues(context.graph()))
        return;
    context.untilSettled([&] {
        for (const Phase phase : {Phase::Floats, Phase::Integers}) {
            for (const BlockId block : context.blocks())
                fuseBlock(context, block, phase);
        }
    });
}

std::string outsideRule(Context& context, const NodePair& pair)
{
    if (!hasEncryptedValues(context.graph()))
        return "It works only on encrypted programs.";
    return pair.graph.value(pair.graph.node(pair.second).result()).type.encrypted
        ? ""
        : pair.described(pair.second) + " is not encrypted.";
}

} // namespace

Pass fuseLookups()
{
    return {"fuse-lookups",
            "Turns what an encrypted program computes from one integer into a table lookup.",
            {{LookupRegions::severalInputs, "The result depends on more than one integer."},
             {LookupRegions::floatInput, "The result depends on an input that is a float."},
             {LookupRegions::notElementwise, "An operator in the region moves elements about.", true},
             {LookupRegions::shapeChanges, "A node in the region has another shape than the start."},
             {LookupRegions::constantTooLarge, "A constant in the region has more elements than the start."},
             {LookupRegions::mutationBetween, "A value in the region is written in place."},
             {LookupRegions::tooDeep, "Lookups would nest more than 50 deep."},
             modeBetween},
            run,
            {outsideRule, "No table covers both: they do not lie between one start and one terminal."}};
}

} // namespace fuselens::passes
