#include "core/analysis/types.h"

#include "core/analysis/facts.h"
#include "core/ir/dialect.h"
#include "core/ir/traversal.h"
#include "core/ops/args.h"
#include "core/ops/autocast.h"
#include "core/ops/writes.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace fuselens::analysis {

using ops::Data;
using ops::Datum;

namespace {

std::size_t hashOf(const Type& type)
{
    std::size_t hash = mixHash(static_cast<std::size_t>(type.kind), static_cast<std::size_t>(type.dtype));
    for (std::size_t axis = 0; type.shape && axis < type.shape->size(); ++axis)
        hash = mixHash(mixHash(hash, static_cast<std::size_t>((*type.shape)[axis].number())),
                       (*type.shape)[axis].expression().hash());
    for (const Type& element : type.elements)
        hash = mixHash(hash, hashOf(element));
    return mixHash(hash, type.shape ? 1 : 0);
}

} // namespace

/// One round of inference: over a whole graph, or from some touched nodes for as far as their changes reach.
class Inference final : public ops::Machine {
public:
    Inference(Types& types, const Graph& graph, Progress progress)
        : types_(types), graph_(graph), progress_(std::move(progress)), context_(graph.dialect())
    {
        if (!types.precedents_.held)
            types.precedents_.held = std::make_shared<Precedents>();
        memo().turnTo(graph);
    }

    void inferAll()
    {
        fromScratch_ = true;
        run(Graph::root, {}, true);
        inferUncalledModules();
    }

    std::vector<NodeId> update(const Footprint& footprint)
    {
        for (const NodeId id : footprint.nodes) {
            if (!graph_.contains(id)) {
                types_.nodes_.edit(id.index) = {};
                continue;
            }
            mark(id);
            for (const ValueId result : graph_.node(id).results)
                markAffectedUsers(result);
        }
        for (const BlockId block : footprint.blocks) {
            if (const NodeId owner = graph_.owner(block); owner && graph_.contains(owner))
                mark(owner);
        }
        for (const ValueId value : footprint.values)
            touch(value);
        drain(Graph::root);
        inferUncalledModules();
        std::ranges::sort(inferred_);
        inferred_.erase(std::unique(inferred_.begin(), inferred_.end()), inferred_.end());
        return std::move(inferred_);
    }

    Data run(BlockId block, Data inputs, bool taken) override
    {
        if (std::ranges::count(running_, block) > 0)
            return {};
        const ops::Uncounted forTheOwner;
        const bool ownerDoubtful = doubtful_;
        const double ownerWeights = weightBytes_;
        const bool outerUntaken = std::exchange(untaken_, untaken_ || !taken);
        const bool isFirstVisit = visited_.insert(block).second && fromScratch_;
        const bool faultsChange = untaken_ != (types_.untaken_[block.index] != 0);
        if (faultsChange)
            types_.untaken_.edit(block.index) = untaken_ ? 1 : 0;
        running_.push_back(block);
        ran_.insert(block);
        if (block != Graph::root)
            feed(block, std::move(inputs));
        if (isFirstVisit || faultsChange) {
            for (const NodeId id : graph_.nodes(block))
                infer(id);
        }
        drain(block);
        running_.pop_back();
        untaken_ = outerUntaken;
        doubtful_ = ownerDoubtful;
        weightBytes_ = ownerWeights;
        return block == Graph::root ? Data() : outputsOf(block);
    }

    ops::Array state(const std::string& /*path*/, const ops::Array& type, ops::Role /*role*/) override
    {
        weightBytes_ += type.type().cellCount().value_or(0) * infoOf(type.dtype()).bits / 8;
        return type;
    }

private:
    using SharedValue = Precedents::SharedValue;
    enum class Origin : std::uint8_t {
        Result,
        Source,  ///< Its declared type always counts.
        Literal, ///< A Source whose users may look at the node that holds it.
        Relayed, ///< A body's input that stands for a value which is not plain.
    };

    Precedents& memo() { return *types_.precedents_.held; }

    void touch(ValueId value)
    {
        if (!graph_.contains(value)) {
            types_.values_.edit(value.index) = nullptr;
        } else if (const NodeId producer = graph_.producer(value)) {
            const ValueFacts& facts = types_.factsOf(value);
            if (!facts.plain || facts.declared != graph_.value(value).type) {
                mark(producer);
                markUsersOutOfScope(value);
            }
        } else {
            doubtful_ = false;
            assign(value, {}, Origin::Source);
            markUsers(value);
        }
    }

    void mark(NodeId id)
    {
        for (; id; id = graph_.parent(id)) {
            const BlockId block = graph_.blockOf(id);
            if (!pending_[block].emplace(graph_.rank(id), id).second || std::ranges::count(running_, block) > 0)
                return;
        }
    }

    /// A user outside the value's scope sees only its declared type, so it is listed but not inferred again. A loop
    /// that reads its own body would otherwise never settle.
    void markUsers(ValueId value)
    {
        for (const Use use : graph_.uses(value)) {
            if (reachOf(graph_, value, use.user) != Reach::OutOfScope) {
                mark(use.user);
                continue;
            }
            for (NodeId id = use.user; id; id = graph_.parent(id))
                noteInferred(id);
        }
    }

    void markUsersOutOfScope(ValueId value)
    {
        for (const Use use : graph_.uses(value)) {
            if (reachOf(graph_, value, use.user) == Reach::OutOfScope)
                mark(use.user);
        }
    }

    /// The producer was edited. Users of a plain value see no more of that than its facts and its place in the order.
    void markAffectedUsers(ValueId value)
    {
        const bool plain = types_.factsOf(value).plain;
        for (const Use use : graph_.uses(value)) {
            if (!plain || !types_.factsOf(use.user).readsInOrder || reachOf(graph_, value, use.user) != Reach::Fine)
                mark(use.user);
        }
    }

    void drain(BlockId block)
    {
        if (pending_.empty())
            return;
        for (auto& nodes = pending_[block]; !nodes.empty();)
            infer(nodes.extract(nodes.begin()).value().second);
    }

    /// Nested FX modules that no call has run.
    void inferUncalledModules()
    {
        for (std::size_t i = 0; i < modules_.size(); ++i) {
            doubtful_ = false;
            if (!ran_.contains(modules_[i]))
                run(modules_[i], {}, true);
        }
    }

    /// A module that a call no longer runs must lose the types that the call gave its inputs.
    void markModulesNotRunBy(const Node& call)
    {
        for (const ValueId operand : call.operands) {
            const NodeId producer = graph_.producer(operand);
            if (!producer || graph_.node(producer).kind == NodeKind::Call)
                continue;
            for (const BlockId body : graph_.node(producer).bodies) {
                if (!ran_.contains(body) && std::ranges::count(modules_, body) == 0)
                    mark(producer);
            }
        }
    }

    void feed(BlockId block, Data inputs)
    {
        const std::vector<NodeId> nodes = inputsOf(graph_, block);
        const bool ownerDoubtful = doubtful_;
        const Node& owner = graph_.node(graph_.owner(block));
        for (std::size_t i = 0; i < nodes.size(); ++i) {
            doubtful_ = ownerDoubtful;
            const bool relayed =
                owner.callsBody() && i < owner.operands.size() && !types_.factsOf(owner.operands[i]).plain;
            if (assign(graph_.node(nodes[i]).result(), nodes.size() == inputs.size() ? std::move(inputs[i]) : Datum(),
                       relayed ? Origin::Relayed : Origin::Result))
                noteInferred(nodes[i]);
        }
    }

    Data outputsOf(BlockId block)
    {
        Data outputs;
        if (const NodeId id = graph_.output(block)) {
            const Node& node = graph_.node(id);
            for (const Argument& argument : node.arguments)
                outputs.push_back(
                    Datum::of(argument.value, [&](std::uint32_t slot) { return read(id, node.operands.at(slot)); }));
        }
        return outputs;
    }

    /// An operand that is not defined ahead of its user has only its declared type, so that no cycle can form.
    Datum read(NodeId user, ValueId value)
    {
        value = ops::asReshapedFor(graph_, value, user);
        const ValueFacts* facts = types_.values_[value.index].get();
        if (facts == nullptr || reachOf(graph_, value, user) != Reach::Fine) {
            if (!graph_.producer(value) && facts == nullptr && graph_.contains(value))
                types_.values_.edit(value.index) = factsFor(value, {}, Origin::Source);
            return graph_.contains(value) ? Datum::of(graph_.value(value).type) : Datum();
        }
        doubtful_ = doubtful_ || facts->doubtful;
        encrypted_ = encrypted_ || facts->type.encrypted;
        return facts->datum;
    }

    void noteInferred(NodeId id)
    {
        if (!fromScratch_)
            inferred_.push_back(id);
    }

    void infer(NodeId id)
    {
        progress_.check();
        noteInferred(id);
        const Node& node = graph_.node(id);
        doubtful_ = false;
        encrypted_ = false;
        if (node.kind == NodeKind::Call) {
            inferMemoised(id, node);
            return;
        }
        if (types_.nodes_[id.index])
            types_.nodes_.edit(id.index) = {};
        if (node.kind == NodeKind::Output || (node.kind == NodeKind::Input && graph_.blockOf(id) != Graph::root))
            return;
        const bool isLiteral = node.kind == NodeKind::Constant || node.storedValue() != nullptr;
        assign(node.result(), contentOf(node), isLiteral ? Origin::Literal : Origin::Source);
        for (const BlockId body : node.bodies) {
            modules_.push_back(body);
            if (!fromScratch_)
                markUsers(node.result());
        }
    }

    Datum contentOf(const Node& node) const
    {
        const Tensor* tensor = node.storedValue() != nullptr ? node.storedValue()->asTensor() : nullptr;
        if (tensor == nullptr)
            return ops::storedDatum(graph_, node).value_or(Datum());
        if (!tensor->hasData() && node.result() && graph_.value(node.result()).type.isKnown())
            return {};
        if (!tensor->hasData() && tensor->dtype() == DType::Unknown)
            return ops::Array();
        const bool isFixed = node.kind == NodeKind::Constant
            || (node.kind == NodeKind::Parameter && traitsOf(graph_).parametersAreConstants);
        return isFixed ? ops::storedDatum(graph_, node).value_or(Datum()) : Datum::of(tensor->type());
    }

    void inferMemoised(NodeId id, const Node& node)
    {
        bool inOrder = true;
        bool plain = node.form <= Form::Method && node.bodies.empty() && node.results.size() == 1
            && findArgument(node.declared, ops::autocastKey) == nullptr;
        operands_.clear();
        for (const ValueId operand : node.operands) {
            const SharedValue& facts = types_.values_[ops::asReshapedFor(graph_, operand, id).index];
            inOrder = inOrder && facts && reachOf(graph_, operand, id) == Reach::Fine;
            plain = plain && inOrder && facts->plain;
            operands_.push_back(&facts);
        }
        if (!plain) {
            inferCall(id, node, inOrder);
            return;
        }
        memo().makeRoom();
        const Type& declared = graph_.value(node.result()).type;
        Precedents::Outcome& outcome = memo()[{node, operands_, hashOf(declared), &declared}];
        if (outcome.node) {
            if (types_.nodes_[id.index] != outcome.node)
                types_.nodes_.edit(id.index) = outcome.node;
            store(node.result(), outcome.result);
        } else if (inferCall(id, node, inOrder) && types_.factsOf(node.result()).plain) {
            outcome = {types_.nodes_[id.index], types_.values_[node.result().index]};
        }
    }

    /// Returns whether the rule accepted its arguments.
    bool inferCall(NodeId id, const Node& node, bool readsInOrder)
    {
        const ops::Call call = ops::bind(graph_, id);
        context_.flops = context_.matrixFlops = weightBytes_ = 0;
        context_.counted = true;
        for (const BlockId body : node.bodies)
            ran_.erase(body);
        NodeFacts facts{.meaning = call.meaning(), .readsInOrder = readsInOrder};
        Data results;
        bool accepted = true;
        try {
            results = ops::apply(call, [&](ValueId value) { return read(id, value); }, *this);
        } catch (const ops::Fault& fault) {
            if (!untaken_)
                facts.fault = std::make_shared<TypeFault>(TypeFault{fault.rule, fault.cause});
            accepted = false;
            doubtful_ = true;
            context_.counted = false;
            results.resize(node.results.size());
        }
        facts.arithmetic = {context_.flops, context_.matrixFlops, weightBytes_, context_.counted};
        types_.nodes_.edit(id.index) = std::make_shared<const NodeFacts>(std::move(facts));
        for (const BlockId body : node.bodies) {
            if (!ran_.contains(body))
                run(body, {}, true);
        }
        if (!fromScratch_)
            markModulesNotRunBy(node);
        const bool doubtful = doubtful_;
        for (std::size_t i = 0; i < results.size(); ++i) {
            doubtful_ = doubtful;
            assign(node.results[i], std::move(results[i]), Origin::Result);
        }
        return accepted;
    }

    SharedValue factsFor(ValueId value, Datum datum, Origin origin)
    {
        const Type& declared = graph_.value(value).type;
        const bool isSource = origin == Origin::Source || origin == Origin::Literal;
        const bool mayBePlain = (origin == Origin::Source || origin == Origin::Result)
            && !traitsOf(graph_).encryptsTypes && (declared.isTensor() || !declared.isKnown());
        Precedents::Settling key{std::move(datum), hashOf(declared), doubtful_, isSource};
        if (!mayBePlain || !(key.datum.isTensor() || key.datum.isUnknown()) || key.datum.tensor().hasCells())
            return makeFacts(std::move(key), declared, false);
        key.declared = declared;
        SharedValue& known = memo()[key];
        if (!known)
            known = makeFacts(std::move(key), declared, true);
        return known;
    }

    SharedValue makeFacts(Precedents::Settling key, const Type& declared, bool mayBePlain) const
    {
        ValueFacts facts{
            .datum = std::move(key.datum), .declaredHash = key.declaredHash, .declared = std::move(key.declared)};
        Datum& datum = facts.datum;
        facts.type = datum.type();
        const bool consults = declared.isKnown() && (key.isSource || types_.annotations_ == Types::Annotations::FillIn);
        facts.doubtful = key.doubtful || (consults && contradicts(facts.type, declared));
        const bool isWhole = facts.type.isTensor() && facts.type.dtype != DType::Unknown && facts.type.cellCount();
        if (consults && !facts.doubtful && !isWhole) {
            datum = filledIn(datum, Datum::of(declared));
            const bool saysMore = datum.isUnknown() || datum.isText() || declared.kind == Type::Kind::List;
            facts.type = saysMore ? declared : datum.type();
        }
        if (traitsOf(graph_).encryptsTypes && facts.type.isTensor()) {
            facts.type.encrypted = encrypted_ || declared.encrypted;
            facts.type.bits = isInteger(facts.type.dtype) ? declared.bits : 0;
            facts.type.unsignedBits = facts.type.bits > 0 && declared.unsignedBits;
        }
        facts.stale = contradicts(facts.type, declared);
        facts.plain = mayBePlain && datum.isTensor();
        return std::make_shared<const ValueFacts>(std::move(facts));
    }

    /// These two return whether anything changed.
    bool assign(ValueId value, Datum datum, Origin origin)
    {
        return graph_.contains(value) && store(value, factsFor(value, std::move(datum), origin));
    }

    bool store(ValueId value, const SharedValue& facts)
    {
        const SharedValue& old = types_.values_[value.index];
        if (old == facts || (old && *old == *facts))
            return false;
        if (old || !fromScratch_)
            markUsers(value);
        types_.values_.edit(value.index) = facts;
        return true;
    }

    Types& types_;
    const Graph& graph_;
    Progress progress_;
    ops::Context context_;
    bool fromScratch_ = false;

    /// By rank, which is program order.
    std::unordered_map<BlockId, std::set<std::pair<std::uint64_t, NodeId>>> pending_;
    std::vector<BlockId> running_;
    std::unordered_set<BlockId> visited_, ran_;
    std::vector<BlockId> modules_;
    std::vector<NodeId> inferred_;
    std::vector<const SharedValue*> operands_;

    // Of the node in hand.
    bool doubtful_ = false;
    bool encrypted_ = false;
    bool untaken_ = false;
    double weightBytes_ = 0;
};

Types::Types(const Graph& graph, const Progress& progress, Annotations annotations) : annotations_(annotations)
{
    Inference(*this, graph, progress).inferAll();
}

std::vector<NodeId> Types::update(const Graph& graph, const Footprint& footprint)
{
    return Inference(*this, graph, {}).update(footprint);
}

const ValueFacts& Types::factsOf(ValueId value) const
{
    static const ValueFacts unknown;
    const ValueFacts* facts = values_[value.index].get();
    return facts != nullptr ? *facts : unknown;
}

const NodeFacts& Types::factsOf(NodeId node) const
{
    static const NodeFacts nothing;
    const NodeFacts* facts = nodes_[node.index].get();
    return facts != nullptr ? *facts : nothing;
}

const Type& Types::of(ValueId value) const
{
    return factsOf(value).type;
}

bool Types::isStale(ValueId value) const
{
    return factsOf(value).stale;
}

const Datum& Types::datumOf(ValueId value) const
{
    return factsOf(value).datum;
}

const ops::Meaning& Types::meaningOf(NodeId node) const
{
    return factsOf(node).meaning;
}

const TypeFault* Types::faultAt(NodeId node) const
{
    return factsOf(node).fault.get();
}

Arithmetic Types::arithmeticOf(NodeId node) const
{
    return factsOf(node).arithmetic;
}

} // namespace fuselens::analysis
