#include "core/base/error.h"
#include "core/diff/difference.h"
#include "core/ir/names.h"
#include "core/sources/declarations.h"
#include "core/sources/stages.h"
#include "core/trace/saved_fields.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::trace {

namespace {

Attribute savedRemarks(const std::vector<RecordedRemark>& remarks)
{
    std::vector<Attribute> items;
    for (const RecordedRemark& remark : remarks) {
        std::vector<Attribute> nodes;
        std::ranges::transform(remark.nodes, std::back_inserter(nodes), Attribute::text);
        items.push_back(savedObject({{Symbol("guard"), Attribute::text(remark.guard)},
                                     {Symbol("nodes"), Attribute::list(std::move(nodes))},
                                     {Symbol("blame"), Attribute::text(remark.blame)},
                                     {Symbol("message"), Attribute::text(remark.message)}}));
    }
    return Attribute::list(std::move(items));
}

class NextDump : public Action {
public:
    NextDump(const std::string& name, DumpReader read, std::vector<RecordedRemark> remarks)
        : read_(std::move(read)), remarks_(std::move(remarks)),
          sortsLater_(name == "pattern_matcher" || name.starts_with("pass_pattern_"))
    {
    }

    void perform(Workbench& bench) const override
    {
        const Graph next = *fixedResult(bench.progress);
        if (const Dialect ours = bench.rewriter.graph().dialect(); next.dialect() != ours)
            throw Error(fmt::format("this dump is {}, and the one before is {}", nameOf(next.dialect()), nameOf(ours)));
        forEachRemark(bench.rewriter.graph(), bench.remark);
        const Graph before = bench.rewriter.graph();
        std::unordered_map<std::string, const RecordedRemark*> merges;
        for (const RecordedRemark& recorded : remarks_) {
            if (recorded.guard == mergeGuard)
                merges[recorded.blame] = &recorded;
        }
        const auto commit = [&](Step step) {
            for (const NodeId id : merges.empty() ? std::vector<NodeId>() : step.consumed) {
                const auto merge = before.contains(id) ? merges.find(nameOf(before, id)) : merges.end();
                for (std::size_t index = 0; merge != merges.end() && index + 1 < merge->second->nodes.size(); ++index)
                    step.details.push_back(
                        {fmt::format("Merge {}", index + 1), merge->second->nodes[index] + " into " + merge->first});
            }
            bench.commit(std::move(step));
        };
        applyDifference(bench.rewriter, next, commit, bench.progress);
    }

    std::optional<Graph> fixedResult(const Progress& progress) const override
    {
        Graph graph = declare(read_(progress), declarations_);
        try {
            return inputs_.tensors.empty() ? graph : eval::attachInputs(graph, inputs_);
        } catch (const Error&) {
            // The pass changed an input's type. The dump is still worth seeing, and the value check says why it cannot
            // run.
            return graph;
        }
    }

    bool leavesSortingForLater() const override { return sortsLater_; }

    std::optional<passes::Answer> whyNot(const passes::Question& question, const Stage& stage,
                                         const Pipeline& /*pipeline*/) const override
    {
        if (remarks_.empty())
            return std::nullopt;
        const Symbol name(stage.name);
        passes::Answer answer =
            question.ask(name.view(), [&](Graph& graph, analysis::Types&, const passes::Listener& listener) {
                forEachRemark(graph, [&](Remark remark) {
                    remark.pass = name;
                    listener.onRemark(std::move(remark));
                });
            });
        answer.isRecorded = true;
        return answer.remark ? std::optional(std::move(answer)) : std::nullopt;
    }

    /// A dump that cannot be read is a failed stage now, and is one again when it is restored.
    SavedStage saved(const Progress& progress) const override
    {
        SavedStage saved;
        try {
            saved.graph = std::make_shared<const Graph>(*fixedResult(progress));
        } catch (const Error& error) {
            setArgument(saved.fields, "failure", Attribute::text(error.what()));
        }
        if (!remarks_.empty())
            setArgument(saved.fields, "remarks", savedRemarks(remarks_));
        return saved;
    }

    std::shared_ptr<const Action> redeclared(const Pipeline& pipeline) const override
    {
        auto told = std::make_shared<NextDump>(*this);
        told->declarations_ = pipeline.declarations;
        told->inputs_ = pipeline.inputs;
        return told;
    }

private:
    /// Passes over a Remark unless the graph has all of its nodes.
    void forEachRemark(const Graph& graph, const std::function<void(Remark)>& take) const
    {
        std::vector<std::string> names;
        for (const RecordedRemark& recorded : remarks_) {
            names.insert(names.end(), recorded.nodes.begin(), recorded.nodes.end());
            names.push_back(recorded.blame);
        }
        const Bearers bearers = names.empty() ? Bearers() : bearersOf(graph, names);
        const auto nodeOf = [&](const std::string& name) {
            return bearers.at(name).empty() ? NodeId() : bearers.at(name).front();
        };
        for (const RecordedRemark& recorded : remarks_) {
            if (recorded.guard == mergeGuard)
                continue;
            Remark remark{
                .guard = Symbol(recorded.guard), .blame = nodeOf(recorded.blame), .message = recorded.message};
            std::ranges::transform(recorded.nodes, std::back_inserter(remark.nodes), nodeOf);
            if (!remark.nodes.empty() && std::ranges::count(remark.nodes, NodeId()) == 0)
                take(std::move(remark));
        }
    }

    DumpReader read_;
    std::vector<RecordedRemark> remarks_;
    bool sortsLater_; ///< It has one of the names that Inductor gives to its pattern passes.
    Declarations declarations_;
    eval::Inputs inputs_;
};

} // namespace

Stage dumpStage(std::string name, DumpReader read, std::vector<RecordedRemark> remarks)
{
    auto action = std::make_shared<NextDump>(name, std::move(read), std::move(remarks));
    return {.kind = Stage::Kind::Dump, .name = std::move(name), .action = std::move(action)};
}

Stage dumpStage(std::string name, DumpReader read)
{
    return dumpStage(std::move(name), std::move(read), {});
}

Stage dumpStage(std::string name, std::shared_ptr<const Graph> graph)
{
    return dumpStage(std::move(name), [graph = std::move(graph)](const Progress&) { return *graph; });
}

Stage restoreDumpStage(std::string name, const SavedStage& saved)
{
    const Fields fields(saved.fields);
    const auto read = [graph = saved.graph, why = fields.text("failure")](const Progress&) {
        return graph ? *graph : throw Error(why);
    };
    std::vector<RecordedRemark> remarks;
    for (const Argument& item : fields.list("remarks")) {
        const Fields remark(item.value.items());
        remarks.push_back({remark.text("guard"), {}, remark.text("blame"), remark.text("message")});
        for (const Argument& node : remark.list("nodes"))
            remarks.back().nodes.emplace_back(node.value.asText().value_or(""));
    }
    return dumpStage(std::move(name), read, std::move(remarks));
}

} // namespace fuselens::trace
