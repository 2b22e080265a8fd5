#include "core/passes/lookups/lookup_table.h"

#include "core/base/error.h"
#include "core/eval/interpreter.h"
#include "core/ir/traversal.h"
#include "core/ops/call.h"
#include "core/ops/cells.h"
#include "core/passes/sentences.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace fuselens::passes {

namespace {

constexpr double mostPoints = 4096;
constexpr double mostCells = 4e6; ///< Computed in all, for one table.

std::int64_t toInteger(double cell)
{
    return std::isfinite(cell) ? static_cast<std::int64_t>(std::clamp(cell, -9e18, 9e18)) : 0;
}

std::vector<double> cellsIn(const Attribute& content)
{
    return content.asTensor() != nullptr ? ops::cellsOf(*content.asTensor())
                                         : std::vector{content.asNumber().value_or(0)};
}

void widen(std::optional<IntegerRange>& range, double cell)
{
    const std::int64_t number = toInteger(cell);
    range = {std::min(range ? range->low : number, number), std::max(range ? range->high : number, number)};
}

Attribute tensorLike(const Type& type, const std::function<double()>& nextCell)
{
    if (type.cellCount().value_or(1) > mostCells)
        throw Unevaluable(fmt::format("a tensor of type {} is too large to tabulate", toString(type)));
    std::vector<double> cells(static_cast<std::size_t>(type.cellCount().value_or(1)));
    std::ranges::generate(cells, nextCell);
    const DType dtype = type.dtype == DType::Unknown ? DType::I64 : type.dtype;
    return Attribute::tensor(ops::tensorOf(dtype, type.staticShape().value_or(Tensor::Extents()), cells));
}

/// Runs what a value depends on over the ranges of the inputs, and keeps the extremes.
class Measurement {
public:
    Measurement(const Graph& graph, const analysis::Types& types, ValueId value, const Progress& progress)
        : graph_(graph), types_(types), value_(ops::outerValue(graph, value)), progress_(progress)
    {
        std::unordered_set<NodeId> seen;
        for (std::vector<ValueId> pending{value_}; !pending.empty();) {
            const ValueId next = ops::outerValue(graph, pending.back());
            pending.pop_back();
            const NodeId producer = graph.producer(next);
            if (!producer)
                throw Unevaluable(fmt::format("nothing defines {}", mention(graph, next)));
            if (!seen.insert(producer).second)
                continue;
            (graph.node(producer).kind == NodeKind::Input ? inputs_ : nodes_).push_back(producer);
            std::ranges::copy(readsOf(graph, producer), std::back_inserter(pending));
            cellsPerRun_ += 20 + types.of(next).cellCount().value_or(1);
        }
        std::ranges::sort(nodes_, [&](NodeId a, NodeId b) { return comesFirst(graph, a, b); });
    }

    IntegerRange run(bool& exact)
    {
        double combinations = 1;
        for (const NodeId input : inputs_) {
            const IntegerRange range = rangeOf(input);
            if (graph_.node(input).result() == value_)
                return range;
            const double cells = types_.of(graph_.node(input).result()).cellCount().value_or(1);
            combinations *= std::pow(static_cast<double>(range.high - range.low) + 1, cells);
        }
        const double runs = std::clamp(mostCells / cellsPerRun_, 2.0, mostPoints);
        exact = combinations <= runs;
        for (std::int64_t turn = 0; static_cast<double>(turn) < std::min(combinations, runs); ++turn)
            runOnce(turn, exact);
        if (!range_)
            throw Unevaluable("the lookup's operand has no elements");
        return *range_;
    }

private:
    IntegerRange rangeOf(NodeId input) const
    {
        const Type& type = graph_.value(graph_.node(input).result()).type;
        if (type.bits == 0 || type.bits > 62)
            throw Unevaluable(fmt::format("the input {} declares no usable bit width", mention(graph_, input)));
        const std::int64_t count = std::int64_t{1} << type.bits;
        return type.unsignedBits ? IntegerRange{0, count - 1} : IntegerRange{-count / 2, count / 2 - 1};
    }

    /// A sample begins with all the lowest and all the highest, and then favours the ends.
    std::int64_t pick(IntegerRange range, std::int64_t turn)
    {
        const std::uint64_t kind = turn < 2 ? static_cast<std::uint64_t>(turn) : random_() % 4;
        const auto any = static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(range.high - range.low + 1));
        return kind == 0 ? range.low : kind == 1 ? range.high : range.low + any;
    }

    void runOnce(std::int64_t turn, bool exhaustive)
    {
        std::unordered_map<ValueId, Attribute> contents;
        std::int64_t digits = turn;
        for (const NodeId input : inputs_) {
            const ValueId value = graph_.node(input).result();
            const IntegerRange range = rangeOf(input);
            const std::int64_t count = range.high - range.low + 1;
            contents[value] = tensorLike(types_.of(value), [&] {
                return static_cast<double>(exhaustive ? range.low + std::exchange(digits, digits / count) % count
                                                      : pick(range, turn));
            });
        }
        const auto contentOf = [&](ValueId value) {
            const auto found = contents.find(ops::outerValue(graph_, value));
            if (found == contents.end())
                throw Unevaluable(fmt::format("the value of {} is not known", mention(graph_, value)));
            return found->second;
        };
        for (const NodeId id : nodes_) {
            progress_.check();
            const Node& node = graph_.node(id);
            std::vector<Attribute> results;
            if (node.kind == NodeKind::Call)
                results = eval::evaluateNode(graph_, id, contentOf, progress_);
            else if (node.storedValue() != nullptr)
                results = {*node.storedValue()};
            for (std::size_t i = 0; i < std::min(results.size(), node.results.size()); ++i)
                contents[node.results[i]] = results[i];
        }
        for (const double cell : cellsIn(contentOf(value_)))
            widen(range_, cell);
    }

    const Graph& graph_;
    const analysis::Types& types_;
    const ValueId value_;
    const Progress& progress_;
    std::vector<NodeId> inputs_, nodes_;
    double cellsPerRun_ = 0;
    std::mt19937_64 random_;
    std::optional<IntegerRange> range_;
};

} // namespace

int IntegerRange::bits() const
{
    const auto width = [](std::int64_t number) {
        return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(number < 0 ? ~number : number)));
    };
    return isSigned() ? std::max(width(low), width(high)) + 1 : std::max(width(high), 1);
}

LookupTable tabulate(const Graph& graph, const analysis::Types& types, NodeId lookup, const Progress& progress)
{
    const Node& node = graph.node(lookup);
    if (node.operands.size() != 1 || node.results.size() != 1)
        throw Unevaluable(fmt::format("{} does not map one value to one value", mention(graph, lookup)));
    const Type& type = types.of(node.operands.front());
    LookupTable table;
    table.input = Measurement(graph, types, node.operands.front(), progress).run(table.exact);

    const double span = static_cast<double>(table.input.high) - static_cast<double>(table.input.low);
    const double count =
        std::min(span + 1, std::clamp(std::floor(mostCells / type.cellCount().value_or(1)), 2.0, mostPoints));
    std::optional<IntegerRange> output;
    std::vector<std::vector<std::int64_t>> perCell;
    for (int i = 0; i < count; ++i) {
        progress.report(static_cast<std::size_t>(i), static_cast<std::size_t>(count));
        const double point = static_cast<double>(table.input.low) + std::round(i * span / std::max(count - 1, 1.0));
        Attribute operand = tensorLike(type, [&] { return point; });
        const std::vector<double> cells =
            cellsIn(eval::evaluateNode(graph, lookup, [&](ValueId) { return operand; }, progress).at(0));
        table.points.push_back(toInteger(point));
        perCell.resize(cells.size());
        for (std::size_t cell = 0; cell < cells.size(); ++cell) {
            perCell[cell].push_back(toInteger(cells[cell]));
            widen(output, cells[cell]);
        }
    }
    table.output = output.value_or(IntegerRange());
    std::set<std::vector<std::int64_t>> seen;
    std::ranges::copy_if(perCell, std::back_inserter(table.tables),
                         [&](auto& entries) { return seen.insert(entries).second; });
    return table;
}

} // namespace fuselens::passes
