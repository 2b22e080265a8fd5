#include "core/rewrite/outline.h"

#include "core/ir/dialect.h"
#include "core/ir/traversal.h"

#include <algorithm>

namespace fuselens {

namespace {

using ValueMap = std::unordered_map<ValueId, ValueId>;

/// The longest module path that both begin with.
Symbol commonScope(Symbol a, Symbol b)
{
    if (a == b)
        return a;
    const std::string left = a.str() + '.';
    const std::string right = b.str() + '.';
    const auto shared = static_cast<std::size_t>(std::ranges::mismatch(left, right).in1 - left.begin());
    const std::size_t dot = left.substr(0, shared).rfind('.');
    return dot == std::string::npos ? Symbol() : Symbol(left.substr(0, dot));
}

/// The nodes below `owner` that can read the values around it.
std::vector<NodeId> capturingNodes(const Graph& graph, NodeId owner)
{
    std::vector<NodeId> found;
    for (const BlockId body : graph.node(owner).bodies) {
        if (graph.block(body).isolated)
            continue;
        const std::vector<NodeId> inside = allNodes(graph, body);
        found.insert(found.end(), inside.begin(), inside.end());
    }
    return found;
}

Node withOperandsMapped(Node node, const ValueMap& values)
{
    for (ValueId& operand : node.operands) {
        if (const auto found = values.find(operand); found != values.end())
            operand = found->second;
    }
    return node;
}

void mapCaptures(Rewriter& rewriter, NodeId owner, const ValueMap& values)
{
    for (const NodeId inner : capturingNodes(rewriter.graph(), owner)) {
        Node mapped = withOperandsMapped(rewriter.graph().node(inner), values);
        if (mapped.operands != rewriter.graph().node(inner).operands)
            rewriter.update(inner, std::move(mapped));
    }
}

class Outliner {
public:
    Outliner(Rewriter& rewriter, const Outline& plan)
        : rewriter_(rewriter), graph_(rewriter.graph()), plan_(plan), block_(graph_.blockOf(plan.members.front())),
          members_(plan.members.begin(), plan.members.end())
    {
    }

    NodeId run(Step& step)
    {
        Node fused = describeCall();
        // The call holds its place while the members leave, and gets its results once they have given them up.
        const NodeId call =
            rewriter_.insert({}, plan_.position.block ? plan_.position : graph_.after(plan_.members.back()));
        body_ = rewriter_.addBlock({.name = Symbol(fused.name), .isolated = true});
        fused.bodies = {body_};

        for (const NodeId member : plan_.members)
            addInputs(member, fused);
        for (const NodeId literal : literals_)
            copy(literal, body_);
        for (const NodeId member : plan_.members)
            mapResults(member);
        for (const NodeId member : plan_.members)
            moveIn(member, step);
        addOutput(fused);
        rewriter_.update(call, std::move(fused));
        eraseUnreadLiterals(step);
        step.produced.push_back(call);
        return call;
    }

private:
    Node describeCall()
    {
        const Node& first = graph_.node(plan_.members.front());
        Node fused{.form = plan_.form, .stage = graph_.node(plan_.members.back()).stage, .op = plan_.op};
        fused.name = rewriter_.freshName(plan_.op.view());
        if (fused.name == plan_.op.view())
            fused.name = rewriter_.freshName(plan_.op.view()); // Number them all.
        fused.scope = first.scope;
        for (const NodeId member : plan_.members) {
            const Node& node = graph_.node(member);
            fused.scope = commonScope(fused.scope, node.scope);
            if (fused.source.empty())
                fused.source = node.source;
            for (const ValueId result : node.results) {
                if (!plan_.shared.contains(member) && isReadOutside(result))
                    fused.results.push_back(result);
            }
        }
        if (!plan_.results.empty())
            fused.results = plan_.results;
        if (fused.results.empty())
            fused.results = graph_.node(plan_.members.back()).results;
        return fused;
    }

    bool isReadOutside(ValueId value) const
    {
        return std::ranges::any_of(graph_.uses(value),
                                   [&](Use use) { return !members_.contains(ancestorIn(graph_, block_, use.user)); });
    }

    ValueId twinOf(ValueId value) { return inner_[value] = rewriter_.addTwin(value); }

    void addInputs(NodeId member, Node& fused)
    {
        for (const ValueId operand : readsOf(graph_, member)) {
            const NodeId producer = graph_.producer(operand);
            if (members_.contains(producer) || inner_.contains(operand))
                continue;
            if (producer && isLiteral(graph_, producer)) {
                noteLiteral(producer);
                continue;
            }
            const ValueId input = twinOf(operand);
            const std::uint16_t stage = producer ? graph_.node(producer).stage : 0;
            rewriter_.insert({.kind = NodeKind::Input, .stage = stage, .results = {input}}, graph_.end(body_));
            fused.addPositional(operand);
        }
    }

    void noteLiteral(NodeId literal)
    {
        if (members_.contains(literal) || !seenLiterals_.insert(literal).second)
            return;
        for (const ValueId item : graph_.node(literal).operands)
            noteLiteral(graph_.producer(item));
        literals_.push_back(literal);
    }

    /// Done for all members before any moves, since in a broken graph one can read a later one.
    void mapResults(NodeId member)
    {
        for (const ValueId result : graph_.node(member).results) {
            if (plan_.shared.contains(member) || isReadOutside(result) || member == plan_.members.back()
                || std::ranges::count(plan_.results, result) > 0)
                twinOf(result);
        }
    }

    void moveIn(NodeId member, Step& step)
    {
        if (plan_.shared.contains(member)) {
            copy(member, body_);
            return;
        }
        Node node = withOperandsMapped(graph_.node(member), inner_);
        for (ValueId& result : node.results)
            result = inner_.contains(result) ? inner_.at(result) : result;
        rewriter_.update(member, std::move(node), graph_.end(body_));
        mapCaptures(rewriter_, member, inner_);
        step.consumed.push_back(member);
    }

    void copy(NodeId original, BlockId block)
    {
        Node node = withOperandsMapped(graph_.node(original), inner_);
        for (ValueId& result : node.results)
            result = inner_.contains(result) ? inner_.at(result) : twinOf(result);
        for (BlockId& body : node.bodies) {
            const std::vector<NodeId> inside = graph_.nodes(body).toVector();
            body = rewriter_.addBlock(graph_.block(body));
            for (const NodeId inner : inside)
                copy(inner, body);
        }
        rewriter_.insert(std::move(node), graph_.end(block));
    }

    void addOutput(const Node& fused)
    {
        Node output{.kind = NodeKind::Output, .stage = fused.stage};
        for (const ValueId result : fused.results)
            output.addPositional(inner_.at(result));
        rewriter_.insert(std::move(output), graph_.end(body_));
    }

    void eraseUnreadLiterals(Step& step)
    {
        const auto firstMember = step.consumed.end() - std::ssize(plan_.members) + std::ssize(plan_.shared);
        std::vector<NodeId> erased;
        for (auto literal = literals_.rbegin(); literal != literals_.rend(); ++literal) {
            if (graph_.useCount(graph_.node(*literal).result()) == 0) {
                rewriter_.erase(*literal);
                erased.push_back(*literal);
            }
        }
        step.consumed.insert(firstMember, erased.rbegin(), erased.rend());
    }

    Rewriter& rewriter_;
    const Graph& graph_;
    const Outline& plan_;
    const BlockId block_;
    const std::unordered_set<NodeId> members_;
    BlockId body_;
    ValueMap inner_; ///< What stands in the body for a value that also exists outside it.
    std::vector<NodeId> literals_;
    std::unordered_set<NodeId> seenLiterals_;
};

} // namespace

bool isLiteral(const Graph& graph, NodeId node)
{
    const Node& record = graph.node(node);
    const auto isConstant = [](const Node& item) {
        return item.kind == NodeKind::Constant && item.operands.empty() && item.results.size() == 1;
    };
    if (!buildsList(graph, record))
        return isConstant(record);
    // An empty list is there to be appended to.
    return !record.operands.empty() && std::ranges::all_of(record.operands, [&](ValueId item) {
        return graph.producer(item) && isConstant(graph.node(graph.producer(item)));
    });
}

NodeId outline(Rewriter& rewriter, const Outline& plan, Step& step)
{
    return Outliner(rewriter, plan).run(step);
}

Stragglers stragglersOf(const Graph& graph, const Outline& plan)
{
    const NodeId last = plan.members.back();
    const BlockId block = graph.blockOf(last);
    const std::unordered_set<NodeId> members(plan.members.begin(), plan.members.end());
    const auto forEachUser = [&](NodeId node, const auto& visit) {
        for (const ValueId result : graph.node(node).results) {
            for (const Use use : graph.uses(result))
                visit(ancestorIn(graph, block, use.user));
        }
    };
    Stragglers found;
    // A shared member stays outside as well, and has to follow the call if it reads one of its results.
    std::unordered_set<NodeId> seen = members;
    std::erase_if(seen, [&](NodeId node) { return plan.shared.contains(node); });
    const auto note = [&](NodeId user) {
        if (user && graph.precedes(user, last) && seen.insert(user).second)
            found.nodes.push_back(user);
    };
    for (const NodeId member : plan.members) {
        if (!plan.shared.contains(member))
            forEachUser(member, note);
    }
    for (std::size_t next = 0; next < found.nodes.size(); ++next)
        forEachUser(found.nodes[next], note);
    std::ranges::sort(found.nodes, {}, [&](NodeId node) { return graph.rank(node); });

    std::unordered_set<NodeId> needed = members;
    for (auto node = found.nodes.rbegin(); node != found.nodes.rend(); ++node) {
        forEachUser(*node, [&](NodeId user) {
            if (needed.contains(user) && needed.insert(*node).second)
                found.between.push_back(*node);
        });
    }
    std::ranges::reverse(found.between);
    return found;
}

NodeId outline(Rewriter& rewriter, const Outline& plan, const Stragglers& stragglers, Step& step)
{
    const NodeId call = outline(rewriter, plan, step);
    for (auto node = stragglers.nodes.rbegin(); node != stragglers.nodes.rend(); ++node)
        rewriter.move(*node, rewriter.graph().after(call));
    return call;
}

bool Inliner::canInline(const Graph& graph, NodeId call)
{
    const Node& node = graph.node(call);
    if (!node.callsBody() || node.form == Form::Subroutine || node.bodies.size() != 1)
        return false;
    const BlockId body = node.bodies.front();
    const std::vector<NodeId> inputs = inputsOf(graph, body);
    return graph.output(body) && graph.node(graph.output(body)).operands.size() == node.results.size()
        && inputs.size() == node.operands.size()
        && std::ranges::all_of(inputs, [&](NodeId input) { return graph.node(input).results.size() == 1; });
}

std::vector<NodeId> Inliner::inlineBody(NodeId call)
{
    const Graph& graph = rewriter_.graph();
    const Node fused = graph.node(call);
    const BlockId body = fused.bodies.front();
    Names& names = namesAround(call);

    ValueMap outer;
    const std::vector<NodeId> inputs = inputsOf(graph, body);
    for (std::size_t i = 0; i < inputs.size(); ++i)
        outer[graph.node(inputs[i]).result()] = fused.operands[i];
    const std::vector<ValueId> returned = graph.node(graph.output(body)).operands;
    for (std::size_t i = 0; i < returned.size(); ++i)
        outer.try_emplace(returned[i], fused.results[i]);
    rewriter_.update(call, {.bodies = {body}}); // Gives up its results.

    std::vector<NodeId> moved;
    for (const NodeId id : graph.nodes(body).toVector()) {
        if (graph.node(id).kind == NodeKind::Input || graph.node(id).kind == NodeKind::Output)
            continue;
        Node node = withOperandsMapped(graph.node(id), outer);
        const bool namedAsResult = node.result() && node.name == graph.value(node.result()).name;
        node.name = node.name.empty() || namedAsResult ? "" : claim(names, node.name);
        node.stage = fused.stage;
        eraseArgument(node.declared, "id"); // The 2017 JIT numbers each body afresh.
        for (ValueId& result : node.results) {
            if (outer.contains(result)) {
                result = outer.at(result);
                continue;
            }
            Value value = graph.value(result);
            value.name = claim(names, value.name);
            rewriter_.update(result, std::move(value));
        }
        rewriter_.update(id, std::move(node), graph.before(call));
        mapCaptures(rewriter_, id, outer);
        moved.push_back(id);
    }
    rewriter_.erase(call);
    for (std::size_t i = 0; i < returned.size(); ++i)
        rewriter_.replaceUses(fused.results[i], outer.at(returned[i]));
    return moved;
}

Inliner::Names& Inliner::namesAround(NodeId call)
{
    const Graph& graph = rewriter_.graph();
    const BlockId scope = namingScope(graph, graph.blockOf(call));
    const auto [entry, isNew] = names_.try_emplace(scope);
    for (std::vector<BlockId> pending(isNew ? 1 : 0, scope); !pending.empty();) {
        const BlockId block = pending.back();
        pending.pop_back();
        for (const NodeId id : graph.nodes(block)) {
            const Node& node = graph.node(id);
            entry->second.insert(node.name);
            if (const Attribute* hiddenId = findArgument(node.declared, "id"))
                entry->second.emplace(hiddenId->asText().value_or(""));
            for (const ValueId result : node.results)
                entry->second.insert(graph.value(result).name);
            std::ranges::copy_if(node.bodies, std::back_inserter(pending),
                                 [&](BlockId body) { return !graph.block(body).isolated; });
        }
    }
    return entry->second;
}

std::string Inliner::claim(Names& names, const std::string& name)
{
    if (names.insert(name).second)
        return name;
    const bool isNumber = name.find_first_not_of("0123456789") == std::string::npos;
    return *names.insert(rewriter_.freshName(isNumber ? "" : name)).first;
}

} // namespace fuselens
