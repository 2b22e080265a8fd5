#include "core/trace/sketch.h"

#include "core/diff/phrases.h"
#include "core/ops/call.h"

#include <algorithm>
#include <bitset>
#include <numeric>
#include <unordered_map>

namespace fuselens::trace {

namespace {

constexpr std::size_t mostBoxes = 8, mostRows = 6, mostAcross = 3, mostWeighed = 2000;

/// Lower for what says more about a rewrite.
int obscurityOf(const Graph& graph, NodeId id, const std::unordered_map<NodeId, int>& earlier)
{
    using enum ops::Family;
    constexpr int sizeArithmetic = 5;
    const ops::Call call = ops::bind(graph, id);
    bool readsSizes = false, readsTensors = false;
    for (const ValueId operand : call.node().operands) {
        const auto found = earlier.find(graph.producer(operand));
        if (found != earlier.end() && found->second == sizeArithmetic)
            readsSizes = true;
        else if (found != earlier.end() || !ops::literalOf(graph, operand))
            readsTensors = true;
    }
    if (call.family() == Structure || (readsSizes && !readsTensors))
        return sizeArithmetic;
    if (call.family() == Layout || call.family() == Creation || call.is("cast"))
        return 4;
    if (call.family() == Elementwise)
        return 3;
    return call.family() == Indexing ? 2 : 1;
}

Sketch sketchWith(const Graph& graph, const std::vector<NodeId>& nodes, const std::vector<bool>& drawn)
{
    using Boxes = std::bitset<mostBoxes>;
    Sketch sketch;
    std::unordered_map<NodeId, Boxes> nearest;
    for (std::size_t i = 0; i < drawn.size(); ++i) {
        Boxes read;
        for (const ValueId operand : graph.node(nodes[i]).operands) {
            if (const auto found = nearest.find(graph.producer(operand)); found != nearest.end())
                read |= found->second;
        }
        const ops::Family family = ops::bind(graph, nodes[i]).family();
        if (!drawn[i]) {
            // Only a size is taken from the operand, which is no line worth drawing.
            nearest[nodes[i]] = family == ops::Family::Structure && ops::bind(graph, nodes[i]).has(ops::Bookkeeping)
                    && !ops::bind(graph, nodes[i]).has(ops::Container)
                ? Boxes()
                : read;
            continue;
        }
        Sketch::Box box{operatorWord(graph, nodes[i]), family};
        for (std::size_t other = 0; other < sketch.boxes.size(); ++other) {
            if (read[other]) {
                box.operands.push_back(other);
                box.row = std::max(box.row, sketch.boxes[other].row + 1);
            }
        }
        nearest[nodes[i]].set(sketch.boxes.size());
        sketch.boxes.push_back(std::move(box));
    }
    sketch.omitted = nodes.size() - sketch.boxes.size();
    return sketch;
}

bool fits(const Sketch& sketch)
{
    return std::ranges::all_of(sketch.boxes, [&](const Sketch::Box& box) {
        return box.row < mostRows
            && static_cast<std::size_t>(std::ranges::count(sketch.boxes, box.row, &Sketch::Box::row)) <= mostAcross;
    });
}

} // namespace

Sketch sketchOf(const Graph& graph, const std::vector<NodeId>& nodes)
{
    std::vector<std::size_t> order(std::min(nodes.size(), mostWeighed));
    std::iota(order.begin(), order.end(), 0);
    std::unordered_map<NodeId, int> obscurity;
    for (const std::size_t i : order)
        obscurity.emplace(nodes[i], obscurityOf(graph, nodes[i], obscurity));
    const auto rankOf = [&](std::size_t i) { return obscurity[nodes[i]]; };
    std::ranges::stable_sort(order, {}, rankOf);

    for (std::size_t count = std::min(order.size(), mostBoxes);; --count) {
        // Some of a kind without the rest would mislead, so the picture stops between two kinds if it can.
        constexpr std::size_t fewest = 3;
        if (count < order.size() && count > fewest && rankOf(order[count]) == rankOf(order[count - 1])
            && rankOf(order[count]) != rankOf(order[fewest - 1]))
            continue;
        std::vector<bool> drawn(order.size());
        for (std::size_t i = 0; i < count; ++i)
            drawn[order[i]] = true;
        if (Sketch sketch = sketchWith(graph, nodes, drawn); fits(sketch))
            return sketch;
    }
}

} // namespace fuselens::trace
