#include "core/eval/feed.h"

#include "core/base/error.h"
#include "core/eval/npy.h"
#include "core/ir/dialect.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/array/layout.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::eval {

using ops::Array;
using ops::Datum;

namespace {

/// The length of every dimension that is left open.
constexpr std::int64_t openExtent = 4;

std::string keyOf(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    return node.kind == NodeKind::Input ? nameOf(graph, id) : ops::parameterPath(graph, node.result());
}

std::vector<NodeId> userInputs(const Graph& graph)
{
    std::vector<NodeId> inputs = inputsOf(graph);
    std::erase_if(inputs, [&](NodeId id) { return ops::isParameter(graph, graph.node(id).result()); });
    return inputs;
}

} // namespace

Feed::Feed(const Inputs& inputs, const Graph& graph, const analysis::Types* types, Options options)
    : inputs_(inputs), first_(graph), types_(types), options_(options)
{
    // A region is fed on its own, and must not cost a walk over the graph.
    if (!inputs.tensors.empty() && !options.assumesTypes)
        noteSymbols();
}

void Feed::noteSymbols()
{
    for (const NodeId id : inputsOf(first_)) {
        const Tensor* tensor = findInput(inputs_, first_, id);
        const auto& shape = tensor != nullptr ? first_.value(first_.node(id).result()).type.shape : std::nullopt;
        for (std::size_t axis = 0; shape && axis < std::min(shape->size(), tensor->shape().size()); ++axis) {
            if ((*shape)[axis].isSymbolic())
                symbols_.emplace((*shape)[axis].expression().str(), tensor->shape()[axis]);
        }
    }
}

const analysis::Types& Feed::types()
{
    if (types_ == nullptr)
        types_ = &ownTypes_.emplace(first_, ops::context().progress);
    return *types_;
}

std::optional<Datum> Feed::given(const Graph& graph, NodeId id) const
{
    const Node& node = graph.node(id);
    const Type& declared = graph.value(node.result()).type;
    const Attribute* stored = node.storedValue();
    const bool isElided = stored != nullptr && stored->asTensor() != nullptr && !stored->asTensor()->hasData();
    // A pass may have changed a parameter's values, so those that the graph holds come first.
    const bool isFixed = node.kind != NodeKind::Input || ops::isParameter(graph, node.result());
    const Tensor* tensor = node.kind == NodeKind::Constant || (isFixed && stored != nullptr && !isElided)
        ? nullptr
        : findInput(inputs_, graph, id);
    const bool fitsRegion =
        tensor != nullptr && declared.shape && std::ranges::none_of(*declared.shape, &Extent::isSymbolic);
    if (tensor == nullptr || (options_.assumesTypes && !isFixed && !fitsRegion))
        return isElided && node.kind != NodeKind::Constant ? std::nullopt : ops::storedDatum(graph, node);
    Array array = Array::from(*tensor);
    if (declared.kind == Type::Kind::Scalar)
        return ops::cast(ops::reshape(array, {}), declared.dtype == DType::Unknown ? array.dtype() : declared.dtype)
            .asWeak();
    if ((traitsOf(graph).encryptsTypes && declared.dtype != DType::Unknown)
        || isSavedAs(declared.dtype, tensor->dtype()))
        return ops::cast(array, declared.dtype);
    if (contradicts(declared, tensor->type())) {
        throw Unevaluable(fmt::format("{} is declared {}, but the given tensor is {}", keyOf(graph, id),
                                      toString(declared), toString(tensor->type())));
    }
    return array;
}

Datum Feed::source(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    if (const auto counterpart = counterparts_.find(id); &graph != &first_ && counterpart != counterparts_.end())
        return source(first_, counterpart->second);
    const Tensor* stored = node.storedValue() != nullptr ? node.storedValue()->asTensor() : nullptr;
    // Within one Step an elided constant is the same on both sides, so any cells will do.
    const bool standsIn = options_.assumesTypes && node.kind == NodeKind::Constant
        && (stored != nullptr ? !stored->hasData() : node.storedValue() == nullptr);
    if (std::optional<Datum> datum = standsIn ? std::nullopt : given(graph, id))
        return std::move(*datum);
    const Type& declared = graph.value(node.result()).type;
    if (node.kind == NodeKind::Constant && !standsIn)
        throw Unevaluable(fmt::format("the file leaves out the content of the constant {}", nameOf(graph, id)));
    if (declared.kind == Type::Kind::Other)
        return {};
    const std::string key = keyOf(graph, id);
    if (turned_)
        unreadParameters_.erase(key);
    else if (ops::isParameter(graph, node.result()))
        unreadParameters_.insert(key);
    return madeUp(key, Datum::of(declared.isKnown() || stored == nullptr ? declared : stored->type()), graph,
                  node.result());
}

Datum Feed::standIn(ValueId value, const Datum& sibling)
{
    Datum type = types().datumOf(value);
    if (sibling.isTensor() && (type.isUnknown() || (type.isTensor() && !type.tensor().isRanked()))) {
        assumed_ = true;
        type = Array::typed(type.tensor().dtype(), sibling.tensor().dims());
    }
    return madeUp(fmt::format("{}#{}", first_.value(value).name, value.index), type, first_, value);
}

Datum Feed::madeUp(const std::string& name, const Datum& type, const Graph& graph, ValueId value)
{
    if (type.isSequence()) {
        ops::Data items;
        for (const Datum& item : type.items())
            items.push_back(madeUp(fmt::format("{}[{}]", name, items.size()), item, graph, value));
        return Datum::nest(type.kind(), std::move(items));
    }
    if (type.kind() == Datum::Kind::Int && !type.size().isUnknown())
        return ops::Dim(ops::substitute(type.size(), symbols_, openExtent));
    if (type.isNone() || type.isText() || type.kind() == Datum::Kind::Graph)
        return type;
    if (type.isTensor() && type.tensor().hasCells()) {
        if (type.tensor().hasNumbers())
            return Array::from(type.tensor().toTensor());
        ops::Ints cells;
        for (const ops::Dim size : type.tensor().sizes())
            cells.push_back(ops::substitute(size, symbols_, openExtent));
        return Array::of(DType::I64, type.tensor().dims(), cells);
    }
    if (!options_.makesUp || type.kind() == Datum::Kind::OpenList)
        throw Unevaluable(fmt::format("there is no value for {}", name));
    auto recipe = recipes_.find(name);
    if (recipe == recipes_.end()) {
        if (turned_)
            throw Unevaluable(fmt::format("there is no value for {}, which the earlier graph does not have", name));
        const Array known = type.isNumber() ? Array::typed(type.type().dtype, {}) : type.tensor();
        recipe =
            recipes_.emplace(name, recipeFor(name, staticType(name, known, graph, value), graph, types(), value)).first;
    }
    return makeArray(recipe->second).asWeak(type.isNumber());
}

Array Feed::staticType(const std::string& name, Array type, const Graph& graph, ValueId value)
{
    if (!type.isRanked() || type.dtype() == DType::Unknown) {
        if (!options_.assumesTypes)
            throw Unevaluable(fmt::format("there is no value for {}, and no {} from which to make one", name,
                                          type.dtype() == DType::Unknown ? "type" : "shape"));
        assumed_ = true;
        type = assumedType(graph, types(), value, type);
    }
    ops::Dims dims = type.dims();
    for (ops::Dim& dim : dims)
        dim = ops::substitute(dim, symbols_, openExtent);
    return Array::typed(type.dtype(), std::move(dims));
}

Array Feed::makeArray(const Recipe& recipe)
{
    Array array = randomArray(recipe, inputs_.seed + options_.trial, options_.faint);
    cellsMadeUp_ += array.count().number();
    return array;
}

Array Feed::state(const std::string& path, const Array& type, ops::Role role)
{
    if (const auto found = inputs_.tensors.find(path); found != inputs_.tensors.end())
        return Array::from(found->second);
    if (!options_.makesUp || (turned_ && !recipes_.contains(path)))
        throw Unevaluable(fmt::format("there is no value for {}", path));
    if (turned_)
        unreadParameters_.erase(path);
    else
        unreadParameters_.insert(path);
    return makeArray(recipes_.insert_or_assign(path, recipeFor(path, type, role)).first->second);
}

void Feed::turnTo(const Graph& graph)
{
    turned_ = true;
    const std::vector<NodeId> before = userInputs(first_);
    const std::vector<NodeId> after = userInputs(graph);
    std::set<std::string> names;
    for (const NodeId id : before)
        names.insert(keyOf(first_, id));
    const bool namesPair = std::ranges::all_of(after, [&](NodeId id) { return names.contains(keyOf(graph, id)); });
    for (std::size_t i = 0; !namesPair && before.size() == after.size() && i < after.size(); ++i)
        counterparts_.emplace(after[i], before[i]);
}

std::string Feed::forsakenParameter() const
{
    return unreadParameters_.empty() ? std::string() : *unreadParameters_.begin();
}

} // namespace fuselens::eval
