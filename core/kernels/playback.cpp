#include "core/kernels/playback.h"

#include "core/analysis/cost.h"
#include "core/diff/phrases.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/passes/kernels/work.h"
#include "core/passes/sentences.h"
#include "core/rewrite/outline.h"
#include "core/trace/pipeline.h"
#include "core/trace/saved_fields.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::kernels {

namespace {

using formats::Schedule;
using formats::ScheduleTexts;
using trace::Workbench;
using Operations = std::vector<std::size_t>;

/// The key in Node::declared of the operations that a node stands for: "op3_op4".
constexpr std::string_view operationsKey = "operations";

constexpr std::pair<std::string_view, std::string ScheduleTexts::*> savedTexts[] = {
    {"fusion_log", &ScheduleTexts::fusionLog},
    {"ir_before", &ScheduleTexts::irBefore},
    {"ir_after", &ScheduleTexts::irAfter},
    {"code", &ScheduleTexts::code},
    {"provenance", &ScheduleTexts::provenance}};

void sortByPlace(const Graph& graph, std::vector<NodeId>& nodes)
{
    std::ranges::sort(nodes, {}, [&](NodeId node) { return graph.rank(node); });
}

Operations operationsOf(const Schedule& schedule, const Graph& graph, NodeId id)
{
    const Attribute* noted = findArgument(graph.node(id).declared, operationsKey);
    return schedule.operationsIn(noted != nullptr ? noted->asText().value_or("") : graph.node(id).name);
}

void label(Rewriter& rewriter, NodeId id, const std::string& operations)
{
    Node node = rewriter.graph().node(id);
    setArgument(node.declared, operationsKey, Attribute::text(operations));
    if (node.callsBody())
        node.name = operations;
    rewriter.update(id, std::move(node));
}

/// Makes one group of the plan's members and of what lies between them, unless that is a library's work.
NodeId gather(Workbench& bench, Outline plan, Step& step)
{
    const Graph& graph = bench.rewriter.graph();
    Stragglers stragglers = stragglersOf(graph, plan);
    if (!stragglers.between.empty()) {
        plan.members.insert(plan.members.end(), stragglers.between.begin(), stragglers.between.end());
        sortByPlace(graph, plan.members);
        plan.shared.clear();
        stragglers = stragglersOf(graph, plan);
    }
    return outline(bench.rewriter, plan, stragglers, step);
}

bool canGather(const Workbench& bench, const Outline& plan)
{
    const Graph& graph = bench.rewriter.graph();
    return std::ranges::none_of(stragglersOf(graph, plan).between, [&](NodeId node) {
        return passes::roleOf(graph, bench.types, node) == passes::Role::Outside;
    });
}

std::string sentenceOf(const Schedule::Pair& refusal)
{
    const std::string_view meaning = formats::explainRefusal(refusal.reason).text;
    return fmt::format("Inductor did not fuse {} with {}: “{}”.{}{}", refusal.a, refusal.b, refusal.reason,
                       meaning.empty() ? "" : " ", meaning);
}

class Playback : public trace::Action {
public:
    explicit Playback(std::shared_ptr<const Schedule> schedule) : schedule_(std::move(schedule)) {}

    const Schedule* schedule() const override { return schedule_.get(); }

    trace::SavedStage saved(const Progress& /*progress*/) const override
    {
        trace::SavedStage saved;
        for (const auto& [key, text] : savedTexts)
            setArgument(saved.fields, key, Attribute::text(schedule_->texts.*text));
        return saved;
    }

protected:
    const std::shared_ptr<const Schedule> schedule_;
};

class Lowering : public Playback {
public:
    using Playback::Playback;

    std::string summary() const override { return "Inductor inlines FX nodes into the scheduler's operations."; }

    void perform(Workbench& bench) const override
    {
        if (!schedule_->hasOrigins()) {
            replaceGraph(bench);
            return;
        }
        const Graph& graph = bench.rewriter.graph();
        const Placement placement(*schedule_, graph, bench.types);
        for (std::size_t operation = 0; operation < schedule_->operations.size(); ++operation) {
            bench.progress.check();
            lower(bench, placement, operation);
        }
    }

private:
    void lower(Workbench& bench, const Placement& placement, std::size_t operation) const
    {
        const Graph& graph = bench.rewriter.graph();
        Outline plan{.op = Symbol("kernel"), .members = placement.membersOf(operation)};
        std::erase_if(plan.members, [&](NodeId id) { return graph.blockOf(id) != Graph::root; });
        sortByPlace(graph, plan.members);
        const std::unordered_set<NodeId> members(plan.members.begin(), plan.members.end());
        for (auto member = plan.members.rbegin(); member != plan.members.rend(); ++member) {
            const std::vector<NodeId> users = usersOf(graph, *member);
            const bool isView = passes::roleOf(graph, bench.types, *member) == passes::Role::View;
            const bool readsOutside =
                !isView || !members.contains(graph.producer(graph.node(*member).operands.front()));
            if (placement.isRecomputedAfter(*member, operation) || std::ranges::any_of(users, [&](NodeId user) {
                    return plan.shared.contains(user) || (isView && readsOutside && !members.contains(user));
                }))
                plan.shared.insert(*member);
        }
        if (plan.shared.size() == plan.members.size() || !canGather(bench, plan))
            return;

        const Schedule::Operation& own = schedule_->operations[operation];
        std::vector<NodeId> work = plan.members;
        std::erase_if(work, [&](NodeId id) { return analysis::costOf(graph, bench.types, id).kernels == 0; });
        Step step{.title = trace::rewriteTitle(trace::operatorWords(graph, work), {own.kind}),
                  .summary = fmt::format("Inductor lowered {} to {}.", passes::operatorsOf(graph, work), own.name),
                  .why = "It inlines pointwise work into whatever reads it, and stores only the last result."};
        std::erase_if(work, [&](NodeId id) { return !plan.shared.contains(id); });
        for (const NodeId id : work)
            step.marks.push_back({id, "recomputed"});
        if (!work.empty())
            step.why += fmt::format(" A later operation computes {} again.", passes::mention(graph, work));
        if (!own.ranges.empty())
            step.details.push_back({"Loops", own.ranges});
        label(bench.rewriter, gather(bench, std::move(plan), step), own.name);
        bench.commit(std::move(step));
    }

    void replaceGraph(Workbench& bench) const
    {
        Rewriter& rewriter = bench.rewriter;
        const Graph old = rewriter.graph(), next = schedule_->graph();
        Step step{.title = "FX graph → scheduler's graph",
                  .summary = fmt::format("Inductor lowered the graph to {} operations.", schedule_->operations.size()),
                  .why = "The files do not say which FX nodes went into each; TORCH_LOGS=fusion would."};
        std::unordered_map<std::string, ValueId> sources;
        for (const NodeId id : old.nodes()) {
            if (const Node& node = old.node(id); node.kind == NodeKind::Input && node.result()) {
                sources[nameOf(old, id)] = node.result();
            } else {
                rewriter.erase(id);
                step.consumed.push_back(id);
            }
        }
        std::unordered_map<ValueId, ValueId> values;
        for (const NodeId id : next.nodes()) {
            Node node = next.node(id);
            if (const auto kept = sources.find(nameOf(next, id)); kept != sources.end()) {
                values[node.result()] = kept->second;
                continue;
            }
            for (ValueId& operand : node.operands)
                operand = values.at(operand);
            for (ValueId& result : node.results)
                result = values[result] = rewriter.addValue(next.value(result));
            step.produced.push_back(rewriter.insert(std::move(node), rewriter.graph().end()));
        }
        bench.commit(std::move(step));
    }
};

/// Which top-level node stands for each operation, as merges go by.
class Holders {
public:
    Holders(const Schedule& schedule, const Graph& graph, const analysis::Types& types)
        : schedule_(schedule), graph_(graph), anchors_(schedule.operations.size())
    {
        std::unordered_map<std::string, NodeId> named;
        for (const NodeId id : allNodes(graph)) {
            if (graph.node(id).kind != NodeKind::Call)
                continue;
            named.try_emplace(nameOf(graph, id), id);
            for (const std::size_t operation : operationsOf(schedule, graph, id)) {
                const Node& node = graph.node(id);
                anchors_[operation] = node.callsBody() ? graph.previous(graph.last(node.bodies.front())) : id;
            }
        }
        // The second result of a reduction, or a piece of a cat, lies where the first does.
        const Placement placement(schedule, graph, types);
        for (std::size_t operation = 0; operation < anchors_.size(); ++operation) {
            const std::vector<std::string>& origins = schedule.operations[operation].origins;
            if (!anchors_[operation] && !origins.empty() && named.contains(origins.front()))
                anchors_[operation] = named[origins.front()];
            if (!anchors_[operation])
                anchors_[operation] = placement.holderOf(operation, graph);
        }
    }

    std::vector<NodeId> of(std::string_view name) const
    {
        std::vector<NodeId> holders;
        for (const std::size_t operation : schedule_.operationsIn(name)) {
            const NodeId anchor = anchors_[operation];
            const NodeId holder =
                anchor && graph_.contains(anchor) ? ancestorIn(graph_, Graph::root, anchor) : NodeId();
            if (holder && std::ranges::count(holders, holder) == 0)
                holders.push_back(holder);
        }
        return holders;
    }

    void replace(NodeId gone, NodeId kept) { std::ranges::replace(anchors_, gone, kept); }

    /// Those that compute the node, or that it stands for.
    Operations at(NodeId node) const
    {
        const NodeId top = ancestorIn(graph_, Graph::root, node);
        Operations found;
        for (std::size_t operation = 0; operation < anchors_.size(); ++operation) {
            const bool computes = std::ranges::count(schedule_.operations[operation].origins, nameOf(graph_, node)) > 0;
            const bool lies = anchors_[operation] && ancestorIn(graph_, Graph::root, anchors_[operation]) == top;
            if (lies || (computes && top == node))
                found.push_back(operation);
        }
        return found;
    }

private:
    const Schedule& schedule_;
    const Graph& graph_;
    std::vector<NodeId> anchors_;
};

class Merging : public Playback {
public:
    using Playback::Playback;

    std::string summary() const override { return "Inductor's scheduler merges operations into kernels."; }

    void perform(Workbench& bench) const override
    {
        Holders holders(*schedule_, bench.rewriter.graph(), bench.types);
        auto refusal = schedule_->refusals.begin();
        for (std::size_t index = 0; index <= schedule_->merges.size(); ++index) {
            for (; refusal != schedule_->refusals.end()
                 && (refusal->mergesAhead <= index || index == schedule_->merges.size());
                 ++refusal) {
                if (std::optional<Remark> remark = remarkOf(*refusal, holders))
                    bench.remark(std::move(*remark));
            }
            if (index < schedule_->merges.size())
                merge(bench, holders, schedule_->merges[index]);
        }
    }

    std::optional<passes::Answer> whyNot(const passes::Question& question, const trace::Stage& /*stage*/,
                                         const trace::Pipeline& /*pipeline*/) const override
    {
        const passes::NodePair& pair = question.pair();
        const Holders holders(*schedule_, pair.graph, analysis::Types(pair.graph, question.progress()));
        passes::Answer answer = answerOn({holders.at(pair.first), holders.at(pair.second)}, pair);
        answer.pass = schedule_->texts.fusionLog.empty() ? "Inductor's files" : "Inductor's log";
        answer.isRecorded = true;
        return answer;
    }

private:
    static std::optional<Remark> remarkOf(const Schedule::Pair& refusal, const Holders& holders)
    {
        const std::vector<NodeId> nodes = holders.of(refusal.a + "_" + refusal.b);
        if (nodes.empty())
            return std::nullopt;
        return Remark{
            {}, Symbol(formats::explainRefusal(refusal.reason).guard), nodes, nodes.back(), sentenceOf(refusal)};
    }

    passes::Answer answerOn(std::array<Operations, 2> sides, const passes::NodePair& pair) const
    {
        using Verdict = passes::Answer::Verdict;
        const auto meets = [](const Operations& a, const Operations& b) {
            return std::ranges::find_first_of(a, b) != a.end();
        };
        for (const std::size_t side : {0, 1}) {
            const std::string name = pair.described(side == 0 ? pair.first : pair.second);
            if (sides[side].empty())
                return {{}, Verdict::NotItsWork, name + " is in none of the loops that Inductor generated."};
            if (std::ranges::none_of(sides[side],
                                     [&](std::size_t each) { return schedule_->operations[each].isGenerated(); }))
                return {{}, Verdict::Refuses, name + " is a call into a library, and nothing fuses with such a call."};
        }
        std::array<Operations, 2> kernels;
        for (const Operations& group : schedule_->groups) {
            if (meets(group, sides[0]) && meets(group, sides[1]))
                return {{},
                        Verdict::Fuses,
                        fmt::format("Inductor did fuse them: both are in {}.", schedule_->nameOf(group))};
            for (const std::size_t side : {0, 1}) {
                if (meets(group, sides[side]))
                    kernels[side].insert(kernels[side].end(), group.begin(), group.end());
            }
        }
        for (auto refusal = schedule_->refusals.rbegin(); refusal != schedule_->refusals.rend(); ++refusal) {
            const Operations a = schedule_->operationsIn(refusal->a), b = schedule_->operationsIn(refusal->b);
            if ((meets(a, kernels[0]) && meets(b, kernels[1])) || (meets(a, kernels[1]) && meets(b, kernels[0])))
                return {{}, Verdict::Refuses, sentenceOf(*refusal)};
        }
        return {{},
                Verdict::NotItsWork,
                schedule_->texts.fusionLog.empty()
                    ? "They are in different kernels. TORCH_LOGS=fusion would record why."
                    : "They are in different kernels, and the log gives no reason. The scheduler tries only operations "
                      "that touch the same buffer, and its backends refuse some of those without a word."};
    }

    void merge(Workbench& bench, Holders& holders, const Schedule::Pair& pair) const
    {
        bench.progress.check();
        const Graph& graph = bench.rewriter.graph();
        const std::string name = pair.a + "_" + pair.b;
        const auto kindOf = [&](const std::string& side) {
            const Operations operations = schedule_->operationsIn(side);
            return operations.size() == 1 ? schedule_->operations[operations.front()].kind : "kernel";
        };
        Step step{.title = fmt::format("{}, {} → one kernel", kindOf(pair.a), kindOf(pair.b)),
                  .summary = fmt::format("Inductor fused {} with {}.", pair.a, pair.b),
                  .why = schedule_->texts.fusionLog.empty()
                      ? "The files show that they ended up together, but not when."
                      : "They touch the same buffer, and their loops fit."};
        Outline plan{.op = Symbol("kernel"), .members = holders.of(name)};
        std::erase_if(plan.members, [&](NodeId id) { return schedule_->hasOrigins() && !graph.node(id).callsBody(); });
        sortByPlace(graph, plan.members);
        if (plan.members.size() > 1 && canGather(bench, plan)) {
            label(bench.rewriter, regroup(bench, holders, std::move(plan), step), name);
        } else if (plan.members.size() == 1) {
            step.why += " Both come from the same FX node.";
            label(bench.rewriter, plan.members.front(), name);
        }
        bench.commit(std::move(step));
    }

    /// One group with the nodes of all, and one copy of what several of them compute.
    static NodeId regroup(Workbench& bench, Holders& holders, Outline plan, Step& step)
    {
        Rewriter& rewriter = bench.rewriter;
        const Graph& graph = rewriter.graph();
        const std::vector<NodeId> parts = std::exchange(plan.members, {});
        std::map<std::string, NodeId> originals;
        std::vector<std::pair<NodeId, NodeId>> copies;
        Inliner inliner(rewriter);
        for (const NodeId part : parts) {
            if (!graph.node(part).callsBody()) {
                plan.members.push_back(part);
                continue;
            }
            for (const NodeId id : graph.nodes(graph.node(part).bodies.front())) {
                if (graph.node(id).kind != NodeKind::Call)
                    continue;
                if (const auto [first, isNew] = originals.try_emplace(nameOf(graph, id), id); !isNew)
                    copies.emplace_back(id, first->second);
            }
            std::ranges::copy(inliner.inlineBody(part), std::back_inserter(plan.members));
        }
        for (const auto& [copy, original] : copies) {
            for (std::size_t index = 0; index < graph.node(copy).results.size(); ++index)
                rewriter.replaceUses(graph.node(copy).results[index], graph.node(original).results.at(index));
            rewriter.erase(copy);
            std::erase(plan.members, copy);
            holders.replace(copy, original);
        }
        Step inner;
        const NodeId group = gather(bench, std::move(plan), inner);
        // Inlining gave fresh names to those that also stand at the top level.
        std::unordered_set<std::string> taken;
        for (const NodeId input : inputsOf(graph, graph.node(group).bodies.front()))
            taken.insert(nameOf(graph, input));
        for (const auto& [name, id] : originals) {
            if (Value value = graph.value(graph.node(id).result()); value.name != name && !taken.contains(name)) {
                value.name = name;
                rewriter.update(graph.node(id).result(), std::move(value));
            }
        }
        step.consumed = parts;
        step.produced = {group};
        return group;
    }
};

trace::Stage stageOf(std::string name, const std::shared_ptr<const Schedule>& schedule)
{
    trace::Stage stage{.kind = trace::Stage::Kind::Schedule, .name = std::move(name)};
    if (stage.name == "lowering")
        stage.action = std::make_shared<Lowering>(schedule);
    else
        stage.action = std::make_shared<Merging>(schedule);
    return stage;
}

} // namespace

std::vector<trace::Stage> playbackStages(const std::shared_ptr<const Schedule>& schedule, bool isLowered)
{
    if (isLowered)
        return {stageOf("scheduler", schedule)};
    return {stageOf("lowering", schedule), stageOf("scheduler", schedule)};
}

trace::Stage restorePlaybackStage(std::string name, const trace::SavedStage& saved)
{
    ScheduleTexts texts;
    for (const auto& [key, text] : savedTexts)
        texts.*text = trace::Fields(saved.fields).text(key);
    return stageOf(std::move(name), std::make_shared<const Schedule>(std::move(texts)));
}

} // namespace fuselens::kernels
