// Loss functions and their gradients.
#include "core/ops/operators/rules.h"
#include "core/ops/refusals.h"

namespace fuselens::ops {

namespace {

enum class Reduction : std::uint8_t { None, Mean, Sum };

Reduction reductionOf(const Args& args)
{
    if (args.given("size_average") || args.given("reduce"))
        unsupported("the legacy arguments size_average and reduce");
    if (!args["reduction"].isText())
        return static_cast<Reduction>(std::clamp<std::int64_t>(args.integer("reduction"), 0, 2));
    const std::string_view name = args.text("reduction");
    return name == "none" ? Reduction::None : (name == "sum" ? Reduction::Sum : Reduction::Mean);
}

Array total(const Array& array)
{
    return sum(array, axesFrom(array), false);
}

Array reduced(const Args& args, const Array& losses)
{
    const Reduction reduction = reductionOf(args);
    if (reduction == Reduction::None)
        return losses;
    return reduction == Reduction::Sum ? total(losses) : mean(losses, axesFrom(losses), false);
}

/// The class of each sample, and its weight, which is 0 for one that is ignored.
struct Targets {
    int axis;
    Array classes, weights;
};

Targets targetsOf(const Args& args)
{
    const Array input = args.input();
    const Array target = args.tensor("target");
    requireIndices(target);
    const Array ignored =
        args.given("ignore_index") ? equal(target, args.tensor("ignore_index")) : filledLike(target, 0, DType::Bool);
    const Array classes = unsignedIndices(args, where(ignored, 0, target));
    const Array weights =
        args.given("weight") ? take(args.tensor("weight"), {classes}) : filledLike(target, 1, input.dtype());
    return {input.rank() > 1 ? 1 : 0, classes, where(ignored, 0, weights)};
}

Data negativeLogLikelihood(const Args& args, const Array& logarithms)
{
    const Targets targets = targetsOf(args);
    const Array picked = take(logarithms, perCell(logarithms, targets.axis, unsqueeze(targets.classes, targets.axis)));
    const Array losses = where(equal(targets.weights, 0), 0, 0 - select(picked, targets.axis, 0) * targets.weights);
    const Reduction reduction = reductionOf(args);
    if (reduction == Reduction::None)
        return {losses, full({}, 0, losses.dtype())};
    const Array weight = total(targets.weights);
    return {reduction == Reduction::Sum ? total(losses) : total(losses) / weight, weight};
}

Datum nllLoss(const Args& args)
{
    Data results = negativeLogLikelihood(args, args.input());
    return args.call().signature()->resultDType ? Datum::results(std::move(results)) : results.front();
}

Datum crossEntropy(const Args& args)
{
    const int axis = args.input().rank() > 1 ? 1 : 0;
    const Array logarithms = logSoftmax(args.input(), axis);
    if ((args.given("label_smoothing") && args.number("label_smoothing") != 0)
        || (isFloat(args.tensor("target").dtype()) && args.given("weight")))
        unsupported("cross entropy with label smoothing, or with weighted probabilities");
    if (isFloat(args.tensor("target").dtype()))
        return reduced(args, 0 - sum(logarithms * args.tensor("target"), {axis}, false));
    const Datum loss = negativeLogLikelihood(args, logarithms).front();
    return args.isOnnx() ? Datum::results({loss, logarithms}) : loss;
}

Datum nllLossBackward(const Args& args)
{
    const Array input = args.input();
    const Targets targets = targetsOf(args);
    Array shares = 0 - targets.weights * args.tensor("grad_output");
    if (reductionOf(args) == Reduction::Mean)
        shares = shares / args.tensor("total_weight");
    const Array hot = equal(unsqueeze(targets.classes, targets.axis),
                            along(iota(input.dim(targets.axis)), targets.axis, input.rank()));
    return where(hot, unsqueeze(shares, targets.axis), 0);
}

Array errorOf(const Args& args)
{
    return args.input() - args.tensor("target");
}

Array withWeight(const Args& args, const Array& losses)
{
    return args.given("weight") ? losses * args.tensor("weight") : losses;
}

Datum binaryCrossEntropy(const Args& args)
{
    const auto surprise = [](const Array& probabilities) {
        return mapReals(probabilities, [](double p) {
            constexpr double most = 100;
            if (!(p >= 0 && p <= 1))
                shapeFault("a probability lies outside 0 to 1");
            return std::min(-std::log(p), most);
        });
    };
    const Array target = args.tensor("target");
    return reduced(args, withWeight(args, target * surprise(args.input()) + (1 - target) * surprise(1 - args.input())));
}

} // namespace

void enterLosses(Table& table)
{
    const auto add = [&](const char* name, const char* signatures, Rule rule) {
        table.add(name, Family::Reduction, Plain, signatures, rule);
    };
    add("nll_loss",
        "nll_loss|nll_loss_nd|nll_loss2d(self, target, weight=None, reduction=1, ignore_index=-100);"
        "nll_loss_forward|nll_loss2d_forward(self, target, weight, reduction, ignore_index) -> output, total_weight;"
        "F:nll_loss(input, target, weight=None, size_average=None, ignore_index=-100, reduce=None, reduction='mean');"
        "onnx:NegativeLogLikelihoodLoss(self, target, weight=None / ignore_index=None, reduction='mean')",
        nllLoss);
    add("cross_entropy",
        "cross_entropy_loss(self, target, weight=None, reduction=1, ignore_index=-100, label_smoothing=0);"
        "F:cross_entropy(input, target, weight=None, size_average=None, ignore_index=-100, reduce=None, "
        "reduction='mean', label_smoothing=0);"
        "onnx:SoftmaxCrossEntropyLoss(self, target, weight=None / ignore_index=None, reduction='mean')",
        crossEntropy);
    add("nll_loss_backward",
        "nll_loss_backward|nll_loss2d_backward(grad_output, self, target, weight, reduction, ignore_index, "
        "total_weight)",
        nllLossBackward);
    add("mse_loss",
        "mse_loss(self, target, reduction=1); F:mse_loss(input, target, size_average=None, reduce=None, "
        "reduction='mean', weight=None)",
        [](const Args& args) -> Datum {
            if (args.given("weight"))
                unsupported("a weighted mean squared error");
            return reduced(args, mapCells(cell::power, errorOf(args), 2));
        });
    add("mse_loss_backward", "mse_loss_backward(grad_output, self, target, reduction)", [](const Args& args) -> Datum {
        const Array error = errorOf(args);
        return error * args.tensor("grad_output") * 2
            / (reductionOf(args) == Reduction::Mean ? error.count().code() : 1);
    });
    add("l1_loss",
        "l1_loss(self, target, reduction=1); F:l1_loss(input, target, size_average=None, reduce=None, "
        "reduction='mean')",
        [](const Args& args) -> Datum { return reduced(args, abs(errorOf(args))); });
    add("smooth_l1_loss",
        "smooth_l1_loss(self, target, reduction=1, beta=1); F:smooth_l1_loss(input, target, size_average=None, "
        "reduce=None, reduction='mean', beta=1)",
        [](const Args& args) -> Datum {
            return reduced(args, mapReals(abs(errorOf(args)), [beta = args.number("beta")](double x) {
                               return x < beta ? x * x / (2 * beta) : x - beta / 2;
                           }));
        });
    add("huber_loss",
        "huber_loss(self, target, reduction=1, delta=1); F:huber_loss(input, target, reduction='mean', delta=1)",
        [](const Args& args) -> Datum {
            return reduced(args, mapReals(abs(errorOf(args)), [delta = args.number("delta")](double x) {
                               return x < delta ? x * x / 2 : delta * (x - delta / 2);
                           }));
        });
    add("soft_margin_loss",
        "soft_margin_loss(self, target, reduction=1); F:soft_margin_loss(input, target, size_average=None, "
        "reduce=None, reduction='mean')",
        [](const Args& args) -> Datum {
            return reduced(args, mapReals(args.input() * args.tensor("target"), [](double x) {
                               return std::log1p(std::exp(-x));
                           }));
        });
    add("binary_cross_entropy",
        "binary_cross_entropy(self, target, weight=None, reduction=1);"
        "F:binary_cross_entropy(input, target, weight=None, size_average=None, reduce=None, reduction='mean')",
        binaryCrossEntropy);
    add("binary_cross_entropy_with_logits",
        "binary_cross_entropy_with_logits(self, target, weight=None, pos_weight=None, reduction=1);"
        "F:binary_cross_entropy_with_logits(input, target, weight=None, size_average=None, reduce=None, "
        "reduction='mean', pos_weight=None)",
        [](const Args& args) -> Datum {
            const Array target = args.tensor("target");
            const Array surprise =
                mapReals(args.input(), [](double x) { return std::max(-x, 0.0) + std::log1p(std::exp(-std::abs(x))); });
            const Array emphasis = args.given("pos_weight") ? 1 + (args.tensor("pos_weight") - 1) * target : 1;
            return reduced(args, withWeight(args, (1 - target) * args.input() + emphasis * surprise));
        });
}

} // namespace fuselens::ops
