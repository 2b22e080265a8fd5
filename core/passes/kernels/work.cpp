#include "core/passes/kernels/work.h"

#include "core/analysis/cost.h"
#include "core/formats/text/strings.h"
#include "core/ir/traversal.h"
#include "core/ops/array/symbols.h"
#include "core/ops/call.h"

#include <algorithm>
#include <numeric>

namespace fuselens::passes {

namespace {

using formats::isOneOf;
using Sizes = std::vector<double>;

double sizeOf(const Extent& extent)
{
    if (extent.isNumber())
        return static_cast<double>(extent.number());
    static constexpr std::array primes{101, 103, 107, 109, 113, 127, 131, 137, 139, 149, 151, 157, 163, 167, 173, 179,
                                       181, 191, 193, 197, 199, 211, 223, 227, 229, 233, 239, 241, 251, 257, 263};
    ops::SymbolValues values;
    const std::string_view text = extent.expression().view();
    for (auto end = text.begin(); end != text.end();) {
        const auto start = std::find_if(end, text.end(), formats::isNameCharacter);
        end = std::find_if_not(start, text.end(), formats::isNameCharacter);
        const std::string name(start, end);
        values[name] = primes[Attribute::text(name).hash() % primes.size()];
    }
    return static_cast<double>(ops::substitute(ops::Dim(extent), values, primes.back() + 6));
}

/// Of a tensor, or of the first in a tuple.
std::optional<Sizes> sizesOf(const Type& type)
{
    if (type.kind == Type::Kind::Tuple && !type.elements.empty())
        return sizesOf(type.elements.front());
    if (!type.shape || std::ranges::any_of(*type.shape, &Extent::isUnknown))
        return std::nullopt;
    Sizes sizes;
    std::ranges::transform(*type.shape, std::back_inserter(sizes), sizeOf);
    return sizes;
}

double productOf(const Sizes& sizes)
{
    return std::reduce(sizes.begin(), sizes.end(), 1.0, std::multiplies());
}

/// An unknown size counts as one byte, so that sparing it is still a saving.
double bytesIn(const Type& type)
{
    if (type.kind == Type::Kind::Tuple)
        return std::transform_reduce(type.elements.begin(), type.elements.end(), 0.0, std::plus(), bytesIn);
    if (type.isKnown() && !type.isTensor())
        return 0;
    const std::optional<Sizes> sizes = sizesOf(type);
    return sizes ? productOf(*sizes) * std::max<int>(infoOf(type.dtype).bits, 8) / 8 : 1;
}

Rows rowsOf(const Sizes& sizes, const std::vector<bool>& reduced)
{
    Rows rows{{1}};
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        if (sizes[axis] == 1)
            continue;
        if (reduced[axis] != (rows.runs.size() % 2 == 0))
            rows.runs.push_back(1);
        rows.runs.back() *= sizes[axis];
    }
    return rows.runs.size() > 1 ? rows : Rows();
}

Rows spreadOf(const Sizes& from, const Sizes& to)
{
    std::vector<bool> repeated(to.size(), true);
    for (std::size_t back = 1; back <= std::min(from.size(), to.size()); ++back)
        repeated[to.size() - back] = from[from.size() - back] == 1;
    return rowsOf(to, repeated);
}

std::optional<Rows> rowsReducedBy(const ops::Call& call, const analysis::Types& types)
{
    const std::optional<Sizes> sizes = sizesOf(types.of(call.operand("input")));
    if (!sizes)
        return std::nullopt;
    const auto rank = std::ssize(*sizes);
    std::vector<bool> reduced(sizes->size(), true);
    if (const auto trailing = call.integers("normalized_shape")) {
        std::fill_n(reduced.begin(), std::max<std::ptrdiff_t>(rank - std::ssize(*trailing), 0), false);
    } else if (call.given("dim")) {
        const auto axes = call.integers("dim");
        if (!axes)
            return std::nullopt;
        reduced.assign(sizes->size(), axes->empty());
        for (const std::int64_t axis : *axes) {
            if (axis >= -rank && axis < rank)
                reduced[(axis + rank) % rank] = true;
        }
    } else if (call.family() == ops::Family::Normalization && rank > 0) {
        std::fill_n(reduced.begin(), rank - 1, false);
    }
    return rowsOf(*sizes, reduced);
}

bool movesAxes(const ops::Call& call, const Sizes& sizes)
{
    if (std::ranges::count_if(sizes, [](double size) { return size != 1; }) < 2)
        return false;
    const auto order = call.is("permute") ? call.integers("dims") : std::nullopt;
    if (!order || order->size() != sizes.size())
        return true;
    std::vector<std::int64_t> longAxes;
    for (const std::int64_t axis : *order) {
        const std::int64_t place = (axis % std::ssize(sizes) + std::ssize(sizes)) % std::ssize(sizes);
        if (sizes[place] != 1)
            longAxes.push_back(place);
    }
    return !std::ranges::is_sorted(longAxes);
}

void passThrough(const Graph& graph, const analysis::Types& types, NodeId view, Read& read)
{
    const Node& node = graph.node(view);
    const ops::Meaning& meaning = types.meaningOf(view);
    const std::optional<Sizes> from = sizesOf(types.of(node.operands.front())), to = sizesOf(types.of(node.result()));
    const bool isKnown = from && to, keepsCount = isKnown && productOf(*from) == productOf(*to);
    if (isKnown && meaning.is("expand")) {
        if (!keepsCount && !read.spread.empty())
            read.order = Read::Order::Other;
        read.spread = keepsCount ? read.spread : spreadOf(*from, *to);
    } else if (!keepsCount || meaning.is("getitem") || isOneOf(meaning.name(), "as_strided unfold diagonal")) {
        read.order = Read::Order::Other;
        read.part = node.result();
        read.bytes = std::min(read.bytes, bytesIn(types.of(node.result())));
    } else if (isOneOf(meaning.name(), "permute transpose movedim") && movesAxes(ops::bind(graph, view), *from)) {
        read.order = std::max(read.order, Read::Order::Permuted);
    }
}

Read readOf(const Graph& graph, const analysis::Types& types, ValueId operand, NodeId reader)
{
    std::vector<NodeId> views;
    ValueId base = operand;
    for (NodeId view = graph.producer(base); view && graph.blockOf(view) == graph.blockOf(reader)
         && graph.precedes(view, views.empty() ? reader : views.back()) && roleOf(graph, types, view) == Role::View;
         view = graph.producer(base)) {
        views.push_back(view);
        base = graph.node(view).operands.front();
    }
    Read read{.base = base, .operand = operand, .part = base, .bytes = bytesIn(types.of(base))};
    for (auto view = views.rbegin(); view != views.rend(); ++view)
        passThrough(graph, types, *view, read);
    return read;
}

Role roleByName(const ops::Meaning& meaning)
{
    const std::string_view name = meaning.name();
    switch (meaning.family) {
    case ops::Family::Reduction:
        return isOneOf(name,
                       "sum mean amax amin max min argmax argmin all any prod var var_mean std std_mean logsumexp "
                       "vector_norm sum_square log_sum count_nonzero prepare_softmax nansum nanmean")
            ? Role::Reduction
            : Role::Outside;
    case ops::Family::Normalization:
        return isOneOf(name, "softmax log_softmax softmin layer_norm rms_norm normalize") ? Role::RowWise
            : name == "batch_norm"                                                        ? Role::Gather
                                                                                          : Role::Outside;
    case ops::Family::Indexing:
        return isOneOf(name, "index_put index_add index_copy scatter scatter_add scatter_reduce embedding_backward")
            ? Role::Scatter
            : isOneOf(name, "nonzero masked_select masked_scatter compress embedding_bag assign dynamic_tlu")
            ? Role::Outside
            : Role::Gather;
    case ops::Family::Layout:
        return isOneOf(name, "clone copy reshape contiguous tril triu") ? Role::Pointwise : Role::Gather;
    case ops::Family::Pooling:
    case ops::Family::Creation:
        return Role::Gather;
    default:
        return Role::Outside;
    }
}

} // namespace

double Rows::count() const
{
    double product = 1;
    for (std::size_t run = 0; run < runs.size(); run += 2)
        product *= runs[run];
    return product;
}

double Rows::length() const
{
    return productOf(runs) / count();
}

Role roleOf(const Graph& graph, const analysis::Types& types, NodeId id)
{
    const Node& node = graph.node(id);
    const ops::Meaning& meaning = types.meaningOf(id);
    if (meaning.definition == nullptr || node.results.empty() || !node.bodies.empty() || node.stage > 0
        || meaning.has(ops::Opaque | ops::Random | ops::Effect | ops::InPlace | ops::ControlFlow))
        return Role::Outside;
    if (meaning.is("getitem")) {
        const NodeId tuple = node.operands.size() == 1 ? graph.producer(node.operands.front()) : NodeId();
        if (!tuple || types.meaningOf(tuple).is("getitem") || graph.blockOf(tuple) != graph.blockOf(id))
            return Role::Outside;
        const Role whole = roleOf(graph, types, tuple);
        return whole == Role::View || whole == Role::Outside ? whole : Role::Item;
    }
    const Type& type = types.of(node.result());
    if (meaning.has(ops::Bookkeeping) || (type.isKnown() && !type.isTensor() && type.kind != Type::Kind::Tuple))
        return Role::Outside;
    if (meaning.has(ops::MayAlias) && (meaning.has(ops::View) || analysis::costOf(graph, types, id).kernels == 0))
        return node.operands.empty() || node.results.size() > 1 ? Role::Outside : Role::View;
    return meaning.has(ops::Elementwise) ? Role::Pointwise : roleByName(meaning);
}

Work workOf(const Graph& graph, const analysis::Types& types, NodeId id)
{
    const Node& node = graph.node(id);
    Work work{id, roleOf(graph, types, id)};
    const std::optional<Sizes> sizes = sizesOf(types.of(node.result()));
    work.count = sizes ? std::optional(productOf(*sizes)) : std::nullopt;
    for (const ValueId result : node.results)
        work.bytes += bytesIn(types.of(result));
    if (work.role == Role::Reduction || work.role == Role::RowWise) {
        const std::optional<Rows> rows = rowsReducedBy(ops::bind(graph, id), types);
        work.rows = rows.value_or(Rows());
        work.role = !rows ? Role::Outside : rows->empty() ? Role::Gather : work.role;
    }
    const ops::Family family = types.meaningOf(id).family;
    for (const ValueId operand : node.bodies.empty() ? node.operands : readsOf(graph, id)) {
        Read read = readOf(graph, types, operand, id);
        const std::optional<Sizes> own = sizesOf(types.of(operand));
        if (work.role == Role::Pointwise && own && sizes && productOf(*own) != *work.count) {
            read.order = read.spread.empty() ? read.order : Read::Order::Other;
            read.spread = spreadOf(*own, *sizes);
        }
        if (family == ops::Family::Indexing && work.role == Role::Gather && read.bytes > work.bytes) {
            read.bytes = work.bytes;
            read.part = node.result();
        }
        read.bytes = family == ops::Family::Creation ? 0 : read.bytes;
        work.reads.push_back(std::move(read));
    }
    return work;
}

} // namespace fuselens::passes
