// Backward operators of activations, losses and norms, and of operators that move or resample elements.
#include "core/ops/array/checked.h"
#include "core/ops/array/product.h"
#include "core/ops/operators/delegation.h"
#include "core/ops/operators/rules.h"
#include "core/ops/operators/spatial.h"

namespace fuselens::ops {

namespace {

double logistic(double x)
{
    return 1 / (1 + std::exp(-x));
}

/// The gradient times the slope at "input". Where that is flat nothing passes, not even NaN.
Array chained(const Args& args, const std::function<double(double)>& slope)
{
    const Array slopes = mapReals(widened(args.input()), slope);
    const Array gradient = args.tensor("grad_output");
    const Array product = gradient * slopes;
    const Uncounted selection;
    return cast(where(equal(slopes, 0), 0, product), promote({gradient, args.input()}));
}

Datum eluBackward(const Args& args)
{
    const double scale = args.number("scale");
    const double floor = args.number("alpha") * scale;
    return chained(args, [=, inner = args.number("input_scale"), isResult = args.flag("is_result")](double x) {
        return x > 0 ? scale : inner * (isResult ? x + floor : floor * std::exp(x * inner));
    });
}

Datum gluBackward(const Args& args)
{
    const std::int64_t axis = args.integer("dim");
    const Dim half = floorDivide(args.input().dim(axis), 2);
    const Arrays halves = split(args.input(), axis, {half, half});
    const Array gate = sigmoid(halves[1]);
    const Array passed = args.tensor("grad_output") * gate;
    return concatenate({passed, passed * halves[0] * (1 - gate)}, axis);
}

void enterActivationGradients(Table& table)
{
    const auto add = [&](const char* name, std::string_view parameters, Rule rule) {
        table.add(name, Family::Activation, Elementwise, fmt::format("{}({})", name, parameters), rule);
    };
    const Rule shrink = [](const Args& args) -> Datum {
        return chained(args, [limit = args.number("lambd")](double x) { return std::abs(x) <= limit ? 0 : 1; });
    };
    add("elu_backward", "grad_output, alpha, scale, input_scale, is_result, self_or_result>input", eluBackward);
    add("hardshrink_backward", "grad_out>grad_output, self, lambd", shrink);
    add("softshrink_backward", "grad_output, self, lambd", shrink);
    add("hardsigmoid_backward", "grad_output, self", [](const Args& args) -> Datum {
        return chained(args, [](double x) { return std::abs(x) < 3 ? 1.0 / 6 : 0; });
    });
    add("hardswish_backward", "grad_output, self", [](const Args& args) -> Datum {
        return chained(args, [](double x) { return x <= -3 ? 0 : (x < 3 ? x / 3 + 0.5 : 1); });
    });
    add("log_sigmoid_backward", "grad_output, self, buffer",
        [](const Args& args) -> Datum { return chained(args, [](double x) { return logistic(-x); }); });
    add("mish_backward", "grad_output, self", [](const Args& args) -> Datum {
        return chained(args, [](double x) {
            const double gate = std::tanh(std::log1p(std::exp(x)));
            return gate + x * logistic(x) * (1 - gate * gate);
        });
    });
    add("softplus_backward", "grad_output, self, beta, threshold", [](const Args& args) -> Datum {
        return chained(args, [beta = args.number("beta"), threshold = args.number("threshold")](double x) {
            return x * beta > threshold ? 1 : logistic(x * beta);
        });
    });
    add("logit_backward", "grad_output, self, eps=None", [](const Args& args) -> Datum {
        return chained(args, [eps = args.given("eps") ? args.number("eps") : -1](double x) {
            const double edge = std::max(eps, 0.0);
            return x < edge || x > 1 - edge ? (eps < 0 ? std::nan("") : 0) : 1 / (x * (1 - x));
        });
    });
    table.add("glu_backward", Family::Activation, Plain, "glu_backward(grad_output, self, dim)", gluBackward);
    table.add("prelu_backward", Family::Activation, Plain, "_prelu_kernel_backward(grad_output, self, weight) -> ?",
              [](const Args& args) {
                  const Array gradient = args.tensor("grad_output");
                  const Array passes = args.input() > 0;
                  return Datum::results({where(passes, gradient, gradient * args.tensor("weight")),
                                         where(passes, 0, gradient * args.input())});
              });
}

/// From the slope of each element's own loss.
Datum throughReduction(const Args& args, const Array& slopes)
{
    constexpr std::int64_t mean = 1;
    const Array weighted = args.given("weight") ? slopes * args.tensor("weight") : slopes;
    return weighted * args.tensor("grad_output") / (args.integer("reduction") == mean ? slopes.count().code() : 1);
}

void enterLossGradients(Table& table)
{
    const auto add = [&](const char* name, std::string_view rest, Rule rule) {
        table.add(name, Family::Reduction, Plain, fmt::format("{}(grad_output, self, target, {})", name, rest), rule);
    };
    add("huber_loss_backward", "reduction, delta", [](const Args& args) {
        const double delta = args.number("delta");
        return throughReduction(args, minimum(maximum(args.input() - args.tensor("target"), -delta), delta));
    });
    add("smooth_l1_loss_backward", "reduction, beta", [](const Args& args) {
        return throughReduction(args,
                                mapReals(args.input() - args.tensor("target"), [beta = args.number("beta")](double x) {
                                    return x <= -beta ? -1 : (x >= beta ? 1 : x / beta);
                                }));
    });
    add("soft_margin_loss_backward", "reduction", [](const Args& args) {
        const Array against = 0 - args.tensor("target");
        return throughReduction(args, against * sigmoid(against * args.input()));
    });
    add("binary_cross_entropy_backward", "weight=None, reduction=1", [](const Args& args) {
        const Array p = args.input();
        return throughReduction(args, (p - args.tensor("target")) / maximum(p * (1 - p), 1e-12));
    });
}

/// The gradient of an operator that only moves elements: each goes back to where `forward` took it from.
Array sentBack(const Array& gradient, const Dims& dims, const std::function<Array(const Array&)>& forward)
{
    countFlops(gradient.isRanked() ? gradient.count() : Dim());
    if (!context().evaluating())
        return Array::typed(gradient.dtype(), dims);
    const Array result = Array::blank(gradient.dtype(), {product(dims)});
    put(result, {forward(reshape(iota(product(dims)), dims))}, gradient, &cell::add);
    return reshape(result, dims);
}

/// For a signature that has the forward operator's arguments, and names it in "forward".
Datum movedBack(const Args& args)
{
    const Dims dims = args.given("input_sizes") ? args.sizes("input_sizes") : args.input().dims();
    return sentBack(args.tensor("grad_output"), dims, [&](const Array& places) {
        return torchSignature(args.text("forward")).rule(withArguments(args, {{"input", places}})).array();
    });
}

Datum adaptiveMaxPoolBackward(const Args& args)
{
    const Array input = args.input();
    const std::int64_t first = -args.integer("rank");
    return sentBack(args.tensor("grad_output"), input.dims(), [&](const Array& places) {
        const Array planes = flatten(places, first);
        const Array indices = args.tensor("indices");
        return reshape(take(planes, perCell(planes, -1, flatten(indices, first))), indices.dims());
    });
}

/// Resizing is linear and goes axis by axis, so resizing an identity matrix gives the weights for each.
Datum upsampleBackward(const Args& args)
{
    Array result = args.input();
    const Dims dims = args.sizes("input_size");
    const Dims sizes = args.sizes("size");
    requireEqual(std::ssize(dims), std::ssize(sizes) + 2, "the given and the needed ranks");
    countFlops(result.isRanked()
                   ? result.count() * (args.text("mode").starts_with("nearest") ? 1 : 4 * std::ssize(sizes))
                   : Dim());
    if (!context().evaluating())
        return Array::typed(result.dtype(), dims);
    result = cast(result, DType::F64);
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        const auto axis = static_cast<std::int64_t>(i) + 2;
        Dims shape(dims.size(), 1);
        shape.front() = shape[axis] = dims[axis];
        Dims resized(sizes.size(), 1);
        resized[i] = sizes[i];
        const Array identity = cast(equal(unsqueeze(iota(dims[axis]), 1), iota(dims[axis])), args.input().dtype());
        const auto scale = [&](const char* name, std::size_t fromLast) {
            return args.given(name) && i + fromLast != sizes.size() ? Datum::real(1) : args[name];
        };
        const Args one = withArguments(args,
                                       {{"input", reshape(widened(identity), shape)},
                                        {"size", Datum::listOf(resized)},
                                        {"scales_d", scale("scales_d", 3)},
                                        {"scales_h", scale("scales_h", 2)},
                                        {"scales_w", scale("scales_w", 1)}});
        const Array weights = reshape(torchSignature("upsample_nearest2d").rule(one).array(), {dims[axis], sizes[i]});
        result = moveAxis(matmul(moveAxis(result, axis, -1), transpose(cast(weights, DType::F64), 0, 1)), -1, axis);
    }
    return copyOf(cast(result, args.input().dtype()));
}

void enterResizingGradients(Table& table)
{
    const auto add = [&](std::string_view name, std::string_view mode, int rank) {
        constexpr std::array scales{"scales>scales_w=None", "scales_h=None, scales_w=None",
                                    "scales_d=None, scales_h=None, scales_w=None"};
        table.add("interpolate_backward", Family::Pooling, Plain,
                  fmt::format("{}{}d_backward(grad_output>input, output_size>size, input_size, {}{}, !mode='{}')", name,
                              rank, mode.starts_with("nearest") ? "" : "align_corners, ", scales.at(rank - 1), mode),
                  upsampleBackward);
    };
    for (const int rank : {1, 2, 3}) {
        add("upsample_nearest", "nearest", rank);
        add("_upsample_nearest_exact", "nearest-exact", rank);
    }
    add("upsample_linear", "linear", 1);
    add("upsample_bilinear", "bilinear", 2);
    add("upsample_bicubic", "bicubic", 2);
    add("upsample_trilinear", "trilinear", 3);
}

/// Every axis but "dim", or all of them if that is -1.
Ints normedAxes(const Args& args)
{
    Ints axes = axesFrom(args.input());
    if (args.integer("dim") != -1 || args.call().signature()->name != "_weight_norm")
        std::erase(axes, args.input().axis(args.integer("dim")));
    return axes;
}

Datum weightNorm(const Args& args)
{
    const Array direction = widened(args.input());
    const Array gain = args.tensor("g");
    const Array norms = sqrt(sum(direction * direction, normedAxes(args), true));
    if (args.call().signature()->name == "_weight_norm")
        return cast(direction * (gain / norms), args.input().dtype());
    return Datum::results(
        {cast(direction * (reshape(gain, norms.dims()) / norms), args.input().dtype()), reshape(norms, gain.dims())});
}

Datum weightNormBackward(const Args& args)
{
    const Array direction = widened(args.input());
    const Array gradient = widened(args.tensor("grad_w"));
    const Array gain = args.tensor("saved_g");
    const Array along = sum(gradient * direction, normedAxes(args), true);
    const Array norms = reshape(args.tensor("saved_norms"), along.dims());
    const Array ofDirection = reshape(gain, along.dims()) / norms * (gradient - direction * along / (norms * norms));
    return Datum::results(
        {cast(ofDirection, args.input().dtype()), cast(reshape(along / norms, gain.dims()), gain.dtype())});
}

Datum rmsNormBackward(const Args& args)
{
    const Array input = args.input();
    const auto leading = static_cast<int>(input.rank() - std::ssize(args.sizes("normalized_shape")));
    if (leading < 0)
        shapeFault("the normalized shape has more dimensions than the input");
    const Ints axes = axesFrom(input, leading);
    const Array scale = reshape(args.tensor("rstd"), reducedDims(input, axes, true));
    const Array normal = widened(input) * scale;
    const Array gradient = widened(args.tensor("grad_out"));
    const Array weighted = args.given("weight") ? gradient * args.tensor("weight") : gradient;
    Ints others = axesFrom(input);
    others.resize(static_cast<std::size_t>(leading));
    const Ints wanted = args.perAxis("output_mask", 2, 1);
    Data results(2, Datum::none());
    if (wanted[0] != 0)
        results[0] = cast((weighted - normal * mean(weighted * normal, axes, true)) * scale, input.dtype());
    if (wanted[1] != 0 && args.given("weight"))
        results[1] = cast(sum(gradient * normal, others, false), args.tensor("weight").dtype());
    return Datum::results(std::move(results));
}

} // namespace

void enterGradients(Table& table)
{
    enterActivationGradients(table);
    enterLossGradients(table);
    enterResizingGradients(table);
    for (const int rank : {1, 2, 3}) {
        table.add("pad_backward", Family::Layout, Plain,
                  fmt::format("reflection_pad{0}d_backward(grad_output, self, padding>pad, !mode='reflect', "
                              "!forward='reflection_pad{0}d');"
                              "replication_pad{0}d_backward(grad_output, self, padding>pad, !mode='replicate', "
                              "!forward='replication_pad{0}d')",
                              rank),
                  movedBack);
    }
    table.add("diagonal_backward", Family::Indexing, Plain,
              "diagonal_backward(grad_output, input_sizes, offset, dim1, dim2, !forward='diagonal', !input=None) -> ?",
              movedBack);
    table.add("unfold_backward", Family::Indexing, Plain,
              "unfold_backward(grad_in>grad_output, input_sizes, dim>dimension, size, step, !forward='unfold', "
              "!input=None) -> ?",
              movedBack);
    table.add("index_select_backward", Family::Indexing, Plain,
              "index_select_backward(grad>grad_output, self_sizes>input_sizes, dim, index, !forward='index_select', "
              "!input=None) -> ?",
              movedBack);
    table.add("adaptive_max_pool_backward", Family::Pooling, Plain,
              "adaptive_max_pool2d_backward(grad_output, self, indices, !rank=2);"
              "adaptive_max_pool3d_backward(grad_output, self, indices, !rank=3)",
              adaptiveMaxPoolBackward);
    table.add("weight_norm", Family::Normalization, Plain,
              "_weight_norm(v>input, g, dim=0); _weight_norm_interface(v>input, g, dim=0) -> ?", weightNorm);
    table.add("weight_norm_backward", Family::Normalization, Plain,
              "_weight_norm_interface_backward|_weight_norm_differentiable_backward(grad_w, saved_v>input, saved_g, "
              "saved_norms, dim) -> ?",
              weightNormBackward);
    table.add("rms_norm_backward", Family::Normalization, Plain,
              "_fused_rms_norm_backward(grad_out, input, normalized_shape, rstd, weight, output_mask) -> ?",
              rmsNormBackward);
}

} // namespace fuselens::ops
