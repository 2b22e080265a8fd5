#include "core/ops/operators/hlo.h"

#include "core/base/text.h"
#include "core/ir/traversal.h"
#include "core/ops/array/checked.h"
#include "core/ops/array/selection.h"

#include <charconv>

namespace fuselens::ops::hlo {

namespace {

BlockId bodyAt(const Args& args, std::size_t index)
{
    if (index >= args.call().node().bodies.size())
        conventionFault("the computation that it calls is missing");
    return args.call().node().bodies[index];
}

/// What a value is, apart from conversions.
ValueId beforeCasts(const Graph& graph, ValueId value)
{
    for (int depth = 0; depth < 4 && graph.producer(value) && bind(graph, graph.producer(value)).is("cast"); ++depth)
        value = bind(graph, graph.producer(value)).operand("input");
    return value;
}

} // namespace

Datum packed(const Args& args, const Arrays& results)
{
    if (results.size() == 1)
        return results.front();
    return args.resultCount() > 1 ? Datum::results({results.begin(), results.end()}) : Datum::listOf(results);
}

void requireSameShape(const Array& a, const Array& b)
{
    if (!context().evaluating()
        && contradicts(Type::tensor(DType::Unknown, a.type().shape), Type::tensor(DType::Unknown, b.type().shape)))
        shapeFault(fmt::format("the shapes {} and {} differ, and nothing broadcasts by itself", toString(a.dims()),
                               toString(b.dims())));
}

void requireAxes(const Ints& axes, std::size_t rank, std::string_view what)
{
    for (const std::int64_t axis : axes) {
        if (axis < 0 || std::cmp_greater_equal(axis, rank) || std::ranges::count(axes, axis) > 1)
            shapeFault(fmt::format("{} cannot name dimension {} of {}", what, axis, rank));
    }
}

Ints otherAxes(int rank, const Ints& a, const Ints& b)
{
    Ints axes;
    for (int axis = 0; axis < rank; ++axis) {
        if (std::ranges::count(a, axis) == 0 && std::ranges::count(b, axis) == 0)
            axes.push_back(axis);
    }
    return axes;
}

Array reinterpreted(const Array& array, DType dtype, const Dims& dims)
{
    if (!context().evaluating())
        return Array::typed(dtype, dims);
    return Array::from(Tensor(dtype, numbersOf(dims), std::string(array.toTensor().bytes())));
}

Arrays applyBody(const Args& args, std::size_t body, const Arrays& operands)
{
    Arrays results;
    for (const Datum& result : flattened(args.machine().run(bodyAt(args, body), {operands.begin(), operands.end()})))
        results.push_back(expand(result.array(), operands.front().dims()));
    if (results.empty())
        conventionFault("its computation gives nothing");
    return results;
}

const CellRule* ruleOfBody(const Args& args, std::size_t body)
{
    const Graph& graph = args.call().graph();
    const BlockId block = bodyAt(args, body);
    const std::vector<NodeId> inputs = inputsOf(graph, block);
    const NodeId output = graph.output(block);
    if (inputs.size() != 2 || !output || graph.node(output).operands.size() != 1)
        return nullptr;
    const NodeId root = graph.producer(beforeCasts(graph, graph.node(output).operands.front()));
    if (!root || graph.node(root).operands.size() != 2)
        return nullptr;
    const std::array read{graph.producer(beforeCasts(graph, graph.node(root).operands[0])),
                          graph.producer(beforeCasts(graph, graph.node(root).operands[1]))};
    // Only conversions that a narrow float needs in order to be computed with are passed over.
    const DType dtype = graph.value(graph.node(inputs[0]).result()).type.dtype;
    const bool converts = graph.nodeCount(block) > 4;
    if (!std::ranges::is_permutation(read, inputs)
        || (converts && !std::ranges::all_of(graph.nodes(block), [&](NodeId id) {
                const DType each = graph.node(id).result() ? graph.value(graph.node(id).result()).type.dtype : dtype;
                return each == dtype || (isFloat(dtype) && isFloat(each) && infoOf(each).bits > infoOf(dtype).bits);
            })))
        return nullptr;
    const Call call = bind(graph, root);
    const bool isLogical = dtype == DType::Bool;
    return call.has(Opaque)                                           ? nullptr
        : call.is("add") && !isLogical                                ? &cell::add
        : call.is("mul")                                              ? &cell::multiply
        : call.is("maximum") || (isLogical && call.is("bitwise_or"))  ? &cell::maximum
        : call.is("minimum") || (isLogical && call.is("bitwise_and")) ? &cell::minimum
                                                                      : nullptr;
}

void inferBody(const Args& args, std::size_t body, const Arrays& operands, std::size_t results)
{
    Data scalars;
    for (const Array& operand : operands)
        scalars.emplace_back(Array::typed(operand.dtype(), {}));
    const BlockId block = bodyAt(args, body);
    if (const std::size_t count = inputsOf(args.call().graph(), block).size(); count != scalars.size())
        conventionFault(fmt::format("its computation takes {} values, and is given {}", count, scalars.size()));
    const Data outputs = flattened(args.machine().run(block, std::move(scalars)));
    if (outputs.size() != results && std::ranges::none_of(outputs, &Datum::isUnknown))
        conventionFault(fmt::format("its computation gives {} values in place of {}", outputs.size(), results));
}

void combineAt(const Args& args, std::size_t body, const Arrays& targets, const Ints& places, const Arrays& updates)
{
    const CellRule* rule = targets.size() == 1 ? ruleOfBody(args, body) : nullptr;
    // The body runs on many elements at once, so an element that is hit again waits for the next round.
    std::vector<std::pair<Ints, Ints>> rounds;
    std::unordered_map<std::int64_t, std::size_t> hits;
    for (std::size_t index = 0; index < places.size(); ++index) {
        if (places[index] < 0)
            continue;
        const std::size_t round = rule != nullptr ? 0 : hits[places[index]]++;
        rounds.resize(std::max(rounds.size(), round + 1));
        rounds[round].first.push_back(places[index]);
        rounds[round].second.push_back(static_cast<std::int64_t>(index));
    }
    for (const auto& [to, from] : rounds) {
        const Indices where{Array::of(DType::I64, {std::ssize(to)}, to)},
            which{Array::of(DType::I64, {std::ssize(to)}, from)};
        Arrays operands;
        for (const Array& target : rule != nullptr ? Arrays() : targets)
            operands.push_back(take(target, where));
        for (const Array& update : updates)
            operands.push_back(take(reshape(update, {update.count()}), which));
        const Arrays combined = rule != nullptr ? operands : applyBody(args, body, operands);
        for (std::size_t index = 0; index < targets.size(); ++index)
            put(targets[index], where, itemAt(combined, index, "result"), rule);
    }
}

Array dilatedAndPadded(const Array& array, const Ints& low, const Ints& high, const Ints& interior, const Array& value)
{
    Dims dims = array.dims();
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
        if (interior[axis] < 0)
            shapeFault("its interior padding is negative");
        dims[axis] = dims[axis].is(0) ? 0 : (dims[axis] - 1) * (interior[axis] + 1) + 1;
    }
    Array spread = array;
    if (dims != array.dims() && lacksNumbers(array)) {
        spread = Array::typed(array.dtype(), dims);
    } else if (dims != array.dims()) {
        Array places = spread = copyOf(full(dims, value, array.dtype()));
        for (int axis = 0; axis < array.rank(); ++axis)
            places = stepped(places, axis, 0, array.dim(axis), interior[axis] + 1);
        assign(places, array);
    }
    const auto isZero = [](std::int64_t amount) { return amount == 0; };
    return std::ranges::all_of(low, isZero) && std::ranges::all_of(high, isZero)
        ? spread
        : padded(spread, dimsOf(low), dimsOf(high), value);
}

std::vector<Ints> numbersByAxis(std::string_view text, std::size_t least, std::size_t most)
{
    constexpr std::int64_t largest = std::int64_t{1} << 40;
    std::vector<Ints> axes;
    for (const std::string_view axis : text.empty() ? std::vector<std::string_view>() : pieces(text, 'x')) {
        Ints& numbers = axes.emplace_back();
        for (const std::string_view piece : pieces(axis, '_')) {
            if (std::from_chars(piece.begin(), piece.end(), numbers.emplace_back()).ptr != piece.end()
                || std::abs(numbers.back()) > largest)
                conventionFault(fmt::format("{} is no list of numbers", text));
        }
        if (numbers.size() < least || numbers.size() > most)
            conventionFault(fmt::format("{} has too few or too many numbers for a dimension", text));
        numbers.resize(most);
    }
    return axes;
}

WindowSpec::WindowSpec(std::string_view text, std::size_t rank)
    : size(rank, 1), stride(rank, 1), low(rank), high(rank), baseDilation(rank, 1), dilation(rank, 1), reversal(rank)
{
    const std::map<std::string_view, Ints*> fields{
        {"size", &size},           {"stride", &stride},        {"pad", &low}, {"lhs_dilate", &baseDilation},
        {"rhs_dilate", &dilation}, {"rhs_reversal", &reversal}};
    for (const std::string_view item : pieces(text.size() < 2 ? "" : text.substr(1, text.size() - 2), ' ')) {
        const auto field = fields.find(item.substr(0, item.find('=')));
        if (item.empty())
            continue;
        if (field == fields.end())
            unsupported(fmt::format("the window setting {}", item));
        const std::size_t width = field->second == &low ? 2 : 1;
        const std::vector<Ints> axes = numbersByAxis(item.substr(item.find('=') + 1), width, width);
        if (axes.size() != rank)
            shapeFault(fmt::format("its window has {} dimensions in place of {}", axes.size(), rank));
        for (std::size_t axis = 0; axis < rank; ++axis) {
            (*field->second)[axis] = axes[axis].front();
            high[axis] = width == 2 ? axes[axis].back() : high[axis];
            if (width == 1 && field->second != &reversal && axes[axis].front() < 1)
                shapeFault(fmt::format("its window has {}", item));
        }
    }
}

void forEachIndex(const Ints& shape, const std::function<void(const Ints& index)>& visit)
{
    Ints index(shape.size());
    for (std::uint64_t done = 0; std::ranges::count(shape, 0) == 0; ++done) {
        if (done % 4096 == 0)
            context().progress.check();
        visit(index);
        std::size_t axis = shape.size();
        while (axis > 0 && ++index[axis - 1] == shape[axis - 1])
            index[--axis] = 0;
        if (axis == 0)
            return;
    }
}

} // namespace fuselens::ops::hlo
