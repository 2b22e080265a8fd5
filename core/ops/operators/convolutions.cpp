// Convolution, forward, transposed and backward.
#include "core/ops/array/product.h"
#include "core/ops/open_settings.h"
#include "core/ops/operators/activations.h"
#include "core/ops/operators/rules.h"
#include "core/ops/operators/spatial.h"

namespace fuselens::ops {

namespace {

Dims kernelOf(const Array& weight)
{
    requireRank(weight, "the weight", 3, anyRank);
    return {weight.dims().begin() + 2, weight.dims().end()};
}

/// Makes the padding say how much comes off each end of the full result.
void trimTransposed(Window& window, const Args& args, const Array& input)
{
    const Ints extra = args.perAxis("output_padding", window.rank(), 0);
    const std::string_view mode = args.text("auto_pad");
    const Dims wanted = args.given("output_shape") ? args.sizes("output_shape") : Dims();
    if (!wanted.empty() && std::ssize(wanted) < window.rank())
        shapeFault("the output shape is too short");
    for (int axis = 0; axis < window.rank(); ++axis) {
        if (!wanted.empty() || mode.starts_with("SAME")) {
            const Dim extent = input.dim(axis + 2);
            const Dim target = wanted.empty() ? extent * window.stride[axis] : wanted.end()[axis - window.rank()];
            const Dim total = (extent - 1) * window.stride[axis] + extra[axis] + window.span(axis) - target;
            window.before[axis] = greatest(mode == "SAME_UPPER" ? floorDivide(total, 2) : ceilDivide(total, 2), 0);
            window.after[axis] = total - window.before[axis];
        }
        window.after[axis] = window.after[axis] - extra[axis];
    }
}

Array convolution(const Args& args, const Array& weight, const std::optional<Array>& bias)
{
    Array input = args.input();
    if (args.given("rank"))
        requireRank(weight, "the weight", static_cast<int>(args.integer("rank")) + 2,
                    static_cast<int>(args.integer("rank")) + 2);
    requireSameDType(input, weight);
    const bool isUnbatched = !args.isOnnx() && input.rank() == weight.rank() - 1;
    if (isUnbatched)
        input = unsqueeze(input, 0);
    requireRank(input, "the input", weight.rank(), weight.rank());
    Window window = windowFrom(args, input, kernelOf(weight));
    if (const std::string_view mode = args.text("padding_mode"); !mode.empty() && mode != "zeros") {
        const auto withLeading = [](Dims amounts) {
            amounts.insert(amounts.begin(), 2, 0);
            return amounts;
        };
        input = padBy(mode, input, withLeading(window.before), withLeading(window.after), 0);
        window.before = window.after = Dims(window.kernel.size(), 0);
    }
    if (args.flag("transposed"))
        trimTransposed(window, args, input);
    const Array result =
        (args.flag("transposed") ? convolveTransposed : convolve)(input, weight, bias, window, args.integer("groups"));
    return isUnbatched ? select(result, 0, 0) : result;
}

Datum convolutionRule(const Args& args)
{
    Array weight = args.tensor("weight");
    if (!weight.isRanked() && args.given("rank"))
        weight = Array::typed(weight.dtype(), Dims(static_cast<std::size_t>(args.integer("rank")) + 2));
    return convolution(args, weight, args.optionalTensor("bias"));
}

Datum convolutionModule(const Args& args)
{
    const Dim inputs = args.size("in_channels");
    const Dim outputs = args.size("out_channels");
    const Dim groups = args.size("groups");
    Dims dims = args.flag("transposed") ? Dims{inputs, floorDivide(outputs, groups)}
                                        : Dims{outputs, floorDivide(inputs, groups)};
    for (const std::int64_t extent : args.perAxis("kernel_size", static_cast<int>(args.integer("rank")), 1))
        dims.emplace_back(extent);
    return convolution(args, args.state("weight", dims, Role::Weight),
                       args.flag("has_bias") ? std::optional(args.state("bias", {outputs}, Role::Bias)) : std::nullopt);
}

Datum fusedConvolution(const Args& args)
{
    Array result = convolutionRule(args).array();
    if (args.given("addend"))
        result = result + args.tensor("addend");
    return activate(result, args.text("activation"),
                    args.given("activation_params") ? args["activation_params"].numbers() : Reals());
}

/// The gradient of the weight of a forward convolution from `input` to `gradient`.
Array weightGradient(const Array& gradient, const Array& input, const Array& weight, const Window& window,
                     std::int64_t groups)
{
    const Dim places = product(gradient.dims(), 2);
    const Array windows =
        reshape(windowsOf(input, window, 0), {input.dim(0), groups, weight.dim(1), places, product(window.kernel)});
    const Array rows = reshape(gradient, {input.dim(0), groups, floorDivide(weight.dim(0), groups), places});
    return reshape(einsum("ngop,ngcpk->gock", {rows, windows}), weight.dims());
}

Datum convolutionBackward(const Args& args)
{
    const Array gradient = args.tensor("grad_output");
    const Array input = args.input();
    const Array weight = args.tensor("weight");
    const std::int64_t groups = args.integer("groups");
    const bool transposed = args.flag("transposed");
    const Ints wanted = args.perAxis("output_mask", 3, 1);
    const Window window = windowFrom(args, input, kernelOf(weight));
    // The convolution from the larger side to the smaller, which may leave cells of the larger unread.
    const Array& larger = transposed ? gradient : input;
    const Array& smaller = transposed ? input : gradient;
    Window back = window;
    for (int axis = 0; axis < window.rank(); ++axis)
        back.after[axis] = (smaller.dim(axis + 2) - 1) * window.stride[axis] + window.span(axis) - window.before[axis]
            - larger.dim(axis + 2);
    Data results(3, Datum::none());
    if (wanted[0] != 0)
        results[0] = (transposed ? convolve : convolveTransposed)(gradient, weight, std::nullopt, back, groups);
    if (wanted[1] != 0)
        results[1] = weightGradient(smaller, larger, weight, back, groups);
    if (wanted[2] != 0)
        results[2] = sum(transpose(gradient, 0, 1), axesFrom(gradient, 1), false);
    return Datum::results(std::move(results));
}

/// Names a convolution of any rank by its rank, where the call shows that.
Refinement refineConvolution(const Call& call)
{
    std::size_t rank = 0;
    if (const ValueId weight = call.operand("weight"); weight && call.graph().value(weight).type.shape)
        rank = call.graph().value(weight).type.shape->size() - 2;
    for (const char* name : {"kernel_shape", "stride", "dilation"}) {
        const auto numbers = rank == 0 ? call.integers(name) : std::nullopt;
        if (numbers && (numbers->size() > 1 || call.signature()->space == "onnx"))
            rank = numbers->size();
    }
    static constexpr std::string_view names[2][4] = {
        {"convolution", "conv1d", "conv2d", "conv3d"},
        {"conv_transpose", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d"}};
    return {.name = names[call.flag("transposed") == true ? 1 : 0][rank <= 3 ? rank : 0]};
}

} // namespace

Window windowFrom(const Args& args, const Array& input, Dims kernel, const Ints& defaultStride)
{
    const int rank = static_cast<int>(kernel.size());
    const bool hasStride = args.given("stride") && !args.sizes("stride").empty();
    Window window{std::move(kernel),
                  hasStride || defaultStride.empty() ? args.perAxis("stride", rank, 1) : defaultStride,
                  args.perAxis("dilation", rank, 1),
                  Dims(rank, 0),
                  Dims(rank, 0),
                  !isOpen(args, "ceil_mode") && args.flag("ceil_mode")};
    const std::string_view mode = args["padding"].isText() ? args.text("padding") : args.text("auto_pad");
    if (mode == "same" || mode.starts_with("SAME")) {
        window.padToSame(input, mode != "SAME_LOWER");
    } else if (args.given("pads") && mode != "VALID") {
        const Ints pads = args.perAxis("pads", 2 * rank, 0);
        window.before.assign(pads.begin(), pads.begin() + rank);
        window.after.assign(pads.begin() + rank, pads.end());
    } else if (!args["padding"].isText()) {
        window.before = window.after = dimsOf(args.perAxis("padding", rank, 0));
    }
    return window;
}

void enterConvolutions(Table& table)
{
    const Family family = Family::Convolution;
    for (const int rank : {1, 2, 3}) {
        table
            .add(fmt::format("conv{}d", rank), family, Plain,
                 fmt::format("conv{0}d(input, weight, bias=None, stride=1, padding=0, dilation=1, groups=1, !rank={0});"
                             "np:conv{0}d(input, weight, bias=None, pads=None, strides>stride=1, dilations>dilation=1, "
                             "group>groups=1, !rank={0})",
                             rank),
                 convolutionRule)
            .also(fmt::format(
                      "nn:Conv{0}d(self / in_channels, out_channels, kernel_size, stride=1, padding=0, dilation=1,"
                      "groups=1, bias>has_bias=True, padding_mode='zeros', !rank={0})",
                      rank),
                  convolutionModule);
        table
            .add(fmt::format("conv_transpose{}d", rank), family, Plain,
                 fmt::format(
                     "conv_transpose{0}d{1}(input, weight, bias=None, stride=1, padding=0, output_padding=0, groups=1,"
                     "dilation=1, !rank={0}, !transposed=True)",
                     rank, rank > 1 ? ".input" : ""),
                 convolutionRule)
            .also(fmt::format(
                      "nn:ConvTranspose{0}d(self / in_channels, out_channels, kernel_size, stride=1, "
                      "padding=0, output_padding=0,"
                      "groups=1, bias>has_bias=True, dilation=1, padding_mode='zeros', !rank={0}, !transposed=True)",
                      rank),
                  convolutionModule);
    }
    const std::string attributes =
        "kernel_shape=None, strides>stride=None, pads=None, auto_pad=None, dilations>dilation=None, group>groups=1";
    table.add("convolution", family, Plain,
              "convolution(input, weight, bias, stride, padding, dilation, transposed, output_padding, groups);"
              "_convolution(input, weight, bias, stride, padding, dilation, transposed, output_padding, groups,"
              "             benchmark, deterministic, cudnn_enabled, allow_tf32=True);"
              "_convolution_mode(input, weight, bias, stride, padding, dilation, groups);"
              "onnx:Conv(self, weight, bias=None / "
                  + attributes + ")",
              convolutionRule, refineConvolution);
    table.add("conv_transpose", family, Plain,
              "onnx:ConvTranspose(self, weight, bias=None / " + attributes
                  + ", output_padding=None, output_shape=None, !transposed=True)",
              convolutionRule, refineConvolution);
    table.add("fused_conv", family, Plain,
              "onnx:com.microsoft::FusedConv(self, weight, bias=None, addend=None / " + attributes
                  + ", activation=None, activation_params=None)",
              fusedConvolution);
    table.add("convolution_backward", family, Plain,
              "convolution_backward(grad_output, input, weight, bias_sizes, stride, padding, dilation, transposed,"
              "output_padding, groups, output_mask) -> ?",
              convolutionBackward);
}

} // namespace fuselens::ops
