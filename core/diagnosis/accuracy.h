#pragma once

#include "core/base/progress.h"
#include "core/diagnosis/accuracy/loss.h"
#include "core/eval/inputs.h"
#include "core/trace/judging_options.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

/// Where a lossy version of a model, quantised or in narrower floats, loses its accuracy.
namespace fuselens::accuracy {

struct Pairing;

/// Two versions of a model, and the sets of inputs on which to compare them.
struct Subject {
    Graph before, after;
    std::vector<eval::Inputs> inputs; ///< At least one.

    /// Adds a set, which takes from the first whatever the folder lacks. Throws as eval::loadInputs does.
    void addInputs(const std::string& folder);
};

struct Range {
    double least = 0, greatest = 0;
};

/// A sample of a tensor's elements in both versions, its extremes included.
struct Distribution {
    enum class Of : std::uint8_t { Weight, Input, Result };

    Of of = Of::Result;
    std::string name{};
    std::vector<float> before{}, after{}; ///< `after` is empty where the later version's numbers cannot be told.
    std::optional<Range> range{};         ///< What its quantiser or its narrow float can hold.
};

struct Cause {
    enum class Kind : std::uint8_t { Overflow, Underflow, Clipping, Outlier, WideRange };

    Kind kind = Kind::Overflow;
    Distribution::Of in = Distribution::Of::Result;
    std::string message{};
};

/// "overflow", "underflow", "clipping", "outlier", "wide range"
std::string_view nameOf(Cause::Kind kind);

/// An operator that computes, with the bias, relu, views, casts and quantisers that follow it.
struct Layer {
    NodeId node{}; ///< In the earlier graph, as is the name.
    std::string name{};
    std::vector<NodeId> before{}, after{}; ///< Its nodes in each graph.
    std::size_t depth = 0;                 ///< Its place among the layers, in program order.

    Loss own{};   ///< Of its result, when it is given the earlier graph's operands.
    Loss total{}; ///< Of its result, with all the error that reaches it.

    /// The outputs' noise over their signal if only this layer were lossy. Infinite if they would not be finite.
    double cost = 0;
    bool isMeasured = false; ///< Otherwise the cost is estimated from how error grows along the model.
    double share = 0;        ///< Of all layers' costs.

    std::vector<Cause> causes{};
    std::vector<Distribution> distributions{};
    /// The layers that read a result of this one which overflows, and so have to stay in f32 with it.
    std::vector<std::size_t> readers{};
};

struct PairedTensor {
    ValueId before, after;
    Loss own{}, total{};
};

struct Report {
    std::vector<Loss> outputs{};
    std::vector<Layer> layers{};         ///< The costliest first.
    std::vector<PairedTensor> tensors{}; ///< In program order.
    std::vector<std::string> warnings{};
    bool overflows = false;
    bool exceedsTolerance = false;
    std::size_t evaluations = 0; ///< Runs of either graph, for each set of inputs.
    std::shared_ptr<const Pairing> pairing{};
};

/// The mean of the outputs' noise over signal.
double noiseOf(const std::vector<Loss>& outputs);

/// Runs the models three times, and once more for each layer whose cost it measures: none with quick effort, seven
/// with normal, and all with thorough. Throws Unevaluable, Cancelled, and Error if the outputs do not pair off.
Report study(const Subject& subject, trace::Effort effort = trace::Effort::Normal,
             const trace::Tolerance& tolerance = {}, const Progress& progress = {});

/// Indices into the report's layers, with the readers that they need, in order.
std::vector<std::size_t> withReaders(const Report& report, std::vector<std::size_t> layers);

/// The loss of each output when these layers compute as they did in the earlier graph. Costs two evaluations.
std::vector<Loss> lossKeeping(const Subject& subject, const Report& report, const std::vector<std::size_t>& layers,
                              const Progress& progress = {});

} // namespace fuselens::accuracy
