// Layers are ranked by what each costs the outputs, since a large error may fade and a small one grow. Every cost is
// first estimated from how each tensor's total error divides into its own and what reached it. The largest are then
// measured, by adding only that layer's error to a run of the earlier graph.
#include "core/diagnosis/accuracy.h"

#include "core/base/wording.h"
#include "core/diagnosis/accuracy/causes.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/array/cellwise.h"
#include "core/ops/array/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

namespace fuselens::accuracy {

namespace {

constexpr std::size_t runsToObserve = 3;
constexpr std::size_t usuallyMeasured = 7;

class Study {
public:
    Study(const Subject& subject, trace::Effort effort, const Progress& progress)
        : subject_(subject), before_(subject.before), after_(subject.after),
          mostMeasured_(effort == trace::Effort::Thorough ? subject.before.nodeCount()
                                                          : (effort == trace::Effort::Quick ? 0 : usuallyMeasured)),
          pace_(progress, (runsToObserve + std::min(mostMeasured_, usuallyMeasured)) * subject.inputs.size())
    {
    }

    Report run(const trace::Tolerance& tolerance) &&
    {
        for (const eval::Inputs& inputs : subject_.inputs)
            observe(inputs, tolerance);
        judgeOutputs(tolerance);
        gatherLayers();
        estimateCosts();
        rank();
        measureCosts();
        rank();
        describeLayers();
        listTensors();
        warnOfRandomInputs();
        report_.pairing = std::make_shared<const Pairing>(std::move(seen_.pairing));
        return std::move(report_);
    }

private:
    struct Set {
        Set(Study& study, const eval::Inputs& inputs, std::size_t room)
            : trial(study.before_, study.after_, inputs, study.pace_), errors(room)
        {
        }

        Trial trial;
        TensorStore errors;
        ops::Arrays outputs;
    };

    const std::vector<Pair>& pairs() const { return seen_.pairing.pairs; }

    void observe(const eval::Inputs& inputs, const trace::Tolerance& tolerance)
    {
        const std::size_t room = inputs.memoryLimit / 16;
        Set& set = sets_.emplace_back(*this, inputs, room / subject_.inputs.size());
        Observer observer(before_, after_, set.trial, seen_, set.errors, room, sets_.size() == 1);
        set.outputs = observer.runReference();
        observer.runLayerByLayer();
        const ops::Arrays actual = observer.runWhole();
        set.trial.within([&] {
            accumulate(report_.outputs, set.outputs, actual);
            for (std::size_t i = 0; (tolerance.relative || tolerance.absolute) && i < actual.size(); ++i) {
                if (!isWithin(set.outputs[i], actual[i], tolerance.relative.value_or(0),
                              tolerance.absolute.value_or(0)))
                    report_.exceedsTolerance = true;
            }
        });
        report_.evaluations = runsToObserve;
    }

    void judgeOutputs(const trace::Tolerance& tolerance)
    {
        for (std::size_t i = 0; i < report_.outputs.size(); ++i) {
            const Loss& output = report_.outputs[i];
            if (output.skipped > 0 && output.count + output.overflows == 0)
                throw Unevaluable(fmt::format("output {} of the first graph has no finite element to compare with", i));
            if (output.skipped > 0)
                report_.warnings.push_back(fmt::format("Output {} of the first graph is not finite in {}, which are "
                                                       "left out.",
                                                       i, counted(output.skipped, "element")));
            report_.overflows = report_.overflows || output.overflows > 0;
            if (tolerance.leastSqnr && output.sqnr() < *tolerance.leastSqnr)
                report_.exceedsTolerance = true;
        }
    }

    void gatherLayers()
    {
        std::vector<bool> taken(subject_.after.nodeCapacity());
        std::map<NodeId, std::size_t> places;
        for (std::size_t index = 0; index < pairs().size(); ++index) {
            const Pair& pair = pairs()[index];
            report_.overflows = report_.overflows || pair.own.overflows > 0;
            pairsOfLayer_[pair.layer].push_back(index);
            if (!pair.endsLayer || pair.actual.count == 0)
                continue;
            if (places.emplace(pair.layer, report_.layers.size()).second)
                report_.layers.push_back({.node = pair.layer,
                                          .name = qualifiedName(subject_.before, pair.layer),
                                          .before = seen_.pairing.members[pair.layer],
                                          .depth = report_.layers.size()});
            Layer& layer = report_.layers[places[pair.layer]];
            layer.own = pair.own.ratio() >= layer.own.ratio() ? pair.own : layer.own;
            layer.total = pair.total;
            for (std::vector<ValueId> waiting{pair.after}; !waiting.empty();) {
                const NodeId producer = subject_.after.producer(waiting.back());
                waiting.pop_back();
                if (!producer || taken[producer.index] || eval::isSource(subject_.after, producer))
                    continue;
                taken[producer.index] = true;
                layer.after.push_back(producer);
                std::ranges::copy(readsOf(subject_.after, producer), std::back_inserter(waiting));
            }
        }
    }

    /// Each pair's total noise over signal. Past an overflow, error is taken to pass through layers as it is.
    std::vector<double> totalRatios() const
    {
        std::vector<double> totals;
        for (const Pair& pair : pairs()) {
            double total = pair.total.ratio();
            if (std::isinf(total)) {
                total = pair.own.overflows > 0 ? 0 : pair.own.ratio();
                for (const std::size_t source : pair.sources)
                    total += totals[source] / static_cast<double>(pair.sources.size());
            }
            totals.push_back(total);
        }
        return totals;
    }

    /// How the error that reaches a pair divides among its sources: a sum passes on errors, and a product their ratios.
    std::vector<double> weightsOfSources(const Pair& pair, const std::vector<double>& totals) const
    {
        NodeId maker = subject_.after.producer(pair.after);
        while (after_.partOf(maker) == Part::Passes)
            maker = subject_.after.producer(after_.activationsOf(maker).front());
        const bool isProduct = after_.partOf(maker) == Part::Multiplies || ops::bind(subject_.after, maker).is("mul");
        std::vector<double> weights;
        double sum = 0;
        for (const std::size_t source : pair.sources) {
            const Loss& own = pairs()[source].own;
            const double power = isProduct || own.count == 0 ? 1 : own.signal / static_cast<double>(own.count);
            sum += weights.emplace_back(totals[source] * power);
        }
        for (double& weight : weights)
            weight = sum > 0 ? weight / sum : 0;
        return weights;
    }

    void estimateCosts()
    {
        const std::vector<double> totals = totalRatios();
        std::vector<double> reaching(pairs().size()); // The outputs' noise that comes through each pair.
        for (const ValueId value : after_.returned()) {
            if (const auto found = seen_.pairing.byAfter.find(value); found != seen_.pairing.byAfter.end())
                reaching[found->second] += totals[found->second] / static_cast<double>(report_.outputs.size());
        }
        std::map<NodeId, double> costs;
        for (std::size_t index = pairs().size(); index-- > 0;) {
            const Pair& pair = pairs()[index];
            if (!pair.endsLayer)
                continue;
            const std::vector<double> weights = weightsOfSources(pair, totals);
            // Chance can make a layer's own error exceed its total, which must not hide all that comes before it.
            const double most = std::ranges::any_of(weights, [](double weight) { return weight > 0; }) ? 0.95 : 1;
            const double own =
                totals[index] > 0 && pair.own.overflows == 0 ? std::min(pair.own.ratio() / totals[index], most) : 0;
            costs[pair.layer] += pair.own.overflows > 0 ? HUGE_VAL : reaching[index] * own;
            for (std::size_t i = 0; i < weights.size(); ++i)
                reaching[pair.sources[i]] += reaching[index] * (1 - own) * weights[i];
        }
        for (Layer& layer : report_.layers) {
            layer.cost = costs[layer.node];
            layer.isMeasured = layer.own.ratio() == 0;
        }
    }

    void rank()
    {
        std::ranges::sort(report_.layers, {},
                          [](const Layer& layer) { return std::tuple(-layer.cost, -layer.own.ratio(), layer.depth); });
    }

    double measure(const Layer& layer)
    {
        std::vector<Loss> losses;
        for (Set& set : sets_) {
            // Of several quantisers on one tensor, the worst stands for all.
            std::map<ValueId, std::size_t> errors;
            for (const std::size_t index : pairsOfLayer_[layer.node]) {
                const ValueId value = pairs()[index].before;
                if (set.errors.holds(index)
                    && (!errors.contains(value) || pairs()[index].own.ratio() > pairs()[errors[value]].own.ratio()))
                    errors[value] = index;
            }
            const ops::Arrays actual = set.trial.runBefore([&](eval::Execution& execution, NodeId node) {
                execution.execute(node);
                for (const ValueId value : subject_.before.node(node).results) {
                    if (const auto error = errors.find(value); error != errors.end()) {
                        const ops::Array exact = execution.get(value).array();
                        execution.set(value, ops::cast(exact + set.errors.get(error->second), exact.dtype()));
                    }
                }
            });
            set.trial.within([&] { accumulate(losses, set.outputs, actual); });
        }
        return noiseOf(losses);
    }

    void measureCosts()
    {
        const auto lossy = static_cast<std::size_t>(std::ranges::count(report_.layers, false, &Layer::isMeasured));
        const std::size_t runs = runsToObserve + std::min(lossy, mostMeasured_);
        pace_.expect(runs * sets_.size());
        for (Layer& layer : report_.layers) {
            if (layer.isMeasured || report_.evaluations == runs)
                continue;
            ++report_.evaluations;
            try {
                layer.cost = measure(layer);
                layer.isMeasured = true;
            } catch (const std::runtime_error& failure) {
                // Its error may reach an index or a size.
                report_.warnings.push_back(
                    fmt::format("The cost of {} is an estimate: {}.", layer.name, failure.what()));
            }
        }
    }

    void describeLayers()
    {
        const auto infinite = std::ranges::count(report_.layers, HUGE_VAL, &Layer::cost);
        double sum = 0;
        std::map<NodeId, std::size_t> places;
        for (const Layer& layer : report_.layers) {
            sum += layer.cost;
            places.emplace(layer.node, places.size());
        }
        for (Layer& layer : report_.layers) {
            if (infinite > 0)
                layer.share = std::isinf(layer.cost) ? 1 / static_cast<double>(infinite) : 0;
            else
                layer.share = sum > 0 ? layer.cost / sum : 0;
            std::vector<const Pair*> own;
            for (const std::size_t index : pairsOfLayer_[layer.node])
                own.push_back(&pairs()[index]);
            explain(layer, own, subject_, seen_);
        }
        for (const Pair& pair : pairs()) {
            for (const std::size_t index : pair.endsLayer ? pair.sources : std::vector<std::size_t>()) {
                const Pair& source = pairs()[index];
                if (source.own.overflows > 0 && source.layer != pair.layer && places.contains(source.layer))
                    report_.layers[places[source.layer]].readers.push_back(places.at(pair.layer));
            }
        }
    }

    /// A tensor that is cast or quantised pairs several times, and the last has been through it all.
    void listTensors()
    {
        std::map<ValueId, std::size_t> places;
        for (const Pair& pair : pairs()) {
            if (pair.actual.count == 0)
                continue;
            const PairedTensor tensor{pair.before, pair.after, pair.own, pair.total};
            if (const auto [place, isNew] = places.emplace(pair.before, report_.tensors.size()); isNew)
                report_.tensors.push_back(tensor);
            else
                report_.tensors[place->second] = tensor;
        }
    }

    void warnOfRandomInputs()
    {
        std::vector<std::string> names;
        for (const NodeId input : before_.inputs()) {
            const auto lacksIt = [&](const eval::Inputs& inputs) {
                return eval::findInput(inputs, subject_.before, input) == nullptr;
            };
            if (subject_.before.node(input).storedValue() == nullptr && std::ranges::any_of(subject_.inputs, lacksIt))
                names.push_back(nameOf(subject_.before, input));
        }
        if (!names.empty())
            report_.warnings.push_back(fmt::format("Random values stand in for {}. They say little about a model that "
                                                   "was calibrated on real inputs.",
                                                   listed(names)));
    }

    const Subject& subject_;
    const Model before_, after_;
    std::size_t mostMeasured_;
    Pace pace_;
    std::deque<Set> sets_;
    Observations seen_;
    std::map<NodeId, std::vector<std::size_t>> pairsOfLayer_;
    Report report_;
};

} // namespace

void Subject::addInputs(const std::string& folder)
{
    eval::Inputs set = inputs.front();
    for (const auto& [name, tensor] : eval::loadInputs(folder, before).tensors)
        set.tensors.insert_or_assign(name, tensor);
    inputs.push_back(std::move(set));
}

double noiseOf(const std::vector<Loss>& outputs)
{
    double mean = 0;
    for (const Loss& output : outputs)
        mean += output.ratio() / static_cast<double>(outputs.size());
    return mean;
}

Report study(const Subject& subject, trace::Effort effort, const trace::Tolerance& tolerance, const Progress& progress)
{
    for (const Graph* graph : {&subject.before, &subject.after})
        eval::Execution::requireEvaluable(*graph, allNodes(*graph));
    return Study(subject, effort, progress).run(tolerance);
}

} // namespace fuselens::accuracy
