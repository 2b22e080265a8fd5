#include "ui/scene/folder.h"

#include "core/ops/call.h"
#include "ui/scene/roles.h"

namespace fuselens::ui {
namespace {

using analysis::Architecture;
using layout::Folding;

constexpr std::size_t boxesInOverview = 18, largeModel = 600, clutteringSizes = 12, mostOutputsInOverview = 6;
/// A scope of up to this many operators may lie beside its like, as the projections of an attention do.
constexpr std::size_t largestLeaf = 12;

/// "layers" for "layers.3", and "layer" for "layer2".
std::string_view stemOf(std::string_view title)
{
    std::string_view stem = title.substr(0, title.find_last_not_of("0123456789") + 1);
    stem = stem.substr(0, stem.find_last_not_of("._") + 1);
    return stem.empty() ? "block" : stem;
}

} // namespace

Folder::Model Folder::modelOf(const trace::State& input, const Progress& progress)
{
    const Graph& graph = input.graph;
    Model model{analysis::architectureOf(graph, progress),
                sizeArithmeticOf(graph, input.types),
                {0},
                leafModulesOf(graph, input.types)};
    for (const NodeId id : graph.nodes()) {
        if (model.sizes[id.index])
            model.sizes[id.index] = std::ranges::none_of(input.findings.at(id), &lint::Finding::isError);
        const Node& node = graph.node(id);
        if (node.kind == NodeKind::Call && !(node.result() && ops::isParameter(graph, node.result())))
            model.sizesBefore.push_back(model.sizesBefore.back() + (model.sizes[id.index] ? 1 : 0));
    }
    return model;
}

Folder::Folder(std::shared_ptr<const trace::Trace> trace, const Folder* earlier, const Progress& progress)
    : trace_(std::move(trace)), model_(earlier != nullptr && trace_->sharedSteps(*earlier->trace_)
                                           ? earlier->model_
                                           : std::make_shared<const Model>(modelOf(trace_->input(), progress))),
      partOf_(architecture().partOf), leafModules_(model_->leafModules)
{
    for (std::size_t index = 0; index < trace_->stepCount(); ++index) {
        const Step& step = trace_->step(index);
        const NodeId origin = !step.consumed.empty() ? step.consumed.back()
            : !step.changed.empty()                  ? step.changed.front()
                                                     : NodeId();
        partOfStep_.push_back(partOf(origin));
        const auto moduleOf = [&](NodeId node) {
            return node.index < leafModules_.size() ? leafModules_[node.index] : Symbol();
        };
        Symbol module = moduleOf(origin);
        for (const NodeId node : step.consumed) {
            if (!moduleOf(node).empty() && moduleOf(node) != module)
                module = {};
        }
        for (const NodeId node : step.produced) {
            if (node.index < architecture().partOf.size())
                continue;
            partOf_.resize(std::max<std::size_t>(partOf_.size(), node.index + 1), Architecture::whole);
            leafModules_.resize(partOf_.size());
            if (partOf_[node.index] == Architecture::whole) {
                partOf_[node.index] = partOfStep_.back();
                leafModules_[node.index] = module;
            }
        }
    }
}

std::uint32_t Folder::partOf(NodeId node) const
{
    return node.index < partOf_.size() ? partOf_[node.index] : Architecture::whole;
}

bool Folder::alike(std::uint32_t a, std::uint32_t b) const
{
    const Architecture::Part &first = architecture().parts[a], &second = architecture().parts[b];
    return first.last == second.first && first.signature == second.signature
        && stemOf(first.title) == stemOf(second.title);
}

bool Folder::areLayers(std::uint32_t a, std::uint32_t b) const
{
    const Architecture::Part &first = architecture().parts[a], &second = architecture().parts[b];
    const bool numbered = first.isScope && stemOf(first.title) == stemOf(second.title);
    return alike(a, b) || (numbered && std::min(first.size(), second.size()) > largestLeaf);
}

std::size_t Folder::weightOf(std::uint32_t part) const
{
    const Architecture::Part& run = architecture().parts[part];
    return run.size() - (model_->sizesBefore[run.last] - model_->sizesBefore[run.first]);
}

bool Folder::isWrapper(std::uint32_t part) const
{
    const Architecture::Part& run = architecture().parts[part];
    const bool isLayer = run.title == "block" || (run.isScope && stemOf(run.title) != run.title);
    return run.size() * 10 >= architecture().parts.front().size() * (run.children.empty() || isLayer ? 9 : 6);
}

bool Folder::isWorthFolding() const
{
    const std::vector<Architecture::Part>& parts = architecture().parts;
    const auto repeats = [&](const Architecture::Part& parent) {
        const auto follow = [&](std::uint32_t a, std::uint32_t b) { return areLayers(a, b); };
        return std::ranges::adjacent_find(parent.children, follow) != parent.children.end();
    };
    return trace_->input().graph.nodeCount(Graph::root) > largeModel || model_->sizesBefore.back() >= clutteringSizes
        || std::ranges::any_of(parts, repeats);
}

std::size_t Folder::boxesIn(std::uint32_t part) const
{
    const std::vector<std::uint32_t>& children = architecture().parts[part].children;
    std::size_t boxes = weightOf(part);
    for (std::size_t i = 0; i < children.size(); ++i)
        boxes -= weightOf(children[i]) - (i > 0 && alike(children[i - 1], children[i]) ? 0 : 1);
    return boxes;
}

std::set<std::uint32_t> Folder::overview() const
{
    const std::vector<Architecture::Part>& parts = architecture().parts;
    std::set<std::uint32_t> expanded;
    std::multimap<std::size_t, std::uint32_t, std::greater<>> largestFirst{{0, Architecture::whole}};
    for (std::size_t boxes = 1; !largestFirst.empty();) {
        const std::uint32_t part = largestFirst.extract(largestFirst.begin()).mapped();
        // A wrapper round most of the model says nothing, so it opens at any cost.
        if (!isWrapper(part) && boxes + boxesIn(part) - 1 > boxesInOverview)
            continue;
        boxes += boxesIn(part) - 1;
        expanded.insert(part);
        const std::vector<std::uint32_t>& children = parts[part].children;
        for (std::size_t i = 0; i < children.size(); ++i) {
            const bool repeated = (i > 0 && areLayers(children[i - 1], children[i]))
                || (i + 1 < children.size() && areLayers(children[i], children[i + 1]));
            const bool slight = !parts[children[i]].isScope && weightOf(children[i]) <= largestLeaf / 3;
            // A leaf module says more by its name than by its operators.
            if (!repeated && (!parts[children[i]].children.empty() || slight || isWrapper(children[i])))
                largestFirst.emplace(parts[children[i]].size(), children[i]);
        }
    }
    return expanded;
}

void Folder::expandAround(NodeId node, std::set<std::uint32_t>& expanded) const
{
    for (std::uint32_t part = partOf(node); part != Architecture::whole; part = architecture().parts[part].parent)
        expanded.insert(part);
}

std::vector<std::uint32_t> Folder::frameParts(const std::vector<std::uint32_t>& groupOfPart, Folding& folding) const
{
    const std::vector<Architecture::Part>& parts = architecture().parts;
    std::vector<std::uint32_t> frameOfPart(parts.size(), Folding::open);
    for (std::uint32_t parent = 0; parent < parts.size(); ++parent) {
        if (groupOfPart[parent] != Folding::open)
            continue;
        std::map<std::string_view, std::size_t> counts, seen;
        for (const std::uint32_t part : parts[parent].children)
            ++counts[stemOf(parts[part].title)];
        for (const std::uint32_t part : parts[parent].children) {
            const std::string_view stem = stemOf(parts[part].title);
            const std::size_t number = ++seen[stem];
            frameOfPart[part] = frameOfPart[parent];
            if (groupOfPart[part] != Folding::open || isWrapper(part))
                continue;
            frameOfPart[part] = static_cast<std::uint32_t>(folding.frames.size());
            const bool numbered = stem != parts[part].title || !parts[part].isScope;
            const bool isLeaf = parts[part].children.empty() && weightOf(part) <= largestLeaf && !numbered;
            folding.frames.push_back(
                {parts[part].title, number, numbered ? counts[stem] : 1, frameOfPart[parent], !isLeaf});
        }
    }
    return frameOfPart;
}

void Folder::frameNodes(const std::vector<std::uint32_t>& frameOfPart, Folding& folding) const
{
    for (const Folding::Group& group : folding.groups)
        folding.frameOfGroup.push_back(frameOfPart[group.part]);
    folding.frameOfNode.assign(partOf_.size(), Folding::open);
    std::map<std::pair<std::uint32_t, std::string_view>, std::uint32_t> leafFrames;
    for (std::size_t node = 0; node < partOf_.size(); ++node) {
        if (folding.groupOf[node] != Folding::open)
            continue;
        std::uint32_t part = partOf_[node];
        const std::uint32_t outer = folding.frameOfNode[node] = frameOfPart[part];
        while (part != Architecture::whole && !architecture().parts[part].isScope)
            part = architecture().parts[part].parent;
        const std::string& path = architecture().parts[part].path;
        const std::string_view module = leafModules_[node].view();
        if (module.size() <= path.size() || !module.starts_with(path) || (!path.empty() && module[path.size()] != '.'))
            continue;
        const auto [leaf, isNew] = leafFrames.try_emplace({outer, module}, folding.frames.size());
        if (isNew)
            folding.frames.push_back(
                {.title = std::string(module.substr(path.empty() ? 0 : path.size() + 1)), .parent = outer});
        folding.frameOfNode[node] = leaf->second;
    }
}

std::shared_ptr<const Folding> Folder::fold(const Collapse& collapse) const
{
    const std::vector<Architecture::Part>& parts = architecture().parts;
    Folding folding;
    std::vector<std::uint32_t> groupOfPart(parts.size(), Folding::open);
    for (std::uint32_t parent = 0; parent < parts.size(); ++parent) {
        std::optional<std::uint32_t> previous;
        for (const std::uint32_t part : parts[parent].children) {
            groupOfPart[part] = groupOfPart[parent];
            if (groupOfPart[parent] != Folding::open || collapse.expanded.contains(part))
                continue;
            if (previous && collapse.foldRepeats && alike(*previous, part)) {
                Folding::Group& group = folding.groups.back();
                group.title = stemOf(parts[part].title);
                group.path = parts[group.part].path + " to " + parts[part].path;
                group.operators += parts[part].size();
                ++group.repeats;
            } else {
                folding.groups.push_back({parts[part].title, parts[part].path, 1, parts[part].size(), part});
            }
            groupOfPart[part] = static_cast<std::uint32_t>(folding.groups.size() - 1);
            previous = part;
        }
    }

    for (const std::uint32_t part : partOf_) {
        const NodeId node(folding.groupOf.size());
        const bool aside = collapse.foldSizes && isSizeArithmetic(node) && !collapse.withSizes.contains(part);
        const std::uint32_t group = groupOfPart[part];
        if (group != Folding::open && !aside && !folding.groups[group].first)
            folding.groups[group].first = node;
        folding.groupOf.push_back(aside ? Folding::aside : group);
    }
    frameNodes(frameParts(groupOfPart, folding), folding);
    const Graph& input = trace_->input().graph;
    folding.gathersOutputs =
        !folding.groups.empty() && input.output() && input.node(input.output()).operands.size() > mostOutputsInOverview;
    for (std::size_t step = 0; step < partOfStep_.size(); ++step) {
        if (const std::uint32_t group = groupOfPart[partOfStep_[step]]; group != Folding::open)
            folding.groups[group].steps.push_back(step);
    }
    return std::make_shared<const Folding>(std::move(folding));
}

std::shared_ptr<const Folding> focusOn(const std::vector<NodeId>& nodes, const trace::Trace& trace)
{
    Folding folding;
    folding.groupOf.assign(trace.output().graph.nodeCapacity(), Folding::hidden);
    const auto show = [&](const std::vector<NodeId>& some) {
        for (const NodeId node : some) {
            if (node.index < folding.groupOf.size())
                folding.groupOf[node.index] = Folding::open;
        }
    };
    const auto anyShown = [&](const std::vector<NodeId>& some) {
        return std::ranges::any_of(some, [&](NodeId node) { return folding[node] == Folding::open; });
    };
    show(nodes);
    for (std::size_t index = trace.stepCount(); index-- > 0;) {
        if (anyShown(trace.step(index).produced))
            show(trace.step(index).consumed);
    }
    for (std::size_t index = 0; index < trace.stepCount(); ++index) {
        const Step& step = trace.step(index);
        if (step.consumed.empty() || anyShown(step.consumed))
            show(step.produced);
    }
    return std::make_shared<const Folding>(std::move(folding));
}

} // namespace fuselens::ui
