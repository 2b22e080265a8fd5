// Activation functions, their gradients, and dropout.
#include "core/ops/operators/activations.h"

#include "core/ops/operators/rules.h"
#include "core/ops/spelling.h"

#include <numbers>

namespace fuselens::ops {

namespace {

constexpr double geluCubic = 0.044715;
constexpr double geluScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;

double logistic(double x)
{
    return 1 / (1 + std::exp(-x));
}

double softplus(double x)
{
    return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
}

double hardSigmoid(double x, double slope = 1.0 / 6, double offset = 0.5)
{
    return std::clamp(slope * x + offset, 0.0, 1.0);
}

const CellRule reluCells{Yields::Promoted, [](double x, double) { return x < 0 ? 0 : x; },
                         [](std::int64_t x, std::int64_t) { return std::max<std::int64_t>(x, 0); }};
const CellRule relu6Cells{Yields::Promoted, [](double x, double) { return std::clamp(x, 0.0, 6.0); }};
const CellRule sigmoidCells{Yields::Floating, [](double x, double) { return logistic(x); }};
const CellRule tanhCells{Yields::Floating, [](double x, double) { return std::tanh(x); }};
const CellRule siluCells{Yields::Floating, [](double x, double) { return x * logistic(x); }};
const CellRule mishCells{Yields::Floating, [](double x, double) { return x * std::tanh(softplus(x)); }};
const CellRule hardswishCells{Yields::Floating, [](double x, double) { return x * hardSigmoid(x); }};
const CellRule softsignCells{Yields::Floating, [](double x, double) { return x / (1 + std::abs(x)); }};
const CellRule logSigmoidCells{Yields::Floating, [](double x, double) { return -softplus(-x); }};
const CellRule tanhshrinkCells{Yields::Floating, [](double x, double) { return x - std::tanh(x); }};

Array leaky(const Array& input, double slope)
{
    return mapReals(input, [=](double x) { return x < 0 ? x * slope : x; });
}

Datum elu(const Args& args)
{
    const double alpha = args.number("alpha");
    const double scale = args.number("scale");
    const double inputScale = args.call().is("celu") ? 1 / alpha : args.number("input_scale");
    return mapReals(args.input(), [=](double x) { return scale * (x > 0 ? x : alpha * std::expm1(x * inputScale)); });
}

Datum hardtanh(const Args& args)
{
    const Array input = args.input();
    return cast(minimum(maximum(input, args.tensor("min_val")), args.tensor("max_val")), input.dtype());
}

Datum prelu(const Args& args)
{
    const Array input = args.input();
    Array slope =
        args.isModule() ? args.state("weight", {args.size("num_parameters")}, Role::Scale) : args.tensor("weight");
    const bool isPerChannel =
        args.isOnnx() ? opsetOf(args.call().graph()) < 7 : args.call().signature()->name != "_prelu_kernel";
    if (isPerChannel && slope.rank() == 1)
        slope = input.rank() > 1 ? along(slope, 1, input.rank()) : reshape(slope, {});
    return where(input < 0, input * slope, input);
}

Datum shrink(const Args& args)
{
    const double lambda = args.number("lambd");
    const double bias = args.given("bias") ? args.number("bias") : lambda;
    return cast(
        mapReals(args.input(), [=](double x) { return std::abs(x) <= lambda ? 0 : x - std::copysign(bias, x); }),
        args.input().dtype());
}

Datum geluRule(const Args& args)
{
    const std::optional<Array> bias = args.optionalTensor("bias");
    requireFloating(args.input());
    return gelu(bias ? args.input() + *bias : args.input(), args.text("approximate") == "tanh");
}

Datum geluBackward(const Args& args)
{
    const bool approximate = args.text("approximate") == "tanh";
    return args.tensor("grad_output") * mapReals(args.input(), [=](double x) {
               if (!approximate)
                   return 0.5 * (1 + std::erf(x / std::numbers::sqrt2)) + 0.5 * geluScale * x * std::exp(-x * x / 2);
               const double inner = std::tanh(geluScale * (x + geluCubic * x * x * x));
               return 0.5 * (1 + inner) + 0.5 * x * (1 - inner * inner) * geluScale * (1 + 3 * geluCubic * x * x);
           });
}

Refinement refineDropout(const Call& call)
{
    // A dump does not show a module's mode, so passes have to assume that it trains.
    const bool isOff = call.number("p") == 0.0 || call.flag("train") == false;
    return isOff ? Refinement{.added = View, .removed = Random} : Refinement{};
}

Datum dropout(const Args& args)
{
    const Array input = args.input();
    if (!args.isModule() && context().evaluating() && args.flag("train") && args.number("p") != 0)
        unsupported("dropout in training, which is random");
    if (args.resultCount() < 2 && args.call().signature()->resultNames.empty())
        return input;
    return Datum::results({input, filledLike(input, 1, DType::Bool)});
}

void enterPlain(Table& table)
{
    const auto plain = [&](const char* name, const CellRule& cells, std::string_view functions,
                           std::string_view module) {
        table.add(name, Family::Activation, cells,
                  fmt::format("{}(self); F:{}(self, inplace=False); nn:{}(self / inplace=False)", functions,
                              name == std::string_view("log_sigmoid") ? "logsigmoid" : name, module),
                  unaryRule);
    };
    plain("relu", reluCells, "relu|onnx:Relu", "ReLU");
    plain("relu6", relu6Cells, "relu6", "ReLU6");
    plain("sigmoid", sigmoidCells, "sigmoid|special_expit|onnx:Sigmoid", "Sigmoid");
    plain("tanh", tanhCells, "tanh|np:tanh|math:tanh|onnx:Tanh", "Tanh");
    plain("silu", siluCells, "silu", "SiLU");
    plain("mish", mishCells, "mish|onnx:Mish", "Mish");
    plain("hardswish", hardswishCells, "hardswish|onnx:HardSwish", "Hardswish");
    plain("softsign", softsignCells, "softsign|onnx:Softsign", "Softsign");
    plain("log_sigmoid", logSigmoidCells, "log_sigmoid", "LogSigmoid");
    plain("tanhshrink", tanhshrinkCells, "tanhshrink", "Tanhshrink");
}

void enterParameterized(Table& table)
{
    const auto add = [&](const char* name, const char* signatures, Rule rule) {
        table.add(name, Family::Activation, Elementwise, signatures, rule);
    };
    add("gelu",
        "gelu(self, approximate='none'); nn:GELU|onnx:Gelu|onnx:com.microsoft::Gelu(self / approximate='none');"
        "onnx:com.microsoft::BiasGelu(self~, bias~); onnx:com.microsoft::FastGelu(self~, bias~=None, "
        "!approximate='tanh')",
        geluRule);
    add("quick_gelu", "onnx:com.microsoft::QuickGelu(self / alpha=1.702)", [](const Args& args) -> Datum {
        return mapReals(args.input(), [alpha = args.number("alpha")](double x) { return x * logistic(alpha * x); });
    });
    add("leaky_relu",
        "leaky_relu(self, negative_slope=0.01); F:leaky_relu(self, negative_slope=0.01, inplace=False);"
        "nn:LeakyReLU(self / negative_slope=0.01, inplace=False); onnx:LeakyRelu(self / alpha>negative_slope=0.01)",
        [](const Args& args) -> Datum { return leaky(args.input(), args.number("negative_slope")); });
    add("elu",
        "elu(self, alpha=1, scale=1, input_scale=1); F:elu(self, alpha=1, inplace=False, !scale=1, !input_scale=1);"
        "nn:ELU|onnx:Elu(self / alpha=1, inplace=False, !scale=1, !input_scale=1)",
        elu);
    add("celu",
        "celu(self, alpha=1, !scale=1); F:celu(self, alpha=1, inplace=False, !scale=1);"
        "nn:CELU|onnx:Celu(self / alpha=1, inplace=False, !scale=1)",
        elu);
    add("selu",
        "selu|F:selu|nn:SELU(self / inplace=False, !alpha=1.6732632423543772, !scale=1.0507009873554805, "
        "!input_scale=1);"
        "onnx:Selu(self / alpha=1.6732632423543772, gamma>scale=1.0507009873554805, !input_scale=1)",
        elu);
    add("hardtanh",
        "hardtanh(self, min_val=-1, max_val=1); F:hardtanh(self, min_val=-1, max_val=1, inplace=False);"
        "nn:Hardtanh(self / min_val=-1, max_val=1, inplace=False)",
        hardtanh);
    add("hardsigmoid",
        "hardsigmoid(self); F:hardsigmoid(self, inplace=False); nn:Hardsigmoid(self / inplace=False);"
        "onnx:HardSigmoid(self / alpha=0.2, beta=0.5)",
        [](const Args& args) -> Datum {
            return activate(args.input(), "HardSigmoid",
                            args.isOnnx() ? Reals{args.number("alpha"), args.number("beta")} : Reals{1.0 / 6, 0.5});
        });
    add("softplus", "softplus(self, beta=1, threshold=20); nn:Softplus|onnx:Softplus(self / beta=1, threshold=20)",
        [](const Args& args) -> Datum {
            return mapReals(args.input(), [beta = args.number("beta"), threshold = args.number("threshold")](double x) {
                return x * beta > threshold ? x : softplus(x * beta) / beta;
            });
        });
    add("threshold",
        "threshold|_threshold(self, threshold, value); F:threshold|F:_threshold(self, threshold, value, inplace=False);"
        "nn:Threshold(self / threshold, value, inplace=False); onnx:ThresholdedRelu(self / alpha>threshold=1, "
        "!value=0)",
        [](const Args& args) -> Datum {
            const Array input = args.input();
            return where(input <= args.tensor("threshold").asWeak(), full({}, args.tensor("value"), input.dtype()),
                         input);
        });
    add("hardshrink", "hardshrink(self, lambd=0.5, !bias=0); nn:Hardshrink(self / lambd=0.5, !bias=0)", shrink);
    add("softshrink",
        "softshrink(self, lambd=0.5); nn:Softshrink(self / lambd=0.5); onnx:Shrink(self / lambd=0.5, bias=0)", shrink);
    table.add("prelu", Family::Activation, Plain,
              "prelu|_prelu_kernel|onnx:PRelu(self~, weight~); nn:PReLU(self / num_parameters=1, init=0.25)", prelu);
    table.add("log_sigmoid_forward", Family::Activation, Plain, "log_sigmoid_forward(self) -> output, buffer",
              [](const Args& args) { return Datum::results({mapCells(logSigmoidCells, args.input()), {}}); });
    table.add("glu", Family::Activation, Plain, "glu(self, dim=-1); nn:GLU(self / dim=-1)",
              [](const Args& args) -> Datum {
                  const Dim half = floorDivide(args.input().dim(args.integer("dim")), 2);
                  const Arrays halves = split(args.input(), args.integer("dim"), {half, half});
                  return halves[0] * sigmoid(halves[1]);
              });
}

void enterGradients(Table& table)
{
    const auto add = [&](std::string_view name, const char* parameters, Rule rule) {
        table.add(name, Family::Activation, Elementwise, fmt::format("{}(grad_output, {})", name, parameters), rule);
    };
    add("gelu_backward", "self, approximate='none'", geluBackward);
    add("threshold_backward", "self, threshold", [](const Args& args) -> Datum {
        return where(args.input() <= args.tensor("threshold"), 0, args.tensor("grad_output"));
    });
    add("hardtanh_backward", "self, min_val, max_val", [](const Args& args) -> Datum {
        const Array inside = (args.input() > args.tensor("min_val")) & (args.input() < args.tensor("max_val"));
        return where(inside, args.tensor("grad_output"), 0);
    });
    add("leaky_relu_backward", "self, negative_slope, self_is_result", [](const Args& args) -> Datum {
        const Array gradient = args.tensor("grad_output");
        return where(args.input() > 0, gradient, gradient * args.tensor("negative_slope"));
    });
    add("sigmoid_backward", "output", [](const Args& args) -> Datum {
        return args.tensor("grad_output") * args.tensor("output") * (1 - args.tensor("output"));
    });
    add("tanh_backward", "output", [](const Args& args) -> Datum {
        return args.tensor("grad_output") * (1 - args.tensor("output") * args.tensor("output"));
    });
    add("silu_backward", "self", [](const Args& args) -> Datum {
        const Array gate = sigmoid(args.input());
        return args.tensor("grad_output") * gate * (1 + args.input() * (1 - gate));
    });
    add("native_dropout_backward", "mask, scale", [](const Args& args) -> Datum {
        return args.tensor("grad_output") * args.tensor("mask") * args.tensor("scale");
    });
}

} // namespace

Array gelu(const Array& input, bool approximate)
{
    if (approximate)
        return mapReals(input,
                        [](double x) { return 0.5 * x * (1 + std::tanh(geluScale * (x + geluCubic * x * x * x))); });
    return mapReals(input, [](double x) { return 0.5 * x * std::erfc(-x / std::numbers::sqrt2); });
}

Array activate(const Array& input, std::string_view name, const Reals& parameters)
{
    const auto parameter = [&](std::size_t i, double fallback) {
        return i < parameters.size() ? parameters[i] : fallback;
    };
    if (name.empty())
        return input;
    if (name == "LeakyRelu")
        return leaky(input, parameter(0, 0.01));
    if (name == "Clip")
        return minimum(maximum(input, parameter(0, -infinity)), parameter(1, infinity));
    if (name == "HardSigmoid")
        return mapReals(input,
                        [a = parameter(0, 0.2), b = parameter(1, 0.5)](double x) { return hardSigmoid(x, a, b); });
    const Signatures& spelled = Table::instance().spelled("onnx", name);
    if (spelled.empty() || spelled.front()->rule != unaryRule)
        unsupported(fmt::format("the activation {}", name));
    return mapCells(*spelled.front()->cells, input);
}

void enterActivations(Table& table)
{
    enterPlain(table);
    enterParameterized(table);
    enterGradients(table);
    table.add("dropout", Family::Activation, Elementwise | MayAlias | Random,
              "dropout|feature_dropout|alpha_dropout(input, p, train);"
              "F:dropout|F:dropout1d|F:dropout2d|F:dropout3d|F:alpha_dropout(input, p=0.5, training>train=True, "
              "inplace=False);"
              "nn:Dropout|nn:Dropout1d|nn:Dropout2d|nn:Dropout3d|nn:AlphaDropout(self / p=0.5, inplace=False);"
              "onnx12:Dropout(self, ratio>p=0.5, training_mode>train=False / seed=None);"
              "onnx1:Dropout(self / ratio>p=0.5, is_test=1, !train=False)",
              dropout, refineDropout);
    table.add("native_dropout", Family::Activation, Random, "native_dropout(input, p, train) -> output, mask", dropout,
              [](const Call& call) { return Refinement{.removed = refineDropout(call).removed}; });
}

} // namespace fuselens::ops
