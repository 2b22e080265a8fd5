#include "ui/scene/folder.h"

namespace fuselens::ui {
namespace {

using analysis::Architecture;
using layout::Folding;

constexpr std::size_t boxesInOverview = 18;

/// "layers" for "layers.3", and "layer" for "layer2".
std::string_view stemOf(std::string_view title)
{
    std::string_view stem = title.substr(0, title.find_last_not_of("0123456789") + 1);
    stem = stem.substr(0, stem.find_last_not_of("._") + 1);
    return stem.empty() ? "block" : stem;
}

} // namespace

Folder::Folder(std::shared_ptr<const trace::Trace> trace, const Folder* earlier, const Progress& progress)
    : trace_(std::move(trace)), architecture_(earlier != nullptr && trace_->sharedSteps(*earlier->trace_)
                                                  ? earlier->architecture_
                                                  : std::make_shared<const Architecture>(
                                                        analysis::architectureOf(trace_->input().graph, progress))),
      partOf_(architecture_->partOf)
{
    for (std::size_t index = 0; index < trace_->stepCount(); ++index) {
        const Step& step = trace_->step(index);
        const NodeId origin = !step.consumed.empty() ? step.consumed.back()
            : !step.changed.empty()                  ? step.changed.front()
                                                     : NodeId();
        partOfStep_.push_back(partOf(origin));
        for (const NodeId node : step.produced) {
            if (node.index < architecture_->partOf.size())
                continue;
            partOf_.resize(std::max<std::size_t>(partOf_.size(), node.index + 1), Architecture::whole);
            if (partOf_[node.index] == Architecture::whole)
                partOf_[node.index] = partOfStep_.back();
        }
    }
}

std::uint32_t Folder::partOf(NodeId node) const
{
    return node.index < partOf_.size() ? partOf_[node.index] : Architecture::whole;
}

bool Folder::alike(std::uint32_t a, std::uint32_t b) const
{
    const Architecture::Part &first = architecture_->parts[a], &second = architecture_->parts[b];
    return first.last == second.first && first.signature == second.signature
        && stemOf(first.title) == stemOf(second.title);
}

std::size_t Folder::boxesIn(std::uint32_t part) const
{
    const std::vector<std::uint32_t>& children = architecture_->parts[part].children;
    std::size_t boxes = architecture_->parts[part].size();
    for (std::size_t i = 0; i < children.size(); ++i)
        boxes -= architecture_->parts[children[i]].size() - (i > 0 && alike(children[i - 1], children[i]) ? 0 : 1);
    return boxes;
}

std::set<std::uint32_t> Folder::overview() const
{
    const std::vector<Architecture::Part>& parts = architecture_->parts;
    std::set<std::uint32_t> expanded;
    std::multimap<std::size_t, std::uint32_t, std::greater<>> largestFirst{{0, Architecture::whole}};
    for (std::size_t boxes = 1; !largestFirst.empty();) {
        const std::uint32_t part = largestFirst.extract(largestFirst.begin()).mapped();
        // A wrapper round most of the model says nothing, so it opens at any cost.
        const bool wrapper = parts[part].size() * 10 >= parts.front().size() * (parts[part].children.empty() ? 9 : 6);
        if (!wrapper && boxes + boxesIn(part) - 1 > boxesInOverview)
            continue;
        boxes += boxesIn(part) - 1;
        expanded.insert(part);
        const std::vector<std::uint32_t>& children = parts[part].children;
        for (std::size_t i = 0; i < children.size(); ++i) {
            const bool repeated = (i > 0 && alike(children[i - 1], children[i]))
                || (i + 1 < children.size() && alike(children[i], children[i + 1]));
            if (!repeated)
                largestFirst.emplace(parts[children[i]].size(), children[i]);
        }
    }
    return expanded;
}

void Folder::expandAround(NodeId node, std::set<std::uint32_t>& expanded) const
{
    for (std::uint32_t part = partOf(node); part != Architecture::whole; part = architecture_->parts[part].parent)
        expanded.insert(part);
}

std::shared_ptr<const Folding> Folder::fold(const Collapse& collapse) const
{
    const std::vector<Architecture::Part>& parts = architecture_->parts;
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
        if (const std::uint32_t group = groupOfPart[part]; group != Folding::open && !folding.groups[group].first)
            folding.groups[group].first = NodeId(folding.groupOf.size());
        folding.groupOf.push_back(groupOfPart[part]);
    }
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
