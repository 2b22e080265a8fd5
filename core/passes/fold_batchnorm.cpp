/// Folds an inference batch norm into the convolution or linear layer before it. With s = gamma / sqrt(variance + eps):
///
///     c = conv2d(x, w, b); y = batch_norm(c, ...)    =>    y = conv2d(x, w * s, (b - mean) * s + beta)

#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/eval/interpreter.h"
#include "core/ir/dialect.h"
#include "core/ir/traversal.h"
#include "core/ops/cells.h"
#include "core/ops/insertion.h"
#include "core/passes/rewriting.h"
#include "core/passes/sentences.h"
#include "core/passes/table.h"
#include "core/passes/why_not.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace fuselens::passes {

namespace {

constexpr std::string_view singleUse = "single-use";
constexpr std::string_view trainingMode = "training-mode";
constexpr std::string_view noWeights = "no-weights";
constexpr std::string_view otherAxis = "other-axis";
constexpr std::string_view notFinite = "not-finite";

/// A weight's cells, also where an exporter has put a transposition or an Identity in front of it.
std::optional<Tensor> weightBehind(Context& context, ValueId value, int hops = 2)
{
    if (const std::optional<Attribute> content = knownContent(context, value))
        return content->asTensor() != nullptr ? std::optional(*content->asTensor()) : std::nullopt;
    const NodeId producer = context.graph().producer(value);
    if (!producer || hops == 0 || context.effects().anyWrite(value))
        return std::nullopt;
    const ops::Call call = context.call(producer);
    const ValueId input = call.has(ops::View) && !call.has(ops::Opaque) ? call.operand("input") : ValueId();
    const std::optional<Tensor> source = input ? weightBehind(context, input, hops - 1) : std::nullopt;
    const auto isKnown = [&](ValueId operand) { return operand == input || knownContent(context, operand); };
    if (!source || !std::ranges::all_of(call.node().operands, isKnown))
        return std::nullopt;
    const auto contentOf = [&](ValueId operand) {
        return operand == input ? Attribute::tensor(*source) : *knownContent(context, operand);
    };
    const Attribute result = eval::evaluateNode(context.graph(), producer, contentOf, context.progress()).at(0);
    return result.asTensor() != nullptr ? std::optional(*result.asTensor()) : std::nullopt;
}

class Folding {
public:
    Folding(Context& context, const ops::Call& layer, const ops::Call& norm)
        : context_(context), graph_(context.graph()), layer_(layer), norm_(norm), link_(linkAt(graph_, norm.id())),
          weightName_(layer.is("addmm") ? "mat2" : "weight"), biasName_(layer.is("addmm") ? "input" : "bias")
    {
    }

    /// Returns the objection, if it does not fold.
    std::optional<Refusal> attempt()
    {
        std::optional<Refusal> overruled;
        for (const auto guard : {&Folding::checkUses, &Folding::checkMarkers, &Folding::checkMode,
                                 &Folding::readWeights, &Folding::checkAxis, &Folding::computeWeights}) {
            std::optional<Refusal> refusal = (this->*guard)();
            if (refusal && !context_.overrules(*refusal))
                return refusal;
            overruled = overruled ? overruled : refusal;
        }
        apply(overruled);
        return std::nullopt;
    }

private:
    Refusal refuse(std::string_view guard, NodeId blame, std::string message) const
    {
        return {guard, {layer_.id(), norm_.id()}, blame, std::move(message)};
    }

    std::optional<Refusal> checkUses()
    {
        if (link_.otherReader) {
            return refuse(singleUse, link_.otherReader,
                          fmt::format("{} has another result, which {} reads.", mention(graph_, norm_.id()),
                                      mention(graph_, link_.otherReader)));
        }
        if (readCount(context_, layer_.node().result()) == 1)
            return std::nullopt;
        OtherUse other = otherUseOf(graph_, layer_.node().result(), norm_.id());
        return refuse(singleUse, other.node, std::move(other.sentence));
    }

    std::optional<Refusal> checkMarkers() { return modeSwitched(context_, layer_.id(), norm_.id()); }

    std::optional<Refusal> checkMode()
    {
        // Before opset 14, ONNX says so only by giving the statistics as results.
        const bool givesStatistics = traitsOf(graph_).namesOutputs && norm_.node().results.size() > 1;
        if (norm_.node().form == Form::Module
            || (!givesStatistics && norm_.flag("training") == false && norm_.given("running_var")))
            return std::nullopt;
        return refuse(trainingMode, norm_.id(),
                      fmt::format("{} takes its statistics from each batch, so it is no fixed scaling.",
                                  mention(graph_, norm_.id())));
    }

    std::optional<Refusal> readWeights()
    {
        for (const ops::Call* call : {&layer_, &norm_}) {
            if (call->node().form == Form::Module) {
                return refuse(noWeights, call->id(),
                              fmt::format("The dump does not hold the weights of {}.", call->node().op.view()));
            }
        }
        const std::tuple<const ops::Call&, std::string_view, std::optional<Tensor>&, bool> needs[] = {
            {layer_, weightName_, weight_, true}, {layer_, biasName_, bias_, false},
            {norm_, "weight", gamma_, false},     {norm_, "bias", beta_, false},
            {norm_, "running_mean", mean_, true}, {norm_, "running_var", variance_, true}};
        for (const auto& [call, name, tensor, required] : needs) {
            const ValueId operand = call.given(name) ? call.operand(name) : ValueId();
            tensor = operand ? weightBehind(context_, operand) : std::nullopt;
            if ((!required && !call.given(name)) || (tensor && isFloat(tensor->dtype())))
                continue;
            if (!operand)
                return refuse(noWeights, call.id(), fmt::format("{} has no {}.", mention(graph_, call.id()), name));
            const bool canBeGiven = traitsOf(graph_).textOmitsWeights && ops::isParameter(graph_, operand);
            return refuse(noWeights, graph_.producer(operand),
                          fmt::format("The value of {} is not known.{}", mention(graph_, operand),
                                      canBeGiven ? " Give it with --inputs." : ""));
        }
        return std::nullopt;
    }

    /// Works out which cells of the weight make each channel of the result.
    std::optional<Refusal> checkAxis()
    {
        const Tensor::Extents& shape = weight_->shape();
        const bool isMatrix = layer_.family() == ops::Family::Matrix;
        const bool isGemm = layer_.argument("transB") != nullptr;
        const bool transposed = isMatrix
            ? layer_.is("addmm") || (isGemm && !layer_.flag("transB").value_or(false))
            : layer_.name().starts_with("conv_transpose") || layer_.flag("transposed").value_or(false);
        channels_ = mean_->cellCount();
        groups_ = transposed && !isMatrix ? layer_.integer("groups").value_or(0) : 1;
        axis_ = transposed ? 1 : 0;

        const std::optional<Shape>& result = context_.typeOf(layer_.node().result()).shape;
        const bool isBatched = result ? result->size() == shape.size() : !isMatrix || isGemm;
        const auto perChannel = [&](const std::optional<Tensor>& tensor) {
            return !tensor
                || (tensor->cellCount() == channels_ && !tensor->shape().empty()
                    && tensor->shape().back() == channels_);
        };
        if (isBatched && shape.size() >= 2 && groups_ > 0 && shape[0] % groups_ == 0
            && shape[axis_] * groups_ == channels_
            && std::ranges::all_of(std::array{bias_, gamma_, beta_, variance_}, perChannel) && norm_.number("eps")
            && (!bias_ || layer_.number("beta").value_or(1) != 0) && (bias_ || layer_.number("beta").value_or(1) == 1))
            return std::nullopt;
        return refuse(
            otherAxis, norm_.id(),
            fmt::format("{} scales dimension 1, which is not known to be the channels of {}'s weight and bias.",
                        mention(graph_, norm_.id()), mention(graph_, layer_.id())));
    }

    std::vector<double> cellsOr(const std::optional<Tensor>& tensor, double fill) const
    {
        return tensor ? ops::cellsOf(*tensor) : std::vector<double>(static_cast<std::size_t>(channels_), fill);
    }

    std::pair<Tensor, Tensor> foldedWeights() const
    {
        std::vector<double> scale = cellsOr(gamma_, 1);
        std::vector<double> bias = cellsOr(bias_, 0);
        const std::vector<double> shift = cellsOr(beta_, 0);
        const std::vector<double> mean = ops::cellsOf(*mean_);
        const std::vector<double> variance = ops::cellsOf(*variance_);
        const double eps = *norm_.number("eps");
        const double biasFactor = layer_.number("beta").value_or(1); // Gemm and addmm scale their bias.
        for (std::size_t c = 0; c < scale.size(); ++c) {
            scale[c] /= std::sqrt(variance[c] + eps);
            bias[c] = ((bias[c] * biasFactor - mean[c]) * scale[c] + shift[c]) / biasFactor;
        }

        const Tensor::Extents& shape = weight_->shape();
        std::vector<double> cells = ops::cellsOf(*weight_);
        for (std::int64_t i = 0; i < std::ssize(cells); ++i) {
            const std::int64_t perRow = std::ssize(cells) / shape[0];
            const std::int64_t row = i / perRow;
            const std::int64_t channel =
                axis_ == 0 ? row : row / (shape[0] / groups_) * shape[1] + i % perRow / (perRow / shape[1]);
            cells[static_cast<std::size_t>(i)] *= scale[static_cast<std::size_t>(channel)];
        }
        return {ops::tensorOf(weight_->dtype(), shape, cells), ops::tensorOf(weight_->dtype(), {channels_}, bias)};
    }

    std::optional<Refusal> computeWeights()
    {
        folded_ = foldedWeights();
        const auto isFinite = [](const Tensor& tensor) {
            return std::ranges::all_of(ops::cellsOf(tensor), [](double element) { return std::isfinite(element); });
        };
        if (isFinite(folded_->first) && isFinite(folded_->second))
            return std::nullopt;
        return refuse(notFinite, norm_.id(),
                      fmt::format("Scaled by {}, the weights of {} do not fit {}.", mention(graph_, norm_.id()),
                                  mention(graph_, layer_.id()), infoOf(weight_->dtype()).name));
    }

    /// Always a new node, since another layer may share the old weight.
    ValueId addWeight(const Tensor& tensor, std::string_view suffix, Step& step)
    {
        Rewriter& rewriter = context_.rewriter();
        const ValueId value = addValueLike(rewriter, layer_.node().result(), suffix, tensor.type());
        const Position position = graph_.before(layer_.id());
        if (!traitsOf(graph_).parametersAreConstants || position.block != Graph::root) {
            step.produced.push_back(ops::insertConstant(rewriter, Attribute::tensor(tensor), value, position));
            return value;
        }
        Node initializer{.kind = NodeKind::Parameter, .results = {value}};
        setArgument(initializer.arguments, "value", Attribute::tensor(tensor));
        step.produced.push_back(rewriter.insert(std::move(initializer), position));
        return value;
    }

    void apply(const std::optional<Refusal>& overruled)
    {
        const auto& [weight, bias] = folded_.value();
        Step step{.title = titleOf(graph_, {layer_.id(), norm_.id()}),
                  .summary = fmt::format("Folded {} into the weights of {}.", mention(graph_, norm_.id()),
                                         mention(graph_, layer_.id())),
                  .why =
                      "At inference a batch norm scales and shifts each channel by constants, and nothing else reads "
                      "the layer's result.",
                  .details = {{"New weights",
                               fmt::format("{} and {}; the old ones are not changed", toString(weight.type()),
                                           toString(bias.type()))}}};
        std::vector<ValueId> reads = layer_.node().operands;
        std::ranges::remove_copy(norm_.node().operands, std::back_inserter(reads), layer_.node().result());

        Node folded = layer_.node();
        folded.results = {link_.result};
        setCallArgument(layer_, folded, weightName_, folded.addOperand(addWeight(weight, "_weight", step)));
        setCallArgument(layer_, folded, biasName_, folded.addOperand(addWeight(bias, "_bias", step)));
        folded.renumberOperands();

        // A batch norm keeps the dtype and shape, so what held of the layer's result holds of its own.
        for (const NodeId assertion : assertionsOn(context_, layer_.node().result())) {
            Node moved = graph_.node(assertion);
            moved.operands = {link_.result};
            context_.rewriter().update(assertion, std::move(moved));
        }
        const Position position = graph_.before(layer_.id());
        consume(context_, layer_.id(), step);
        for (const NodeId node : link_.nodes)
            consume(context_, node, step);
        step.produced.push_back(context_.rewriter().insert(std::move(folded), position));
        consumeDead(context_, std::move(reads), step);
        context_.commit(std::move(step), overruled);
    }

    Context& context_;
    const Graph& graph_;
    const ops::Call& layer_;
    const ops::Call& norm_;
    const Link link_;
    const std::string_view weightName_, biasName_;
    std::optional<Tensor> weight_, bias_, gamma_, beta_, mean_, variance_;
    std::optional<std::pair<Tensor, Tensor>> folded_; ///< The new weight and bias.
    std::int64_t channels_ = 0;
    std::int64_t groups_ = 1; ///< Of a transposed convolution, whose weight is [inputs, channels / groups, ...].
    std::size_t axis_ = 0;
};

std::optional<Refusal> visit(Context& context, NodeId node)
{
    const Graph& graph = context.graph();
    const ops::Call norm = context.call(node);
    const NodeId producer = norm.is("batch_norm") ? graph.producer(norm.operand("input")) : NodeId();
    if (!producer || norm.has(ops::Opaque) || !norm.node().result() || graph.blockOf(producer) != graph.blockOf(node))
        return std::nullopt;
    const ops::Call layer = context.call(producer);
    const bool isLayer = layer.name().starts_with("conv") || layer.is("linear") || layer.is("addmm");
    const auto isSound = [&](NodeId id) { return context.isSound(id) && context.types().faultAt(id) == nullptr; };
    if (!isLayer || layer.has(ops::Opaque | ops::InPlace) || !isSound(node) || !isSound(producer)
        || context.typeOf(linkAt(graph, node).result).kind == Type::Kind::Tuple)
        return std::nullopt;
    try {
        return Folding(context, layer, norm).attempt();
    } catch (const Unevaluable& problem) {
        return Refusal{
            noWeights, {producer, node}, producer, fmt::format("The weights cannot be read: {}", problem.what())};
    }
}

void run(Context& context)
{
    if (!canSpellCalls(context.graph()))
        return;
    // Most dumps hold no weights at all, which is one fact and not a near miss at every layer.
    std::size_t weightless = 0;
    std::optional<Refusal> first;
    context.forEachCall({"batch_norm"}, [&](NodeId node) {
        std::optional<Refusal> refusal = visit(context, node);
        if (refusal && refusal->guard != noWeights)
            context.remark(std::move(*refusal));
        else if (refusal && weightless++ == 0)
            first = std::move(refusal);
    });
    if (weightless > 1)
        first->message += fmt::format(" Weights are also missing for {}.", counted(weightless - 1, "more batch norm"));
    if (first)
        context.remark(std::move(*first));
}

std::string outsideRule(Context& context, const NodePair& pair)
{
    if (!context.call(pair.second).is("batch_norm"))
        return pair.described(pair.second) + " is not a batch norm.";
    const ops::Family family = context.call(pair.first).family();
    if (pair.passed.empty() || (family != ops::Family::Convolution && family != ops::Family::Matrix))
        return "The batch norm does not read a convolution or a linear layer directly.";
    return {};
}

} // namespace

Pass foldBatchNorm()
{
    return {"fold-batchnorm",
            "Folds an inference batch norm into the weights of the convolution or linear layer before it.",
            {{singleUse, "Something else needs the layer's result as it is.", true},
             {trainingMode, "The batch norm uses the statistics of each batch."},
             {noWeights, "The value of a weight or a statistic is not known."},
             {otherAxis, "The batch norm does not scale the layer's output channels."},
             {notFinite, "A folded weight overflows its dtype."},
             modeBetween},
            run,
            {outsideRule, "The layer has no weights whose values are known."}};
}

} // namespace fuselens::passes
