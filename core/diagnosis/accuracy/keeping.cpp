// What the later graph would lose if some layers had been left as they were.
#include "core/diagnosis/accuracy/trial.h"
#include "core/ir/traversal.h"
#include "core/ops/array/layout.h"

#include <algorithm>

namespace fuselens::accuracy {

using ops::Array;

namespace {

/// The earlier graph's nodes that compute a pair's value, and the ends of layers that they start from.
struct Recipe {
    std::vector<NodeId> nodes;
    std::set<ValueId> operands;
};

Recipe recipeFor(const Graph& graph, ValueId value, const std::set<ValueId>& ends)
{
    Recipe recipe;
    std::set<NodeId> nodes;
    for (std::vector<ValueId> waiting{value}; !waiting.empty();) {
        const ValueId next = waiting.back();
        waiting.pop_back();
        if (ends.contains(next))
            recipe.operands.insert(next);
        else if (const NodeId producer = graph.producer(next); producer && nodes.insert(producer).second)
            std::ranges::copy(readsOf(graph, producer), std::back_inserter(waiting));
    }
    recipe.nodes.assign(nodes.begin(), nodes.end());
    std::ranges::sort(recipe.nodes, {}, [&](NodeId node) { return graph.rank(node); });
    return recipe;
}

/// The later graph, with some pairs computed by the earlier one.
class Mixture {
public:
    Mixture(const Subject& subject, const Pairing& pairing, const std::set<NodeId>& kept)
        : subject_(subject), pairing_(pairing)
    {
        std::set<ValueId> ends;
        for (const Pair& pair : pairing.pairs) {
            if (!pair.endsLayer || pair.actual.count == 0)
                continue;
            if (kept.contains(pair.layer)) {
                const Recipe& recipe = recipes_[pair.after] = recipeFor(subject.before, pair.before, ends);
                for (const ValueId operand : recipe.operands)
                    ++readers_[operand];
            }
            ends.insert(pair.before);
        }
    }

    void run(Trial& trial, std::vector<Loss>& losses)
    {
        const ops::Arrays expected = trial.runBefore([&](eval::Execution& execution, NodeId node) {
            execution.execute(node);
            for (const ValueId value : subject_.before.node(node).results) {
                if (readers_.contains(value))
                    types_.insert_or_assign(value, execution.get(value).array().withoutCells());
            }
        });
        const ops::Arrays actual = trial.runAfter([&](eval::Execution& execution, NodeId node) {
            execution.execute(node);
            for (const ValueId value : subject_.after.node(node).results) {
                if (pairing_.byAfter.contains(value))
                    settle(trial, execution, pairing_.pairs[pairing_.byAfter.at(value)]);
            }
        });
        trial.within([&] { accumulate(losses, expected, actual); });
    }

private:
    void settle(Trial& trial, eval::Execution& execution, const Pair& pair)
    {
        if (!pair.endsLayer || pair.actual.count == 0)
            return;
        const ops::Datum own = execution.get(pair.after);
        std::optional<Array> reals = realsOf(own, pair.grid);
        if (const auto recipe = recipes_.find(pair.after); reals && recipe != recipes_.end()) {
            std::map<ValueId, Array> given;
            for (const ValueId operand : recipe->second.operands) {
                given.emplace(operand, latest_.at(operand));
                if (--readers_[operand] == 0)
                    latest_.erase(operand);
            }
            reals = trial.computeBefore(recipe->second.nodes, given, pair.before);
            execution.set(pair.after, storedLike(own.tensor(), withMasksOf(*reals, own.tensor()), pair.grid));
        }
        // From one kept layer to the next, nothing is rounded.
        if (const auto readers = readers_.find(pair.before); reals && readers != readers_.end() && readers->second > 0)
            latest_.insert_or_assign(pair.before, ops::copyOf(storedLike(types_.at(pair.before), *reals, {})));
    }

    const Subject& subject_;
    const Pairing& pairing_;
    std::map<ValueId, Recipe> recipes_; ///< By the later graph's value.
    // By the earlier graph's.
    std::map<ValueId, std::size_t> readers_;
    std::map<ValueId, Array> types_, latest_;
};

} // namespace

std::vector<std::size_t> withReaders(const Report& report, std::vector<std::size_t> layers)
{
    for (std::size_t at = 0; at < layers.size(); ++at) {
        for (const std::size_t reader : report.layers.at(layers[at]).readers) {
            if (std::ranges::count(layers, reader) == 0)
                layers.push_back(reader);
        }
    }
    std::ranges::sort(layers);
    return layers;
}

std::vector<Loss> lossKeeping(const Subject& subject, const Report& report, const std::vector<std::size_t>& layers,
                              const Progress& progress)
{
    const Model before(subject.before);
    const Model after(subject.after);
    std::set<NodeId> kept;
    for (const std::size_t layer : layers)
        kept.insert(report.layers.at(layer).node);
    std::vector<Loss> losses;
    Pace pace(progress, 2 * subject.inputs.size());
    for (const eval::Inputs& inputs : subject.inputs) {
        Trial trial(before, after, inputs, pace);
        Mixture(subject, *report.pairing, kept).run(trial, losses);
    }
    return losses;
}

} // namespace fuselens::accuracy
