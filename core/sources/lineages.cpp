#include "core/sources/lineages.h"

#include "core/formats/text/passages.h"
#include "core/ir/dialect.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/sources/phases.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_set>

namespace fuselens::trace {

namespace {

using Sources = std::unordered_set<Symbol>;

/// TorchScript numbers its values afresh, as "%3" or "%x.1", so the numbers are left out.
std::string signatureOf(const Graph& graph)
{
    std::string signature = fmt::format("{} {}", nameOf(graph.dialect()), outputLeaves(graph).size());
    for (const NodeId input : inputsOf(graph)) {
        const std::string& name = nameOf(graph, input);
        const bool isRenumbered = traitsOf(graph).renumbersDumps;
        signature += " " + (isRenumbered ? name.substr(0, name.find_last_not_of("0123456789.") + 1) : name);
        // Overloads differ only in their types. A tensor's own type is refined as the passes go.
        const Type& type = graph.value(graph.node(input).result()).type;
        if (traitsOf(graph).logsLibraryGraphs && type.kind == Type::Kind::Scalar)
            signature += ":" + toString(type);
        else if (traitsOf(graph).logsLibraryGraphs && type.kind == Type::Kind::List && !type.elements.empty())
            signature += type.elements.front().isTensor() ? ":tensors" : ":" + toString(type);
    }
    // A fallback graph is a copy of a fusion group that returns its results in a tuple.
    if (traitsOf(graph).logsLibraryGraphs && graph.output()) {
        for (const ValueId output : graph.node(graph.output()).operands)
            signature += graph.value(output).type.kind == Type::Kind::Tuple ? " ()" : " .";
    }
    return signature;
}

Sources sourcesOf(const Graph& graph)
{
    Sources sources;
    for (const NodeId id : allNodes(graph)) {
        const Node& node = graph.node(id);
        // All code that was compiled from a string shares that file name, so its lines alone prove nothing.
        sources.insert(node.source.view().starts_with("<string>") ? Symbol(node.source.str() + node.op.str())
                                                                  : node.source);
    }
    sources.erase(Symbol());
    // The JIT's own small functions may show no lines at all, and then only their operators tell them apart.
    if (sources.empty() && traitsOf(graph).logsLibraryGraphs) {
        for (const NodeId id : allNodes(graph)) {
            if (graph.node(id).kind == NodeKind::Call)
                sources.insert(graph.node(id).op);
        }
    }
    return sources;
}

/// From 0, for unrelated graphs, to 1.
double similarity(const Sources& a, const Sources& b)
{
    constexpr double slight = 1e-9;
    if (a.empty() || b.empty())
        return a.size() == b.size() ? 1 : slight;
    const auto shared =
        static_cast<double>(std::ranges::count_if(a, [&](Symbol source) { return b.contains(source); }));
    return shared / (static_cast<double>(a.size() + b.size()) - shared);
}

/// Whether an input of one has another shape than its namesake in the other.
bool wasRecompiled(const Graph& a, const Graph& b)
{
    const auto shapeOf = [](const Graph& graph, NodeId id) { return graph.value(graph.node(id).result()).type.shape; };
    std::map<std::string, std::optional<Shape>> shapes;
    for (const NodeId id : inputsOf(a))
        shapes.emplace(nameOf(a, id), shapeOf(a, id));
    return std::ranges::any_of(inputsOf(b), [&](NodeId id) {
        const auto namesake = shapes.find(nameOf(b, id));
        return namesake != shapes.end() && namesake->second && shapeOf(b, id) && namesake->second != shapeOf(b, id);
    });
}

} // namespace

bool areOtherPrograms(const Graph& a, const Graph& b)
{
    const Sources first = sourcesOf(a);
    const Sources second = sourcesOf(b);
    const bool isOtherCode = !first.empty() && !second.empty() && similarity(first, second) == 0;

    return isOtherCode || wasRecompiled(a, b);
}

std::vector<std::vector<std::size_t>> sortIntoLineages(const std::vector<formats::Entry>& graphs,
                                                       const Progress& progress)
{
    constexpr std::size_t mostCandidates = 256;
    struct Open {
        std::size_t lineage;
        Sources sources; ///< Of its latest graph.
    };
    std::map<std::string, std::vector<Open>> bySignature;
    std::vector<std::vector<std::size_t>> lineages;
    for (std::size_t index = 0; index < graphs.size(); ++index) {
        progress.report(index, graphs.size());
        const Graph& graph = graphs[index].graph;
        Sources sources = sourcesOf(graph);
        std::string signature = signatureOf(graph).append(formats::processOfTitle(graphs[index].title));
        const Phase phase = phaseOf(graph, graphs[index].title);
        if (phase == Phase::Joint || phase == Phase::Backward)
            signature += phase == Phase::Joint ? " joint" : " backward";
        std::vector<Open>& candidates = bySignature[signature];
        Open* best = nullptr;
        double closest = 0;
        // Graphs without inputs are the scraps that constant folding runs, and have nothing to do with each other.
        const std::size_t count = inputsOf(graph).empty() ? 0 : std::min(candidates.size(), mostCandidates);
        for (auto candidate = candidates.rbegin();
             candidate != candidates.rbegin() + static_cast<std::ptrdiff_t>(count); ++candidate) {
            if (const double closeness = similarity(sources, candidate->sources); closeness > closest
                && (phase == Phase::Unknown
                    || !wasRecompiled(graphs[lineages[candidate->lineage].back()].graph, graph))) {
                closest = closeness;
                best = &*candidate;
            }
        }
        if (best == nullptr) {
            best = &candidates.emplace_back(Open{lineages.size(), {}});
            lineages.emplace_back();
        }
        best->sources = std::move(sources);
        lineages[best->lineage].push_back(index);
    }
    return lineages;
}

std::string passNameOfTitle(std::string_view title)
{
    if (title.starts_with("__compiled_fn_"))
        return "dynamo";
    for (const std::string_view prefix : {"After ", "AFTER ", "after "}) {
        if (title.starts_with(prefix))
            return std::string(
                title.substr(prefix.size(), std::min(title.find(", before"), title.find(" (")) - prefix.size()));
    }
    return std::string(title);
}

} // namespace fuselens::trace
