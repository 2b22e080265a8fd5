#include "ui/inspector/node_facts.h"

#include "core/base/wording.h"
#include "core/diff/phrases.h"
#include "core/formats/properties.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/call.h"
#include "core/ops/conventions.h"
#include "ui/document/standing.h"

#include <QClipboard>
#include <algorithm>

namespace fuselens::ui {

namespace {

constexpr std::size_t mostLinks = 8;

Span code(std::string_view text)
{
    return {.text = oneLine(text), .monospace = true};
}

void addRest(Passage& passage, std::size_t total)
{
    if (total > mostLinks)
        append(passage, "\n",
               {Document::tr("and %1 more").arg(grouped(static_cast<double>(total - mostLinks))), Ink::Muted});
}

/// The facts that one graph holds.
struct Describer {
    Document& document;
    const trace::State& state;
    NodeId id;
    const Graph& graph = state.graph;
    const Node& node = graph.node(id);

    Span linkTo(NodeId target, std::string_view name) const
    {
        return Span::link(oneLine(name), [&document = document, target] { document.reveal({target}); });
    }

    void addValue(Passage& passage, ValueId value) const
    {
        const NodeId producer = graph.producer(value);
        const std::string& name = graph.value(value).name;
        if (!producer) {
            append(passage, "\n", {Document::tr("%1 (missing)").arg(oneLine(name)), Ink::Error});
            return;
        }
        append(passage, "\n", linkTo(producer, trace::shortName(name)));
        if (const Type& type = state.types.of(value); type.isKnown())
            passage.push_back({.text = "  " + oneLine(toString(type)), .ink = Ink::Muted, .monospace = true});
        if (graph.blockOf(producer) == graph.blockOf(id))
            return;
        const NodeId owner = graph.parent(producer);
        passage.push_back({owner ? Document::tr(", captured from the body of %1").arg(oneLine(nameOf(graph, owner)))
                                 : Document::tr(", captured from the top level"),
                           Ink::Muted});
    }

    Passage values(const std::vector<ValueId>& list) const
    {
        Passage passage;
        for (std::size_t index = 0; index < std::min(list.size(), mostLinks); ++index)
            addValue(passage, list[index]);
        addRest(passage, list.size());
        return passage;
    }

    Passage spelling() const
    {
        if (node.kind != NodeKind::Call)
            return {{oneLine(ops::operatorName(graph, id))}};
        Passage passage{code(ops::shortSpelling(node))};
        if (node.module)
            append(passage, "\n", code(node.module->className.view()));
        return passage;
    }

    Passage types() const
    {
        Passage passage;
        for (std::size_t index = 0; index < std::min(node.results.size(), mostLinks); ++index) {
            const Type& inferred = state.types.of(node.results[index]);
            const Type& declared = graph.value(node.results[index]).type;
            append(passage, "\n",
                   inferred.isKnown() ? code(toString(inferred)) : Span{Document::tr("unknown"), Ink::Muted});
            if (contradicts(inferred, declared))
                append(passage, "\n", {Document::tr("declared %1").arg(oneLine(toString(declared))), Ink::Error});
        }
        addRest(passage, node.results.size());
        return passage;
    }

    /// Each frame by its file's name, and the innermost with its code. A click copies a frame's whole path.
    Passage sourceStack() const
    {
        Passage passage;
        for (const std::string& frame : formats::sourceStackOf(graph, node)) {
            const std::string_view place = std::string_view(frame).substr(0, frame.find(", code: "));
            const std::size_t folder = place.substr(0, place.find(" in ")).find_last_of("/\\");
            append(passage, "\n", code(place.substr(folder + 1)));
            passage.back().ink = Ink::Accent;
            passage.back().follow = [frame] { QGuiApplication::clipboard()->setText(oneLine(frame)); };
            if (place.size() < frame.size() && passage.size() == 1)
                append(passage, "\n", {oneLine(frame.substr(place.size() + 8)), Ink::Muted});
        }
        return passage;
    }

    Passage attributes() const
    {
        Passage passage;
        const auto add = [&](const Argument& argument) {
            std::vector<std::uint32_t> operandSlots;
            argument.value.collectSlots(operandSlots);
            if (operandSlots.empty())
                append(passage, ", ",
                       code((argument.name.empty() ? "" : argument.name.str() + "=") + toString(argument.value)));
        };
        std::ranges::for_each(node.arguments, add);
        if (node.module)
            std::ranges::for_each(node.module->settings, add);
        return passage;
    }

    Passage users() const
    {
        std::size_t uses = 0;
        for (const ValueId result : node.results)
            uses += graph.useCount(result);
        std::vector<NodeId> users;
        if (uses <= mostLinks * mostLinks) {
            users = usersOf(graph, id);
            uses = users.size();
        } else {
            for (const ValueId result : node.results) {
                for (auto use = graph.uses(result).begin(); use != graph.uses(result).end() && users.size() < mostLinks;
                     ++use)
                    users.push_back((*use).user);
            }
        }
        Passage passage;
        for (std::size_t index = 0; index < std::min(users.size(), mostLinks); ++index)
            append(passage, "\n", linkTo(users[index], trace::shortName(nameOf(graph, users[index]))));
        addRest(passage, uses);
        if (passage.empty() && !node.results.empty())
            passage.push_back({Document::tr("none"), Ink::Muted});
        return passage;
    }

    Passage comesFrom() const
    {
        const ValueId outer =
            node.kind == NodeKind::Input && node.result() ? ops::outerValue(graph, node.result()) : ValueId();
        const NodeId producer = outer && outer != node.result() ? graph.producer(outer) : NodeId();
        return producer ? Passage{linkTo(producer, graph.value(outer).name)} : Passage{};
    }

    Passage inside() const
    {
        const NodeId owner = graph.parent(id);
        return owner ? Passage{linkTo(owner, nameOf(graph, owner))} : Passage{};
    }

    Passage cost() const
    {
        if (node.kind != NodeKind::Call)
            return {};
        const analysis::Cost cost = analysis::costOf(graph, state.types, id);
        Passage passage;
        if (cost.flops > 0)
            append(passage, ", ", {oneLine(scaled(cost.flops, "FLOP"))});
        if (cost.traffic > 0)
            append(passage, ", ", {oneLine(scaled(cost.traffic, "B"))});
        if (cost.lookups > 0)
            append(passage, ", ", {oneLine(counted(static_cast<std::size_t>(cost.lookups), "lookup"))});
        if (passage.empty())
            return {{cost.complete() ? Document::tr("free") : Document::tr("unknown"), Ink::Muted}};
        if (!cost.complete())
            passage.insert(passage.begin(), {Document::tr("at least ")});
        return passage;
    }

    Passage problems() const
    {
        Passage passage;
        for (const lint::Finding& finding : state.findings.at(id))
            append(passage, "\n", {oneLine(finding.message), finding.isError() ? Ink::Error : Ink::Warning});
        return passage;
    }
};

Passage codeIfAny(std::string_view text)
{
    return text.empty() ? Passage{} : Passage{code(text)};
}

} // namespace

std::vector<Fact> NodeFacts::of(NodeId node)
{
    const Describer describer{document_, *document_.stateWith(node), node};
    const ValueId result = describer.node.result();
    const formats::Placement placement = formats::placementOf(result ? describer.graph.value(result).type : Type());
    std::vector<Fact> facts{{Document::tr("Name"), {code(nameOf(describer.graph, node))}},
                            {Document::tr("Operator"), describer.spelling()},
                            {Document::tr("Type"), describer.types()},
                            {Document::tr("Strides"), codeIfAny(placement.strides)},
                            {Document::tr("Layout"), codeIfAny(placement.layout)},
                            {Document::tr("Device"), codeIfAny(placement.device)},
                            {Document::tr("Lint"), describer.problems()},
                            {Document::tr("Operands"), describer.values(describer.node.operands)},
                            {Document::tr("Captures"), describer.values(capturesOf(describer.graph, node))},
                            {Document::tr("Comes from"), describer.comesFrom()},
                            {Document::tr("Attributes"), describer.attributes()},
                            {Document::tr("Users"), describer.users()},
                            {Document::tr("Inside"), describer.inside()}};
    addHistory(facts, node);
    facts.push_back({Document::tr("Scope"), codeIfAny(describer.node.scope.view())});
    facts.push_back({Document::tr("Source"), describer.sourceStack()});
    facts.push_back({Document::tr("Cost"), describer.cost()});
    std::erase_if(facts, [](const Fact& fact) { return fact.text.empty(); });
    return facts;
}

std::vector<Fact> NodeFacts::ofModel() const
{
    const trace::State& state = document_.cursor().after();
    std::vector<Fact> facts;
    for (const formats::Property& property : formats::propertiesOf(state.graph)) {
        facts.push_back({oneLine(property.label), {}});
        for (const QString& line : QString::fromStdString(property.text).split('\n'))
            append(facts.back().text, "\n", {oneLine(line.toStdString())});
    }
    std::vector<ValueId> inputs;
    std::size_t weights = 0;
    double elements = 0;
    for (const NodeId id : state.graph.nodes()) {
        const Node& node = state.graph.node(id);
        if (node.kind > NodeKind::Parameter || !node.result())
            continue;
        const bool isWeight = ops::isParameter(state.graph, node.result());
        weights += isWeight ? 1 : 0;
        elements += isWeight ? state.types.of(node.result()).cellCount().value_or(0) : 0;
        if (!isWeight)
            inputs.push_back(node.result());
    }
    if (const NodeId output = state.graph.output()) {
        const Describer describer{document_, state, output};
        facts.push_back({Document::tr("Inputs"), describer.values(inputs)});
        facts.push_back({Document::tr("Outputs"), describer.values(describer.node.operands)});
    }
    facts.push_back({Document::tr("Operators"), {{grouped(static_cast<double>(document_.cursor().verdict().ops))}}});
    if (weights > 0) {
        const QString size = elements > 0 ? Document::tr(", with %1 elements").arg(grouped(elements)) : QString();
        facts.push_back({Document::tr("Weights"), {{oneLine(counted(weights, "tensor")) + size}}});
    }
    std::erase_if(facts, [](const Fact& fact) { return fact.text.empty(); });
    return facts;
}

void NodeFacts::indexTrace()
{
    const std::shared_ptr<const trace::Trace> earlier = indexed_.lock();
    if (earlier == document_.cursor().sharedTrace())
        return;
    indexed_ = document_.cursor().sharedTrace();
    ancestry_ = {};
    const trace::Trace& trace = document_.trace();
    const std::size_t kept = earlier ? trace.sharedSteps(*earlier).value_or(0) : 0;
    events_.dropWhile([&](const Event& event) { return event.position > kept; });
    for (std::size_t index = kept; index < trace.stepCount(); ++index) {
        for (const NodeId node : trace.step(index).consumed)
            events_.add(node, {index + 1, false});
        for (const NodeId node : trace.step(index).produced)
            events_.add(node, {index + 1, true});
    }
}

void NodeFacts::addHistory(std::vector<Fact>& facts, NodeId node)
{
    indexTrace();
    const Event* origin = nullptr;
    const Event* fate = nullptr;
    events_.visit(node, [&](const Event& event) {
        if (!event.produced)
            fate = &event;
        else if (event.position <= document_.position())
            origin = &event;
        return origin == nullptr;
    });
    if (origin != nullptr) {
        facts.push_back({Document::tr("Made from"), madeFrom(origin->position)});
        facts.push_back({Document::tr("Origin"), stepLink(origin->position, node)});
    }
    if (fate != nullptr) {
        Passage text = stepLink(fate->position, node);
        append(text, "\n", {oneLine(document_.trace().step(fate->position - 1).summary), Ink::Muted});
        facts.push_back({Document::tr("Fate"), std::move(text)});
    }
}

Passage NodeFacts::stepLink(std::size_t position, NodeId node) const
{
    const auto follow = [&document = document_, position, node] {
        document.seek(position);
        document.select({node});
    };
    return {Span::link(Document::tr("Step %1").arg(position), follow),
            {", " + oneLine(runOfStep(document_, position - 1).stage.name)}};
}

const Passage& NodeFacts::madeFrom(std::size_t position)
{
    if (ancestry_.position == position)
        return ancestry_.links;
    ancestry_ = {position};
    std::optional<trace::Cursor> elsewhere;
    if (position != document_.position())
        elsewhere.emplace(document_.cursor().sharedTrace(), position);
    const trace::Cursor& cursor = elsewhere ? *elsewhere : document_.cursor();
    const std::vector<NodeId>& consumed = cursor.step()->consumed;
    for (std::size_t index = 0; index < std::min(consumed.size(), mostLinks); ++index) {
        const NodeId node = consumed[index];
        if (!cursor.before().graph.contains(node))
            continue;
        append(ancestry_.links, "\n",
               Span::link(oneLine(nameOf(cursor.before().graph, node)), [&document = document_, position, node] {
                   document.seek(position);
                   document.reveal({node});
               }));
    }
    addRest(ancestry_.links, consumed.size());
    return ancestry_.links;
}

} // namespace fuselens::ui
