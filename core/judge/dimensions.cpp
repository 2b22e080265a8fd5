#include "core/judge/dimensions.h"

#include "core/ir/traversal.h"

#include <algorithm>
#include <numeric>

namespace fuselens::judge {

namespace {

bool isOneOf(const ops::Call& call, std::initializer_list<std::string_view> names)
{
    return std::ranges::count(names, call.name()) > 0;
}

std::vector<std::size_t> leading(const std::vector<std::size_t>& axes, std::size_t dropped)
{
    return {axes.begin(), axes.end() - static_cast<std::ptrdiff_t>(std::min(dropped, axes.size()))};
}

} // namespace

Dimensions::Dimensions(const Excerpt& excerpt, const std::array<analysis::Types, 2>& types)
    : excerpt_(excerpt), types_(types)
{
    for (std::size_t input = 0; input < excerpt.inputs.size(); ++input) {
        joinAll(axesOf(before, ValueId(input)), axesOf(after, ValueId(input)));
        if ((excerpt.inputs[input].given && excerpt.inputs[input].origin == Excerpt::Input::Origin::Weight)
            || !excerpt.typeOf(input).isTensor())
            keepAll(before, {ValueId(input)});
    }
    for (const std::size_t side : sides) {
        for (const NodeId id : allNodes(excerpt.graphs[side]))
            visit(side, id);
    }
    const auto& [old, now] = excerpt.graphs;
    const Node &first = old.node(old.output()), &second = now.node(now.output());
    for (std::size_t index = 0; index < first.arguments.size(); ++index) {
        const auto a = first.arguments[index].value.asSlot(), b = second.arguments[index].value.asSlot();
        if (a && b)
            joinAll(axesOf(before, first.operands[*a]), axesOf(after, second.operands[*b]));
    }
}

Dimensions::Axes Dimensions::axesOf(std::size_t side, ValueId value, std::size_t item)
{
    const auto [entry, isNew] = axes_.try_emplace({side, value, item});
    const Type& whole = types_[side].of(value);
    const Type& type = item < whole.elements.size() ? whole.elements[item] : whole;
    for (const Extent& extent : isNew ? type.shape.value_or(Shape()) : Shape()) {
        entry->second.push_back(entries_.size());
        entries_.push_back({entries_.size(), extent.number(), extent.number() <= 3});
    }
    return entry->second;
}

Dimensions::Class Dimensions::find(Class each)
{
    while (entries_[each].parent != each)
        each = entries_[each].parent = entries_[entries_[each].parent].parent;
    return each;
}

void Dimensions::join(Class a, Class b)
{
    if (extentOf(a) != extentOf(b))
        return keep({a, b});
    const Class low = std::min(find(a), find(b)), high = std::max(find(a), find(b));
    entries_[high].parent = low;
    entries_[low].isKept = entries_[low].isKept || entries_[high].isKept;
    entries_[low].least = std::max(entries_[low].least, entries_[high].least);
}

void Dimensions::joinAll(const Axes& a, const Axes& b)
{
    if (a.size() != b.size()) {
        keep(a);
        keep(b);
    }
    for (std::size_t axis = 0; a.size() == b.size() && axis < a.size(); ++axis)
        join(a[axis], b[axis]);
}

void Dimensions::broadcast(const Axes& operand, const Axes& result)
{
    if (operand.size() > result.size())
        return keep(operand);
    for (std::size_t back = 1; back <= operand.size(); ++back) {
        if (extentOf(operand[operand.size() - back]) != 1)
            join(operand[operand.size() - back], result[result.size() - back]);
    }
}

void Dimensions::keep(const Axes& axes)
{
    for (const Class each : axes)
        entries_[find(each)].isKept = true;
}

void Dimensions::keepAll(std::size_t side, const std::vector<ValueId>& values)
{
    for (const ValueId value : values) {
        for (std::size_t item = 0; item < std::max<std::size_t>(types_[side].of(value).elements.size(), 1); ++item)
            keep(axesOf(side, value, item));
    }
}

void Dimensions::visit(std::size_t side, NodeId id)
{
    const Graph& graph = excerpt_.graphs[side];
    const Node& node = graph.node(id);
    const NodeId owner = graph.parent(id);
    if (node.kind == NodeKind::Input || node.kind == NodeKind::Output) {
        if (!owner || graph.node(owner).callsBody())
            return;
    } else if (node.kind == NodeKind::Call
               && (node.callsBody() ? followBody(side, node)
                                    : node.bodies.empty() && follow(side, ops::bind(graph, id)))) {
        return;
    }
    keepAll(side, node.operands);
    keepAll(side, node.results);
}

bool Dimensions::followBody(std::size_t side, const Node& node)
{
    const Graph& graph = excerpt_.graphs[side];
    if (node.bodies.empty() || !graph.output(node.bodies.front()))
        return false;
    std::vector<ValueId> inner, outer = node.operands;
    for (const NodeId input : inputsOf(graph, node.bodies.front()))
        inner.push_back(graph.node(input).result());
    std::ranges::copy(graph.node(graph.output(node.bodies.front())).operands, std::back_inserter(inner));
    std::ranges::copy(node.results, std::back_inserter(outer));
    if (inner.size() != outer.size())
        keepAll(side, inner);
    for (std::size_t index = 0; inner.size() == outer.size() && index < inner.size(); ++index) {
        for (std::size_t item = 0; item < std::max<std::size_t>(types_[side].of(inner[index]).elements.size(), 1);
             ++item)
            joinAll(axesOf(side, inner[index], item), axesOf(side, outer[index], item));
    }
    return inner.size() == outer.size();
}

/// Returns false for a call whose dimensions must all stay as they are.
bool Dimensions::follow(std::size_t side, const ops::Call& call)
{
    const Node& node = call.node();
    if (call.is("assert"))
        return std::ranges::none_of(node.arguments, [](const Argument& each) { return each.value.isSequence(); });
    const Axes input = axesOf(side, call.operand("input")), result = axesOf(side, node.result());
    const auto rank = std::ssize(input);
    if (call.has(ops::Elementwise) || isOneOf(call, {"alias", "contiguous"})
        || (call.family() == ops::Family::Creation && call.given("input") && !call.given("size"))) {
        for (const ValueId operand : node.operands)
            broadcast(axesOf(side, operand), result);
        // A slope or a scale may lie along another axis than the last.
        return node.results.size() == 1 && !call.is("prelu")
            && !(call.given("dim")
                 && !types_[side].of(call.operand("scale")).staticShape().value_or(ops::Ints()).empty());
    }
    if (call.is("getitem")) {
        const auto index = call.integer("index");
        const auto count = std::ssize(types_[side].of(call.operand("input")).elements);
        if (index && *index >= 0 && *index < count)
            joinAll(axesOf(side, call.operand("input"), static_cast<std::size_t>(*index)), result);
        return index && *index >= 0 && *index < count;
    }
    if (isOneOf(call, {"permute", "transpose"}) && input.size() == result.size() && rank > 0) {
        ops::Ints order(input.size());
        std::iota(order.begin(), order.end(), 0);
        const auto first = call.integer("dim0"), second = call.integer("dim1");
        if (first && second)
            std::swap(order[(*first % rank + rank) % rank], order[(*second % rank + rank) % rank]);
        else if (const auto dims = call.integers("dims"); dims && dims->size() == order.size())
            order = *dims;
        else
            return false;
        for (std::size_t axis = 0; axis < order.size(); ++axis)
            join(input[(order[axis] % rank + rank) % rank], result[axis]);
        return true;
    }
    if (isOneOf(call, {"reshape", "flatten", "squeeze", "unsqueeze"})
        && (!call.is("reshape") || followShapeArgument(side, call))) {
        followReshape(input, result);
        return true;
    }
    if (isOneOf(call, {"expand", "full", "zeros", "ones", "empty"}) && followShapeArgument(side, call)) {
        if (call.is("expand"))
            broadcast(input, result);
        return true;
    }
    if (isOneOf(call, {"layer_norm", "rms_norm"})) {
        const auto shape = call.integers("normalized_shape");
        const std::int64_t start = shape ? rank - std::ssize(*shape) : call.integer("dim").value_or(0);
        ops::Ints axes(static_cast<std::size_t>(std::clamp<std::int64_t>(start < 0 ? -start : rank - start, 0, rank)));
        std::iota(axes.begin(), axes.end(), rank - std::ssize(axes));
        return followAlongAxes(side, call, axes);
    }
    const bool worksAlongDim = isOneOf(
        call, {"softmax", "log_softmax", "slice",    "select", "narrow",      "cat",    "split",     "chunk",  "flip",
               "sum",     "mean",        "amax",     "amin",   "max",         "min",    "argmax",    "argmin", "any",
               "all",     "var",         "var_mean", "std",    "vector_norm", "cumsum", "logsumexp", "prod"});
    if (const auto axes = worksAlongDim ? call.integers(call.given("dims")       ? "dims"
                                                            : call.given("axes") ? "axes"
                                                                                 : "dim")
                                        : std::nullopt;
        axes && !axes->empty())
        return followAlongAxes(side, call, *axes);
    return followProduct(side, call) || followWindow(side, call);
}

bool Dimensions::followShapeArgument(std::size_t side, const ops::Call& call)
{
    const char* name = call.given("shape") ? "shape" : "size";
    const Arguments& arguments = call.node().arguments;
    const auto argument =
        std::ranges::find(arguments, call.argument(name), [](const Argument& each) { return &each.value; });
    const auto extents = call.integers(name);
    if (argument == arguments.end() || !extents || extents->size() != axesOf(side, call.node().result()).size())
        return false;
    shapeArguments_.push_back({side, call.id(), static_cast<std::size_t>(argument - arguments.begin()), *extents});
    return true;
}

/// Splits both shapes into runs of axes with equal products.
void Dimensions::followReshape(const Axes& input, const Axes& result)
{
    std::array<Axes, 2> rest{input, result};
    for (Axes& axes : rest) {
        if (std::ranges::any_of(axes, [&](Class each) { return extentOf(each) <= 0; })) {
            keep(input);
            return keep(result);
        }
        std::erase_if(axes, [&](Class each) { return extentOf(each) == 1; });
    }
    while (!rest[0].empty() && !rest[1].empty()) {
        std::array<Axes, 2> runs;
        std::array<std::int64_t, 2> products{1, 1};
        do {
            const std::size_t shorter = products[0] <= products[1] ? 0 : 1;
            if (rest[shorter].empty())
                break;
            products[shorter] *= extentOf(runs[shorter].emplace_back(rest[shorter].back()));
            rest[shorter].pop_back();
        } while (products[0] != products[1]);
        if (runs[0].size() == 1 && runs[1].size() == 1) {
            join(runs[0][0], runs[1][0]);
        } else if (runs[0].size() == 1 || runs[1].size() == 1) {
            const std::size_t whole = runs[0].size() == 1 ? 0 : 1;
            relations_.push_back({runs[whole][0], runs[1 - whole]});
        } else {
            keep(runs[0]);
            keep(runs[1]);
        }
    }
}

/// The call works along `axes` of its input, or of each of its tensors, and carries the others.
bool Dimensions::followAlongAxes(std::size_t side, const ops::Call& call, std::vector<std::int64_t> axes)
{
    const std::vector<ValueId> inputs = call.operands(call.is("cat") ? "tensors" : "input");
    const Axes model = inputs.empty() ? Axes() : axesOf(side, inputs.front());
    if (model.empty())
        return false;
    for (std::int64_t& axis : axes)
        axis = (axis % std::ssize(model) + std::ssize(model)) % std::ssize(model);
    const auto carried = [&](const Axes& all) {
        Axes kept;
        for (std::int64_t axis = 0; axis < std::ssize(all); ++axis) {
            if (all.size() == model.size() && std::ranges::count(axes, axis) > 0)
                keep({all[axis]});
            else
                kept.push_back(all[axis]);
        }
        return kept;
    };
    for (const ValueId operand : call.node().operands) {
        if (std::ranges::count(inputs, operand) == 0)
            keepAll(side, {operand});
    }
    for (const ValueId input : inputs)
        joinAll(carried(model), carried(axesOf(side, input)));
    for (const ValueId result : call.node().results) {
        for (std::size_t item = 0; item < std::max<std::size_t>(types_[side].of(result).elements.size(), 1); ++item)
            joinAll(carried(model), carried(axesOf(side, result, item)));
    }
    return true;
}

bool Dimensions::followProduct(std::size_t side, const ops::Call& call)
{
    const auto of = [&](const char* name) { return axesOf(side, call.operand(name)); };
    const Axes result = axesOf(side, call.node().result());
    if (call.is("embedding") && of("weight").size() == 2 && !result.empty()) {
        keep({of("weight")[0]});
        join(of("weight")[1], result.back());
        joinAll(of("indices"), leading(result, 1));
        return true;
    }
    if (call.is("attention") && call.node().results.size() == 1 && result.size() == 4 && of("input").size() == 4) {
        for (std::size_t item = 0;
             item < std::max<std::size_t>(types_[side].of(call.node().result()).elements.size(), 1); ++item) {
            const Axes each = axesOf(side, call.node().result(), item);
            for (std::size_t axis = 0; axis < each.size(); ++axis)
                axis < 2 ? join(each[axis], of("input")[axis]) : keep({each[axis]});
        }
        for (const ValueId operand : call.node().operands) {
            const Axes each = axesOf(side, operand);
            broadcast(leading(each, 2), leading(result, 2));
            keep({each.begin() + std::ssize(leading(each, 2)), each.end()});
        }
        return true;
    }
    const bool adds = isOneOf(call, {"addmm", "baddbmm"}), isLinear = call.is("linear");
    if (!(adds || isLinear || call.is("matmul")) || result.empty() || call.flag("transA").value_or(false))
        return false;
    const Axes left = of(adds ? "mat1" : "input");
    Axes right = of(adds ? "mat2" : isLinear ? "weight" : "other");
    if (left.size() < 2 || result.size() < 2 || (right.size() < 2 && call.node().form != Form::Module))
        return false;
    if (isLinear && right.size() == 2 && call.flag("transB").value_or(true))
        std::swap(right[0], right[1]);
    keep({left.back(), right.empty() ? result.back() : right[right.size() - 2]});
    broadcast(leading(left, 1), leading(result, 1));
    broadcast(leading(right, 2), leading(result, 2));
    if (!right.empty())
        join(right.back(), result.back());
    broadcast(of(adds ? "input" : "bias"), result);
    return true;
}

/// Convolutions, poolings and batch norms carry the batch, and work the same all over an image.
bool Dimensions::followWindow(std::size_t side, const ops::Call& call)
{
    constexpr std::int64_t leastImage = 5;
    const bool isNorm = call.is("batch_norm") && !call.flag("training").value_or(false);
    const std::string_view name = call.name();
    const bool slides = (isOneOf(call, {"conv1d", "conv2d", "conv3d", "fused_conv"}) || name.starts_with("max_pool")
                         || name.starts_with("avg_pool"))
        && !name.ends_with("backward");
    const Axes input = axesOf(side, call.operand("input")), result = axesOf(side, call.node().result());
    const ops::Ints strides = call.integers("stride").value_or(ops::Ints());
    const std::size_t spatial =
        name.ends_with("d") ? static_cast<std::size_t>(name[name.size() - 2] - '0') : input.size() - 2;
    if (!(isNorm || slides) || input.size() < 3 || input.size() != result.size()
        || (slides && spatial != input.size() - 2))
        return false;
    for (const ValueId operand : call.node().operands) {
        if (operand != call.operand("input"))
            keepAll(side, {operand});
    }
    keep({input[1], result[1]});
    join(input[0], result[0]);
    for (std::size_t axis = 2; axis < input.size(); ++axis) {
        const std::int64_t stride = strides.empty() ? 1 : strides[std::min(axis - 2, strides.size() - 1)];
        entries_[find(result[axis])].least = std::max(entries_[find(result[axis])].least, leastImage);
        if (extentOf(input[axis]) == extentOf(result[axis]))
            join(input[axis], result[axis]);
        else
            relations_.push_back({input[axis], {result[axis]}, stride});
    }
    for (std::size_t item = 1; slides && item < types_[side].of(call.node().result()).elements.size(); ++item)
        joinAll(result, axesOf(side, call.node().result(), item));
    return true;
}

void Dimensions::cutTo(std::int64_t size)
{
    while (!tryCutting(size)) {
    }
}

/// Returns false, having kept more dimensions, where two relations want different sizes for one.
bool Dimensions::tryCutting(std::int64_t size)
{
    std::vector<bool> follows(entries_.size());
    for (const Relation& relation : relations_)
        follows[find(relation.whole)] = true;
    std::int64_t count = 0;
    for (Class each = 0; each < entries_.size(); ++each) {
        Entry& entry = entries_[each];
        if (find(each) == each && !entry.isKept && !follows[each])
            entry.cut = std::min(entry.extent, std::max(size, entry.least) + (size > 1 ? count++ % 2 : 0));
        else
            entry.cut = entry.isKept ? entry.extent : 0;
    }
    const auto sizeFrom = [&](const Relation& relation) {
        std::int64_t product = 1;
        for (const Class part : relation.parts)
            product *= entries_[find(part)].cut;
        return relation.stride == 0 || product == 0
            ? product
            : extentOf(relation.whole) - (extentOf(relation.parts[0]) - product) * relation.stride;
    };
    for (bool advanced = true; std::exchange(advanced, false);) {
        for (const Relation& relation : relations_) {
            if (std::int64_t& cut = entries_[find(relation.whole)].cut; cut == 0 && (cut = sizeFrom(relation)) != 0)
                advanced = true;
        }
    }
    const auto broken = std::ranges::find_if(relations_, [&](const Relation& relation) {
        const std::int64_t cut = entries_[find(relation.whole)].cut;
        const bool isKept = entries_[find(relation.whole)].isKept
            && std::ranges::all_of(relation.parts, [&](Class part) { return entries_[find(part)].isKept; });
        return !isKept && (cut <= 0 || cut != sizeFrom(relation));
    });
    if (broken == relations_.end())
        return true;
    keep(broken->parts);
    keep({broken->whole});
    return false;
}

Shape Dimensions::shapeOf(std::size_t side, ValueId value)
{
    Shape shape = types_[side].of(value).shape.value_or(Shape());
    const Axes axes = axesOf(side, value);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (const std::int64_t cut = entries_[find(axes[axis])].cut; shape[axis].isNumber() && cut > 0)
            shape[axis] = cut;
    }
    return shape;
}

} // namespace fuselens::judge
