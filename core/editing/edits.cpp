#include "core/editing/edits.h"

#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/diff/difference.h"
#include "core/editing/edit_verbs.h"
#include "core/editing/renewal.h"
#include "core/ir/graph_builder.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/trace/saved_fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace fuselens::trace {

namespace {

struct VerbRow {
    std::string_view name;
    std::size_t leastNodes;
    Step (*perform)(const EditSite& site);
};

/// In the order of EditCommand::Verb.
constexpr std::array<VerbRow, 16> verbs{{{"add", 0, addNode},
                                         {"connect", 2, connectNodes},
                                         {"delete", 1, deleteNodes},
                                         {"bypass", 1, bypassNodes},
                                         {"rename", 1, renameNode},
                                         {"set-operator", 1, setOperator},
                                         {"set-arguments", 1, setArguments},
                                         {"set-type", 1, setType},
                                         {"mark-output", 1, markOutputs},
                                         {"unmark-output", 1, unmarkOutputs},
                                         {"reorder", 1, reorderNode},
                                         {"paste", 0, pasteNodes},
                                         {"fuse", 1, fuseNodes},
                                         {"unfuse", 1, unfuseNodes},
                                         {"set-module", 1, setModule},
                                         {"rename-result", 1, renameResult}}};

class CommandAction : public Action {
public:
    explicit CommandAction(EditCommand command) : command_(std::move(command)) {}

    const EditCommand* editCommand() const override { return &command_; }

    SavedStage saved(const Progress& /*progress*/) const override
    {
        Arguments edit;
        setArgument(edit, "verb", Attribute::text(std::string(nameOf(command_.verb))));
        setArgument(edit, "nodes", savedNames(command_.nodes));
        setArgument(edit, "text", Attribute::text(command_.text));
        setArgument(edit, "result", Attribute::integer(static_cast<std::int64_t>(command_.result)));
        setArgument(edit, "slot", Attribute::integer(static_cast<std::int64_t>(command_.slot)));
        // A release that lacks the verb takes the graph instead.
        return {.fields = {{Symbol("edit"), savedObject(std::move(edit))}},
                .needsResult = command_.verb > EditCommand::Verb::SetModule};
    }

    void perform(Workbench& bench) const override
    {
        const VerbRow& verb = verbs.at(static_cast<std::size_t>(command_.verb));
        if (command_.nodes.size() < verb.leastNodes)
            throw Error(fmt::format("This edit needs {}.", counted(verb.leastNodes, "node")));
        const Graph& graph = bench.rewriter.graph();
        const std::vector<NodeId> nodes = nodesNamed(graph, command_.nodes);
        for (std::size_t index = 0; index < nodes.size(); ++index) {
            if (!nodes[index])
                throw Error(fmt::format("The graph has no node called {} at this Step.", command_.nodes[index].name));
        }

        const Graph before = graph;
        Step step = verb.perform({bench.rewriter, graph, command_, nodes});
        if (!bench.rewriter.hasEdits())
            return;
        if (step.title.empty())
            step.title = step.summary;
        step = bench.rewriter.commit(std::move(step));
        renewDeclarations(bench, before, step);
        bench.commit(std::move(step));
    }

private:
    EditCommand command_;
};

class Replacement : public Action {
public:
    explicit Replacement(std::shared_ptr<const Graph> target) : target_(std::move(target)) {}

    void perform(Workbench& bench) const override
    {
        applyDifference(bench.rewriter, *target_, bench.commit, bench.progress, Pieces::One);
    }

private:
    std::shared_ptr<const Graph> target_;
};

} // namespace

std::vector<NodeName> namesOf(const Graph& graph, const std::vector<NodeId>& nodes)
{
    const std::vector<std::string> texts = qualifiedNames(graph, nodes);
    const Bearers bearers = bearersOf(graph, texts);
    const auto inProgramOrder = [&](NodeId a, NodeId b) { return comesFirst(graph, a, b); };
    std::vector<NodeName> names;
    for (std::size_t index = 0; index < nodes.size(); ++index) {
        const std::vector<NodeId>& same = bearers.at(texts[index]);
        const auto place = std::ranges::lower_bound(same, nodes[index], inProgramOrder);
        names.push_back({texts[index], static_cast<std::size_t>(place - same.begin())});
    }
    return names;
}

std::vector<NodeId> nodesNamed(const Graph& graph, const std::vector<NodeName>& names)
{
    std::vector<std::string> texts;
    std::ranges::transform(names, std::back_inserter(texts), &NodeName::name);
    const Bearers bearers = bearersOf(graph, texts);
    std::vector<NodeId> nodes;
    for (const NodeName& name : names) {
        const std::vector<NodeId>& same = bearers.at(name.name);
        nodes.push_back(name.occurrence < same.size() ? same[name.occurrence] : NodeId());
    }
    return nodes;
}

std::string_view nameOf(EditCommand::Verb verb)
{
    return verbs.at(static_cast<std::size_t>(verb)).name;
}

std::optional<EditCommand::Verb> verbNamed(std::string_view name)
{
    const auto found = std::ranges::find(verbs, name, &VerbRow::name);
    return found == verbs.end() ? std::nullopt : std::optional(static_cast<EditCommand::Verb>(found - verbs.begin()));
}

std::shared_ptr<const Action> actionFor(EditCommand command)
{
    return std::make_shared<CommandAction>(std::move(command));
}

Stage editStage(std::string name, std::shared_ptr<const Action> action)
{
    return {.kind = Stage::Kind::Edit, .name = std::move(name), .action = std::move(action)};
}

Stage restoreEditStage(std::string name, const SavedStage& saved)
{
    const Fields edit = Fields(saved.fields).object("edit");
    if (const auto verb = verbNamed(edit.text("verb")))
        return editStage(std::move(name),
                         actionFor({*verb, restoredNames(edit.list("nodes")), edit.text("text"), edit.count("result"),
                                    edit.count("slot")}));
    if (!saved.graph)
        throw Error(fmt::format("the edit '{}' in this workspace has neither a known verb nor a graph", name));
    return editStage(std::move(name), replacementBy(saved.graph));
}

Attribute savedNames(const std::vector<NodeName>& names)
{
    std::vector<Attribute> items;
    for (const NodeName& name : names)
        items.push_back(Attribute::list(
            {Attribute::text(name.name), Attribute::integer(static_cast<std::int64_t>(name.occurrence))}));
    return Attribute::list(std::move(items));
}

std::vector<NodeName> restoredNames(const Arguments& items)
{
    std::vector<NodeName> names;
    for (const Argument& item : items) {
        if (const Arguments& pair = item.value.items(); pair.size() == 2)
            names.push_back({std::string(pair[0].value.asText().value_or("")),
                             static_cast<std::size_t>(pair[1].value.asInt().value_or(0))});
    }
    return names;
}

std::shared_ptr<const Action> replacementBy(std::shared_ptr<const Graph> target)
{
    return std::make_shared<Replacement>(std::move(target));
}

Graph emptyGraph()
{
    GraphBuilder builder;
    builder.append({.kind = NodeKind::Output});
    return std::move(builder).finish();
}

} // namespace fuselens::trace
