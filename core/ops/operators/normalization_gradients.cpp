// The gradients of softmax and of the normalization layers.
#include "core/ops/operators/rules.h"

namespace fuselens::ops {

namespace {

/// Through a standardization over `axes` that gave `normalized`.
Array throughStandardization(const Array& gradient, const Array& normalized, const Array& inverseDeviation,
                             const Ints& axes)
{
    return (gradient - mean(gradient, axes, true) - normalized * mean(gradient * normalized, axes, true))
        * inverseDeviation;
}

/// The gradients of the input, the weight and the bias, as far as "output_mask" asks. The last two sum over `axes`.
Datum maskedGradients(const Args& args, const Array& ofInput, const Array& normalized, const Ints& axes)
{
    const Array gradient = widened(args.tensor("grad_output"));
    const DType dtype = args.given("weight") ? args.tensor("weight").dtype() : args.input().dtype();
    const Ints wanted = args.perAxis("output_mask", 3, 1);
    Data results{cast(ofInput, args.input().dtype()), cast(sum(gradient * normalized, axes, false), dtype),
                 cast(sum(gradient, axes, false), dtype)};
    for (std::size_t i = 0; i < results.size(); ++i)
        results[i] = wanted[i] != 0 ? results[i] : Datum::none();
    return Datum::results(std::move(results));
}

Ints axesBesideChannels(const Array& input)
{
    requireRank(input, "the input", 2, anyRank);
    Ints axes = axesFrom(input);
    axes.erase(axes.begin() + 1);
    return axes;
}

Array timesChannelWeight(const Args& args)
{
    const Array gradient = widened(args.tensor("grad_output"));
    return args.given("weight") ? gradient * along(args.tensor("weight"), 1, gradient.rank()) : gradient;
}

Datum layerNormBackward(const Args& args)
{
    const Array input = widened(args.input());
    const int first = std::max(input.rank() - static_cast<int>(args.sizes("normalized_shape").size()), 0);
    const Array normalized = (input - args.tensor("mean")) * args.tensor("rstd");
    const Array gradient = widened(args.tensor("grad_output")) * args.optionalTensor("weight").value_or(1);
    Ints leading = axesFrom(input);
    leading.resize(static_cast<std::size_t>(first));
    return maskedGradients(args,
                           throughStandardization(gradient, normalized, args.tensor("rstd"), axesFrom(input, first)),
                           normalized, leading);
}

Datum batchNormBackward(const Args& args)
{
    const Array input = widened(args.input());
    const Ints axes = axesBesideChannels(input);
    const bool training = args.flag("train");
    const auto perChannel = [&](const char* name) { return along(widened(args.tensor(name)), 1, input.rank()); };
    const Array inverse =
        training ? perChannel("save_invstd") : 1 / sqrt(perChannel("running_var") + args.tensor("eps"));
    const Array normalized = (input - perChannel(training ? "save_mean" : "running_mean")) * inverse;
    const Array gradient = timesChannelWeight(args);
    return maskedGradients(args,
                           training ? throughStandardization(gradient, normalized, inverse, axes) : gradient * inverse,
                           normalized, axes);
}

Datum groupNormBackward(const Args& args)
{
    const Array input = widened(args.input());
    const auto grouped = [&](const Array& array) { return reshape(array, {input.dim(0), args.size("group"), -1}); };
    const Array inverse = grouped(args.tensor("rstd"));
    const Array normalized = (grouped(input) - grouped(args.tensor("mean"))) * inverse;
    const Array ofInput = throughStandardization(grouped(timesChannelWeight(args)), normalized, inverse, {2});
    return maskedGradients(args, reshape(ofInput, input.dims()), reshape(normalized, input.dims()),
                           axesBesideChannels(input));
}

} // namespace

void enterNormalizationGradients(Table& table)
{
    const auto add = [&](const char* name, const char* signatures, Rule rule) {
        table.add(name, Family::Normalization, Plain, signatures, rule);
    };
    add("softmax_backward", "_softmax_backward_data(grad_output, output, dim, input_dtype)",
        [](const Args& args) -> Datum {
            const Array output = widened(args.tensor("output"));
            const Array product = args.tensor("grad_output") * output;
            return cast(product - output * sum(product, {args.integer("dim")}, true),
                        args.dtype("input_dtype", output.dtype()));
        });
    add("log_softmax_backward", "_log_softmax_backward_data(grad_output, output, dim, input_dtype)",
        [](const Args& args) -> Datum {
            const Array gradient = widened(args.tensor("grad_output"));
            return cast(gradient - exp(widened(args.tensor("output"))) * sum(gradient, {args.integer("dim")}, true),
                        args.dtype("input_dtype", gradient.dtype()));
        });
    add("layer_norm_backward",
        "native_layer_norm_backward(grad_out>grad_output, input, normalized_shape, mean, rstd, weight, bias, "
        "output_mask) -> ?",
        layerNormBackward);
    add("batch_norm_backward",
        "native_batch_norm_backward(grad_out>grad_output, input, weight, running_mean, running_var, save_mean, "
        "save_invstd, train, eps, output_mask) -> ?",
        batchNormBackward);
    add("group_norm_backward",
        "native_group_norm_backward(grad_out>grad_output, input, mean, rstd, weight, N, C, HxW, group, output_mask) -> "
        "?",
        groupNormBackward);
}

} // namespace fuselens::ops
