#include "ui/scene/roles.h"

#include "core/ir/dialect.h"
#include "core/ops/call.h"

namespace fuselens::ui {
namespace {

/// No shape has more extents than this, nor a list of paddings more numbers.
constexpr double mostSizes = 12;

bool isSmall(const Type& type)
{
    return type.kind == Type::Kind::Scalar || (type.isTensor() && type.cellCount().value_or(INFINITY) <= mostSizes);
}

bool isReturned(const Graph& graph, const Node& node)
{
    return std::ranges::any_of(node.results, [&](ValueId result) {
        const auto uses = graph.uses(result);
        return std::any_of(uses.begin(), uses.end(),
                           [&](Use use) { return graph.node(use.user).kind == NodeKind::Output; });
    });
}

/// The one node that reads the node's one result, or no id.
NodeId soleUserOf(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    return node.results.size() == 1 && graph.useCount(node.result()) == 1 ? graph.uses(node.result()).front().user
                                                                          : NodeId();
}

/// The module whose state the node reads, if that lies within the node's own scope.
Symbol ownerOfState(const Graph& graph, const Node& node)
{
    for (const ValueId operand : node.operands) {
        const NodeId producer = graph.producer(operand);
        const Symbol owner = producer && ops::isParameter(graph, operand) ? graph.node(producer).scope : Symbol();
        if (owner.view().size() > node.scope.view().size() && owner.view().starts_with(node.scope.view()))
            return owner;
    }
    return {};
}

} // namespace

std::vector<bool> sizeArithmeticOf(const Graph& graph, const analysis::Types& types)
{
    std::vector<bool> sizes(graph.nodeCapacity());
    const auto isSize = [&](ValueId value) {
        const NodeId producer = graph.producer(value);
        return producer
            && (sizes[producer.index]
                || (graph.node(producer).kind == NodeKind::Input && types.of(value).kind == Type::Kind::Scalar));
    };
    const auto isSizeOrConstant = [&](ValueId value) {
        const NodeId producer = graph.producer(value);
        const NodeKind kind = producer ? graph.node(producer).kind : NodeKind::Call;
        return isSize(value) || kind == NodeKind::Constant || (kind == NodeKind::Parameter && isSmall(types.of(value)));
    };
    for (const NodeId id : graph.nodes()) {
        const Node& node = graph.node(id);
        if (node.kind != NodeKind::Call || !node.bodies.empty())
            continue;
        const ops::Meaning& meaning = types.meaningOf(id);
        const bool passesTensors = meaning.has(ops::Container | ops::MayAlias | ops::View | ops::ParameterAccess);
        const bool measures = meaning.has(ops::Bookkeeping) && !passesTensors && !meaning.is("item");
        const auto computes = [&] {
            const auto mayBeSize = [&](ValueId result) {
                const Type& type = types.of(result);
                // A shape of unknown rank is a vector of unknown length, and what is picked from it has no known type.
                return isSmall(type) || !type.isTensor()
                    || (meaning.family != ops::Family::Creation && type.dtype == DType::I64
                        && (!type.shape || (type.shape->size() == 1 && type.shape->front().isUnknown())));
            };
            return !meaning.has(ops::Opaque | ops::Random) && std::ranges::all_of(node.operands, isSizeOrConstant)
                && (meaning.has(ops::Bookkeeping) || std::ranges::any_of(node.operands, isSize))
                && (meaning.family != ops::Family::Creation || isSmall(types.of(node.result())))
                && std::ranges::all_of(node.results, mayBeSize);
        };
        sizes[id.index] = (measures || computes()) && !isReturned(graph, node);
    }
    return sizes;
}

std::vector<Symbol> leafModulesOf(const Graph& graph, const analysis::Types& types)
{
    std::vector<Symbol> modules(graph.nodeCapacity());
    const bool guessed = traitsOf(graph).guessesScopes;
    // A decomposed linear layer is a transpose of its weight, a product, and a view on either side from the same line.
    const auto adoptView = [&](NodeId view, NodeId member) {
        const Symbol line = graph.node(member).source;
        if (view && modules[view.index].empty() && !line.empty() && graph.node(view).source == line
            && types.meaningOf(view).family == ops::Family::Layout)
            modules[view.index] = modules[member.index];
    };
    for (const NodeId id : graph.nodes()) {
        const Node& node = graph.node(id);
        if (node.kind != NodeKind::Call)
            continue;
        if (!guessed || node.form == Form::Module) {
            modules[id.index] = node.form == Form::Module ? node.op : node.scope;
            continue;
        }
        const Symbol owner = ownerOfState(graph, node);
        if (owner.empty())
            continue;
        modules[id.index] = owner;
        NodeId member = id;
        if (const NodeId user = soleUserOf(graph, id); user && node.operands.size() == 1) {
            modules[user.index] = owner;
            member = user;
        }
        for (const ValueId operand : graph.node(member).operands) {
            if (const NodeId producer = graph.producer(operand); producer && soleUserOf(graph, producer))
                adoptView(producer, member);
        }
        adoptView(soleUserOf(graph, member), member);
    }
    return modules;
}

} // namespace fuselens::ui
