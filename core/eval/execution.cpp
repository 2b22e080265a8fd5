#include "core/eval/execution.h"

#include "core/base/error.h"
#include "core/ir/dialect.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/conventions.h"
#include "core/ops/writes.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace fuselens::eval {

using ops::Data;
using ops::Datum;

namespace {

std::string spellingOf(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    return node.form == Form::Function && !node.op.empty() ? node.op.str() : ops::operatorName(graph, id);
}

std::string_view causeOf(const ops::Fault& fault)
{
    return std::string_view(fault.cause).substr(0, fault.cause.size() - (fault.cause.ends_with('.') ? 1 : 0));
}

} // namespace

NodeRefusal::NodeRefusal(const Graph& graph, NodeId id, std::string_view why, bool raised)
    : Unevaluable(fmt::format("cannot evaluate {} ({}): {}", qualifiedName(graph, id), spellingOf(graph, id), why)),
      node(id), cause(why), raises(raised)
{
}

bool isSource(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    return node.kind == NodeKind::Call ? ops::readsAttribute(node) : node.kind != NodeKind::Output;
}

void refusing(const std::function<void()>& job)
{
    try {
        job();
    } catch (const ops::Fault& fault) {
        throw Unevaluable(std::string(causeOf(fault)));
    } catch (const ops::Undecided&) {
        throw Unevaluable("it needs a value that is not known");
    } catch (const std::bad_alloc&) {
        throw Unevaluable("the system is out of memory");
    }
}

Execution::Execution(const Graph& graph, Feed& feed, Observer observer, ValueId watched)
    : graph_(graph), feed_(feed), observer_(std::move(observer)), watched_(watched)
{
}

void Execution::requireEvaluable(const Graph& graph, const std::vector<NodeId>& nodes)
{
    for (const NodeId id : nodes) {
        const ops::Call call = ops::bind(graph, id);
        const bool isModule = call.node().form == Form::Module;
        if (call.has(ops::Opaque) && call.definition() == nullptr)
            throw NodeRefusal(graph, id,
                              isModule && !call.node().module ? "the module's class is not known"
                                                              : "the operator is unknown");
        if (call.has(ops::Random) && !call.is("dropout"))
            throw NodeRefusal(graph, id, "it is random");
    }
}

Datum Execution::get(ValueId value)
{
    if (const auto found = values_.find(value); found != values_.end())
        return found->second;
    const NodeId producer = graph_.producer(value);
    const bool isFed = producer && isSource(graph_, producer)
        && (graph_.node(producer).kind != NodeKind::Input || graph_.blockOf(producer) == Graph::root);
    if (!isFed)
        throw Unevaluable(fmt::format("{} is not defined ahead of its use",
                                      graph_.contains(value) ? graph_.value(value).name : "an operand"));
    const Node& node = graph_.node(producer);
    Datum datum;
    if (traitsOf(graph_).parametersAreAttributes && node.bodies.empty()
        && (node.kind == NodeKind::Parameter || node.kind == NodeKind::Call)) {
        const std::string path = fmt::format("{}/{}", node.kind == NodeKind::Call ? 0 : graph_.blockOf(producer).index,
                                             ops::parameterPath(graph_, value));
        auto found = attributes_.find(path);
        if (found == attributes_.end())
            found = attributes_.emplace(path, feed_.source(graph_, producer)).first;
        datum = found->second;
    } else {
        datum = feed_.source(graph_, producer);
    }
    observe(producer, value, datum);
    set(value, datum);
    return datum;
}

void Execution::observe(NodeId node, ValueId value, const Datum& datum) const
{
    if (!observer_ || (watched_ && value != watched_))
        return;
    std::optional<Attribute> content;
    try {
        content = datum.toAttribute();
    } catch (const ops::Undecided&) {
        return; // A module or a nested graph.
    }
    observer_(node, value, *content);
}

void Execution::execute(NodeId id)
{
    ops::context().progress.check();
    if (isSource(graph_, id) || graph_.node(id).kind == NodeKind::Output)
        return;
    const ops::Call call = ops::bind(graph_, id);
    const auto read = [&](ValueId value) {
        return interposer_ != nullptr ? interposer_->read(call, get(value)) : get(value);
    };
    Data results;
    try {
        refusing([&] {
            try {
                results = ops::apply(call, read, *this);
            } catch (const ops::Fault& fault) {
                throw NodeRefusal(graph_, id, causeOf(fault), true);
            }
            for (std::size_t i = 0; interposer_ != nullptr && i < results.size(); ++i)
                interposer_->made(call, results[i]);
        });
    } catch (const NodeRefusal&) {
        throw;
    } catch (const Unevaluable& refusal) {
        throw NodeRefusal(graph_, id, refusal.what());
    }
    if (ops::reshapesInPlace(call) && !results.empty()) {
        for (const ValueId name : ops::otherNamesOf(graph_, call.written())) {
            if (values_.contains(name))
                set(name, results.front());
        }
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
        const ValueId value = graph_.node(id).results[i];
        observe(id, value, results[i]);
        set(value, std::move(results[i]));
    }
}

std::vector<Execution::Task> Execution::planOf(const std::vector<NodeId>& nodes) const
{
    std::vector<Task> plan(nodes.size());
    std::unordered_set<ValueId> seen;
    for (std::size_t i = nodes.size(); i-- > 0;) {
        plan[i].node = nodes[i];
        const Node& node = graph_.node(nodes[i]);
        std::vector<ValueId> touched = readsOf(graph_, nodes[i]);
        touched.insert(touched.end(), node.results.begin(), node.results.end());
        for (const ValueId value : touched) {
            const NodeId producer = graph_.producer(value);
            const bool isOwn = producer && graph_.blockOf(producer) == graph_.blockOf(nodes[i]);
            if (seen.insert(value).second && isOwn && node.kind != NodeKind::Output)
                plan[i].expiring.push_back(value);
        }
    }
    return plan;
}

void Execution::follow(const std::vector<Task>& plan)
{
    for (std::size_t i = 0; i < plan.size(); ++i) {
        if (depth_ <= 1)
            ops::context().progress.report(i, plan.size());
        execute(plan[i].node);
        for (const ValueId value : plan[i].expiring)
            values_.erase(value);
    }
}

void Execution::execute(const std::vector<NodeId>& nodes)
{
    follow(planOf(nodes));
}

Data Execution::run(BlockId body, Data inputs, bool /*taken*/)
{
    const NodeId output = graph_.output(body);
    if (!output)
        throw Unevaluable("the graph is cut short, and returns nothing");
    if (depth_ > limits::nesting)
        throw Unevaluable("its graphs call one another without end");
    if (body != Graph::root) {
        const std::vector<NodeId> nodes = inputsOf(graph_, body);
        if (nodes.size() != inputs.size())
            throw Unevaluable(fmt::format("it passes {} values to a graph that takes {}", inputs.size(), nodes.size()));
        for (std::size_t i = 0; i < nodes.size(); ++i) {
            observe(nodes[i], graph_.node(nodes[i]).result(), inputs[i]);
            set(graph_.node(nodes[i]).result(), std::move(inputs[i]));
        }
    }
    const auto [plan, isNew] = plans_.try_emplace(body);
    if (isNew)
        plan->second = planOf(graph_.nodes(body).toVector());
    ++depth_;
    follow(plan->second);
    --depth_;
    const Node& node = graph_.node(output);
    Data outputs;
    for (const Argument& argument : node.arguments)
        outputs.push_back(Datum::of(argument.value, [&](std::uint32_t slot) { return get(node.operands.at(slot)); }));
    for (const ValueId value : node.operands) {
        if (const NodeId producer = graph_.producer(value); producer && graph_.blockOf(producer) == body)
            values_.erase(value);
    }
    return outputs;
}

ops::Array Execution::state(const std::string& path, const ops::Array& type, ops::Role role)
{
    return feed_.state(path, type, role);
}

} // namespace fuselens::eval
