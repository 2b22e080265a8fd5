#include "core/kernels/kernels.h"

#include "core/analysis/bodies.h"
#include "core/base/wording.h"
#include "core/ir/dialect.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/kernels/playback.h"
#include "core/ops/written_name.h"
#include "core/passes/kernels/pseudocode.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace fuselens::kernels {

namespace {

using formats::Schedule;
using Names = std::vector<std::string>;

void addOnce(Names& names, const std::string& name)
{
    if (!name.empty() && std::ranges::count(names, name) == 0)
        names.push_back(name);
}

Kernel kernelAt(const trace::State& state, NodeId id)
{
    const Graph& graph = state.graph;
    const Node& node = graph.node(id);
    const analysis::Cost cost = analysis::costOf(graph, state.types, id);
    const bool isFused = node.callsBody() && node.form != Form::Subroutine && !node.bodies.empty();
    const passes::Pseudocode loops = passes::pseudocodeOf(graph, state.types, id);
    Kernel kernel{.name = nameOf(graph, id),
                  .kind = isFused ? "fused" : "single",
                  .ranges = loops.ranges,
                  .traffic = cost.complete() ? std::optional(cost.traffic) : std::nullopt,
                  .pseudocode = loops.text,
                  .node = id};
    for (const NodeId member : isFused ? graph.nodes(node.bodies.front()).toVector() : std::vector{id}) {
        if (graph.node(member).kind != NodeKind::Call)
            continue;
        kernel.nodes.push_back(nameOf(graph, member));
        addOnce(kernel.sources, graph.node(member).source.str());
        if (analysis::costOf(graph, state.types, member).kernels > 0) {
            kernel.work.push_back(kernel.nodes.back());
            kernel.operations.push_back(ops::writtenName(graph, member));
        }
    }
    const auto typed = [&](ValueId value) { return graph.value(value).name + ": " + toString(state.types.of(value)); };
    for (const ValueId operand : node.operands)
        addOnce(kernel.reads, typed(operand));
    std::ranges::transform(node.results, std::back_inserter(kernel.writes), typed);
    return kernel;
}

/// Also those in branches, loops and functions. A function counts once, however often it is called.
void addKernelsIn(const trace::State& state, BlockId top, Fusion& fusion, const Progress& progress)
{
    const Graph& graph = state.graph;
    std::vector<BlockId> blocks{top};
    std::unordered_set<Symbol> functions;
    for (std::size_t next = 0; next < blocks.size(); ++next) {
        for (const NodeId id : graph.nodes(blocks[next])) {
            progress.check();
            const Node& node = graph.node(id);
            if (node.kind != NodeKind::Call)
                continue;
            if (node.form == Form::Subroutine || state.types.meaningOf(id).family == ops::Family::Control) {
                std::ranges::copy_if(
                    analysis::bodiesRunBy(ops::bind(graph, id)), std::back_inserter(blocks), [&](BlockId body) {
                        return !traitsOf(graph).sharesBodies || functions.insert(graph.block(body).name).second;
                    });
            } else if (analysis::costOf(graph, state.types, id).kernels > 0) {
                fusion.kernels.push_back(kernelAt(state, id));
            }
        }
    }
}

void noteRecomputed(Fusion& fusion)
{
    std::unordered_map<std::string, std::size_t> homes;
    for (const Kernel& kernel : fusion.kernels) {
        for (const std::string& node : kernel.work)
            ++homes[node];
    }
    for (Kernel& kernel : fusion.kernels)
        std::ranges::copy_if(kernel.work, std::back_inserter(kernel.recomputed),
                             [&](const std::string& node) { return homes[node] > 1; });
}

/// The buffers that go in and out of a group, by the scheduler's own account.
void addBuffers(const Schedule& schedule, const std::vector<std::size_t>& group, Kernel& kernel)
{
    std::map<std::string, std::optional<double>> read, written;
    for (const std::size_t member : group) {
        for (const Schedule::Access& access : schedule.operations[member].writes)
            written[access.buffer] = access.elements;
        for (const Schedule::Access& access : schedule.operations[member].reads) {
            if (auto [entry, isNew] = read.try_emplace(access.buffer, access.elements); !isNew)
                entry->second =
                    entry->second && access.elements ? std::optional(*entry->second + *access.elements) : std::nullopt;
        }
    }
    const auto isInside = [&](const std::string& user) { return std::ranges::count(kernel.operations, user) > 0; };
    std::erase_if(read, [&](const auto& entry) { return written.contains(entry.first); });
    std::erase_if(written, [&](const auto& entry) {
        const auto buffer = schedule.buffers.find(entry.first);
        return buffer != schedule.buffers.end() && !buffer->second.users.empty()
            && std::ranges::all_of(buffer->second.users, isInside) && group.size() > 1;
    });
    kernel.traffic = read.empty() && written.empty() ? std::nullopt : std::optional(0.0);
    for (const auto& [list, accesses] : {std::pair(&kernel.reads, &read), std::pair(&kernel.writes, &written)}) {
        for (const auto& [name, elements] : *accesses) {
            const Type type = schedule.buffers.contains(name) ? schedule.buffers.at(name).type : Type();
            list->push_back(type.isKnown() ? name + ": " + toString(type) : name);
            const std::optional<double> whole = type.cellCount(), bytes = analysis::bytesOf(type);
            if (kernel.traffic && bytes && whole)
                *kernel.traffic += *whole > 0 ? *bytes * std::min(elements.value_or(*whole) / *whole, 1.0) : 0;
            else
                kernel.traffic.reset();
        }
    }
    if (!kernel.runs())
        kernel.traffic = 0;
}

Kernel kernelOf(const Schedule& schedule, const std::vector<std::size_t>& group)
{
    Kernel kernel{.name = schedule.nameOf(group),
                  .kind = group.size() > 1 ? "fused" : schedule.operations[group[0]].kind};
    Names ranges;
    for (const std::size_t member : group) {
        const Schedule::Operation& operation = schedule.operations[member];
        kernel.operations.push_back(operation.name);
        for (const std::string& origin : operation.origins)
            addOnce(kernel.nodes, origin);
        addOnce(ranges, operation.ranges);
        if (!operation.body.empty())
            kernel.body += fmt::format("{}# {}\n{}", kernel.body.empty() ? "" : "\n", operation.name, operation.body);
        kernel.function = operation.callee;
    }
    kernel.ranges = fmt::to_string(fmt::join(ranges, "; "));
    addBuffers(schedule, group, kernel);
    if (const Schedule::Call* call = schedule.callOf(group)) {
        kernel.function = call->name;
        kernel.code = call->code;
    }
    return kernel;
}

/// The provenance file gives the nodes of a generated function, which are a kernel's only if it is alone there.
void addNodesOfCalls(const Schedule& schedule, Fusion& fusion)
{
    std::map<const Schedule::Call*, std::vector<Kernel*>> sharers;
    for (std::size_t index = 0; index < schedule.groups.size(); ++index)
        sharers[schedule.callOf(schedule.groups[index])].push_back(&fusion.kernels[index]);
    for (const auto& [call, kernels] : sharers) {
        if (call != nullptr && kernels.size() == 1 && kernels.front()->nodes.empty())
            kernels.front()->nodes = call->nodes;
    }
}

void addGraph(const Schedule& schedule, const trace::State& lowered, const trace::State& fused, Fusion& fusion)
{
    const Placement placement(schedule, lowered.graph, lowered.types);
    std::unordered_map<std::string, std::size_t> homes;
    for (const Kernel& kernel : fusion.kernels)
        std::ranges::for_each(kernel.nodes, [&](const std::string& node) { ++homes[node]; });
    std::set<NodeId> taken;
    for (std::size_t index = 0; index < schedule.groups.size(); ++index) {
        Kernel& kernel = fusion.kernels[index];
        for (const std::size_t member : schedule.groups[index])
            kernel.node = kernel.node ? kernel.node : placement.holderOf(member, fused.graph);
        const bool isOnFx = schedule.hasOrigins() && kernel.node && taken.insert(kernel.node).second
            && (fused.graph.node(kernel.node).callsBody()
                || !schedule.operations[schedule.groups[index][0]].isGenerated());
        if (!isOnFx) {
            taken.erase(kernel.node && !fused.graph.node(kernel.node).callsBody() ? kernel.node : NodeId());
            for (const std::string& name : schedule.hasOrigins() ? Names() : kernel.nodes) {
                if (const NodeId id = placement.nodeNamed(name)) {
                    addOnce(kernel.sources, lowered.graph.node(id).source.str());
                    if (analysis::costOf(lowered.graph, lowered.types, id).kernels > 0)
                        kernel.work.push_back(name);
                }
            }
            continue;
        }
        Kernel seen = kernelAt(fused, kernel.node);
        kernel.work = std::move(seen.work);
        kernel.sources = std::move(seen.sources);
        kernel.pseudocode = std::move(seen.pseudocode);
        if (kernel.nodes.empty())
            kernel.nodes = std::move(seen.nodes);
        // What another kernel computes again for itself is not written for it.
        const auto isRecomputed = [&](const std::string& typed) {
            return homes[typed.substr(0, typed.find(": "))] > 1;
        };
        if (!std::ranges::all_of(seen.writes, isRecomputed))
            std::erase_if(seen.writes, isRecomputed);
        if (kernel.reads.empty() && kernel.writes.empty())
            std::tie(kernel.reads, kernel.writes) = std::tie(seen.reads, seen.writes);
        if (!kernel.traffic)
            kernel.traffic = seen.traffic;
    }
}

/// Kernels that are joined by an edge, or by a path through views and other nodes that run nothing.
void addNeighbours(const Graph& graph, Fusion& fusion)
{
    std::unordered_map<NodeId, std::size_t> kernelAt;
    for (std::size_t index = 0; index < fusion.kernels.size(); ++index) {
        const Kernel& kernel = fusion.kernels[index];
        if (kernel.node && kernel.runs() && (!kernel.work.empty() || !kernelAt.contains(kernel.node)))
            kernelAt[kernel.node] = index;
    }
    for (const auto& [node, index] : kernelAt) {
        std::vector<NodeId> readers = usersOf(graph, node);
        std::set<NodeId> seen(readers.begin(), readers.end());
        for (std::size_t next = 0; next < readers.size(); ++next) {
            if (const auto reader = kernelAt.find(readers[next]); reader != kernelAt.end()) {
                fusion.kernels[index].neighbours.push_back(reader->second);
                fusion.kernels[reader->second].neighbours.push_back(index);
            } else {
                std::ranges::copy_if(usersOf(graph, readers[next]), std::back_inserter(readers),
                                     [&](NodeId user) { return seen.insert(user).second; });
            }
        }
    }
    for (Kernel& kernel : fusion.kernels) {
        std::ranges::sort(kernel.neighbours, {},
                          [&](std::size_t other) { return std::pair(fusion.kernels[other].kind == "extern", other); });
    }
}

/// The first stage that plays a schedule back and is switched on, and the last.
std::pair<const trace::StageRun*, const trace::StageRun*> playbackIn(const trace::Trace& trace)
{
    std::pair<const trace::StageRun*, const trace::StageRun*> found;
    for (const trace::StageRun& run : trace.runs()) {
        if (run.stage.enabled && run.stage.behaviour()->schedule() != nullptr)
            found = {found.first != nullptr ? found.first : &run, &run};
    }
    return found;
}

} // namespace

Fusion fusionOf(const Schedule& schedule)
{
    Fusion fusion{.compiler = "Inductor", .gaps = schedule.gaps()};
    for (const std::vector<std::size_t>& group : schedule.groups)
        fusion.kernels.push_back(kernelOf(schedule, group));
    addNodesOfCalls(schedule, fusion);
    for (const Schedule::Pair& merge : schedule.merges)
        fusion.merges.emplace_back(merge.a, merge.b);
    for (const Schedule::Pair& refusal : schedule.refusals)
        fusion.refusals.push_back(
            {refusal.a, refusal.b, refusal.reason, std::string(formats::explainRefusal(refusal.reason).text)});
    return fusion;
}

Fusion fusionOf(const std::shared_ptr<const trace::Trace>& trace, std::size_t position, const Progress& progress)
{
    if (const auto [first, last] = playbackIn(*trace); first != nullptr && position <= last->end) {
        const Schedule& schedule = *last->stage.behaviour()->schedule();
        Fusion fusion = fusionOf(schedule);
        fusion.position = last->end;
        const trace::State fused = trace::Cursor(trace, last->end).after();
        addGraph(schedule, trace::Cursor(trace, first->begin).after(), fused, fusion);
        addNeighbours(fused.graph, fusion);
        noteRecomputed(fusion);
        return fusion;
    }
    const trace::State state = trace::Cursor(trace, position).after();
    const std::string_view compiler = traitsOf(state.graph).fusedBy;
    Fusion fusion{.compiler = std::string(compiler), .position = position};
    addKernelsIn(state, Graph::root, fusion, progress);
    for (std::size_t index = 0; index < position; ++index) {
        for (const Detail& detail : trace->step(index).details) {
            if (const std::size_t middle = detail.text.find(" into ");
                detail.label.starts_with("Merge ") && middle != std::string::npos)
                fusion.merges.emplace_back(detail.text.substr(0, middle), detail.text.substr(middle + 6));
        }
    }
    for (const trace::StageRun& run : trace->runs()) {
        for (const trace::NotedRemark& noted : run.remarks) {
            if (noted.position <= position && noted.nodeNames.size() > 1)
                fusion.refusals.push_back({noted.nodeNames.front(), noted.nodeNames.back(), noted.remark.message});
        }
    }
    noteRecomputed(fusion);
    return fusion;
}

Fusion ownFusionOf(const std::shared_ptr<const trace::Trace>& trace, const Progress& progress)
{
    const auto fuses = [](const trace::StageRun& run) {
        return run.stage.traits().onlyDescribes || run.stage.traits().runsInProcess;
    };
    const auto first = std::ranges::find_if(trace->runs(), fuses);
    const trace::Cursor start(trace, first != trace->runs().end() ? first->begin : trace->stepCount());
    trace::Pipeline pipeline{.input = std::make_shared<const Graph>(start.after().graph)};
    for (std::string& name : passes::expandPassList("unfuse,kernels"))
        pipeline.stages.push_back({.name = std::move(name)});
    const auto own = std::make_shared<const trace::Trace>(std::move(pipeline), progress);
    Fusion fusion = fusionOf(own, own->stepCount(), progress);
    fusion.compiler = "Fuselens";
    return fusion;
}

} // namespace fuselens::kernels
