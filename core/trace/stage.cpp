#include "core/trace/stage.h"

#include "core/analysis/types.h"
#include "core/rewrite/rewriter.h"
#include "core/trace/pipeline.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

namespace fuselens::trace {

namespace {

/// In the order of Stage::Kind.
constexpr std::array<StageTraits, 5> traitsByKind{{
    {.savedAs = "pass", .repeatable = true, .runsInProcess = true},
    {.savedAs = "dump", .judgedAsWhole = true, .comesFromFiles = true},
    {.savedAs = "external", .judgedAsWhole = true, .repeatable = true},
    {.savedAs = "edit", .isUsersOwn = true},
    {.savedAs = "schedule", .comesFromFiles = true, .onlyDescribes = true},
}};

/// A name that no pass has fails when it is run, so that a workspace with a retired pass still opens.
class BuiltInPass : public Action {
public:
    explicit BuiltInPass(std::string name) : name_(std::move(name)), pass_(passes::findPass(name_)) {}

    void perform(Workbench& bench) const override { bench.run(passes::passNamed(name_)); }
    std::string summary() const override { return std::string(pass_ != nullptr ? pass_->summary : ""); }
    std::vector<passes::Guard> guards() const override { return pass_ != nullptr ? pass_->guards : Action::guards(); }
    SavedStage saved(const Progress& /*progress*/) const override { return {}; }
    const passes::Pass* builtInPass() const override { return pass_; }

private:
    std::string name_;
    const passes::Pass* pass_;
};

} // namespace

std::optional<passes::Answer> Action::whyNot(const passes::Question& question, const Stage& stage,
                                             const Pipeline& pipeline) const
{
    if (!stage.traits().runsInProcess)
        return std::nullopt;
    return question.ask(Symbol(stage.name).view(),
                        [&](Graph& graph, analysis::Types& types, const passes::Listener& listener) {
                            runStage(stage, pipeline, graph, types, question.progress(), listener);
                        });
}

const StageTraits& Stage::traits() const
{
    return traitsByKind.at(static_cast<std::size_t>(kind));
}

std::shared_ptr<const Action> Stage::behaviour() const
{
    return action ? action : std::make_shared<const BuiltInPass>(name);
}

bool Stage::operator==(const Stage& other) const
{
    return std::tie(kind, name, enabled, stepLimit, action)
        == std::tie(other.kind, other.name, other.enabled, other.stepLimit, other.action);
}

void identify(std::vector<Stage>& stages)
{
    std::unordered_set<std::string> taken{""};
    std::vector<Stage*> anonymous;
    for (Stage& stage : stages) {
        if (!taken.insert(stage.id).second)
            anonymous.push_back(&stage);
    }
    std::unordered_map<std::string, std::size_t> lastNumber;
    for (Stage* stage : anonymous) {
        do
            stage->id = stage->name + "#" + std::to_string(++lastNumber[stage->name]);
        while (!taken.insert(stage->id).second);
    }
}

std::size_t countWith(const std::vector<Stage>& stages, bool StageTraits::* trait)
{
    return static_cast<std::size_t>(
        std::ranges::count_if(stages, [&](const Stage& stage) { return stage.traits().*trait; }));
}

void runStage(const Stage& stage, const Pipeline& pipeline, Graph& graph, analysis::Types& types,
              const Progress& progress, const passes::Listener& listener)
{
    const Symbol name(stage.name);
    Rewriter rewriter(graph);
    const auto commit = [&](Step step) {
        step.pass = name;
        if (step.edits.empty())
            step = rewriter.commit(std::move(step));
        const std::vector<NodeId> retyped =
            stage.judgedAsWhole() ? std::vector<NodeId>() : types.update(graph, footprintOf(step.edits));
        listener.onStep(std::move(step), retyped);
    };
    const auto remark = [&](Remark made) {
        made.pass = name;
        listener.onRemark(std::move(made));
    };
    const auto run = [&](const passes::Pass& pass) {
        passes::runPass(pass, graph, types, pipeline.passOptions, progress, listener);
    };
    Workbench bench{rewriter, types, pipeline.inputs, progress, commit, remark, run};
    stage.behaviour()->perform(bench);
    rewriter.rollBack();
}

} // namespace fuselens::trace
