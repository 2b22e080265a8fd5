#include "core/ops/refusals.h"

#include "core/base/text.h"
#include "core/ir/dialect.h"
#include "core/ops/array/cellwise.h"
#include "core/ops/array/layout.h"
#include "core/ops/array/memory_format.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::ops {

namespace {

/// These combine with |.
enum Demand : std::uint8_t {
    FloatInput = 1U << 0U,
    NoBoolInput = 1U << 1U,
    NoBoolOperand = 1U << 2U,
    OneDType = 1U << 3U,    ///< For all tensors but masks and indices.
    WideIndices = 1U << 4U, ///< Of 32 or 64 bits, unless there are none.
};

using Demands = std::unordered_map<std::string_view, unsigned>;

Demands demandsOf(std::initializer_list<std::pair<Demand, std::string_view>> rows)
{
    Demands demands;
    for (const auto& [demand, names] : rows) {
        for (const std::string_view name : pieces(names, ' '))
            demands[name] |= demand;
    }
    return demands;
}

/// PyTorch's go by the definition's name, and ONNX's by the operator's.
unsigned demandsOn(const Args& args)
{
    static const Demands ofTorch = demandsOf({
        {FloatInput,
         "silu mish hardswish hardsigmoid log_sigmoid log_sigmoid_forward leaky_relu elu celu selu softplus hardshrink "
         "softshrink glu prelu frac lerp vector_norm"},
        {NoBoolInput, "neg abs relu floor ceil trunc round argmax argmin topk matmul addmm baddbmm linear"},
        {NoBoolOperand, "sub"},
        {OneDType, "index_put conv1d conv2d conv3d convolution conv_transpose1d conv_transpose2d conv_transpose3d"},
        {WideIndices,
         "index_select gather scatter scatter_add scatter_reduce embedding index_add index_copy index_fill take"},
    });
    static const Demands ofOnnx = demandsOf({
        {FloatInput,
         "Sqrt Exp Log Reciprocal Sigmoid Tanh Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh Floor Ceil Round "
         "Softplus Softsign LeakyRelu Elu Selu Celu HardSigmoid HardSwish Mish IsNaN IsInf Conv ConvTranspose "
         "AveragePool GlobalAveragePool Sum Mean"},
        {NoBoolOperand,
         "Add Sub Mul Div Neg Abs Relu Less LessOrEqual Greater GreaterOrEqual MatMul ReduceSum ReduceMean CumSum"},
        {OneDType, "Conv ConvTranspose"},
        {WideIndices, "Gather GatherElements ScatterElements"},
    });
    const Demands& demands = args.isOnnx() ? ofOnnx : ofTorch;
    const auto found = demands.find(args.isOnnx() ? args.call().signature()->name : args.call().name());
    return found != demands.end() ? found->second : 0;
}

/// The 2017 JIT and Concrete have rules of their own, and are more lenient.
bool isStrict()
{
    return context().dialect != Dialect::Jit2017 && traitsOf(context().dialect).numerics != Numerics::NumPy;
}

} // namespace

void requireAcceptedDTypes(const Args& args)
{
    const unsigned demands = isStrict() ? demandsOn(args) : 0;
    const Datum& input = args["input"];
    for (std::size_t i = 0; demands != 0 && i < args.all().size(); ++i) {
        const Datum& argument = args.all()[i];
        if (!argument.isTensor())
            continue;
        const std::string_view name = args.call().argumentName(i);
        const DType dtype = argument.tensor().dtype();
        const bool isIndex = name == "index" || name == "indices";
        if ((demands & FloatInput) != 0 && name == "input")
            requireFloating(argument.tensor());
        if (dtype == DType::Bool
            && ((demands & NoBoolOperand) != 0 || ((demands & NoBoolInput) != 0 && name == "input")))
            dtypeFault("it takes no booleans");
        if ((demands & OneDType) != 0 && !isIndex && input.isTensor())
            requireSameDType(input.tensor(), argument.tensor());
        const bool isEmpty = argument.tensor().isRanked() && argument.tensor().count().is(0);
        if ((demands & WideIndices) != 0 && isIndex && isInteger(dtype) && infoOf(dtype).bits < 32 && !isEmpty)
            dtypeFault(fmt::format("indices must be i32 or i64, not {}", infoOf(dtype).name));
    }
}

bool refusesExpandedTarget(const Call& call)
{
    static const auto lenient = pieces("zeros full masked_fill index_put index_fill setitem triu tril", ' ');
    return std::ranges::count(lenient, call.name()) == 0;
}

void requireWritable(const Array& target, const Args& args)
{
    if (!target.hasCells() || (!refusesExpandedTarget(args.call()) && !args.call().is("setitem")))
        return;
    if (isExpanded(target.shape(), target.strides()))
        shapeFault("it writes into expanded memory, where several elements share one place");
    const std::size_t first = args.call().is("setitem") ? args.all().size() - 1 : 0;
    for (std::size_t i = first; i < args.all().size(); ++i) {
        if (args.all()[i].isTensor() && overlapsInPart(target, args.all()[i].tensor()))
            shapeFault("it writes into memory that an operand shares in part");
    }
}

Array unsignedIndices(const Args& args, const Array& index)
{
    if (args.isOnnx() || !index.hasNumbers() || !isInteger(index.dtype()))
        return index;
    for (const std::int64_t number : index.integers()) {
        if (number < 0)
            shapeFault(fmt::format("the index {} is negative, which this operator does not allow", number));
    }
    return index;
}

} // namespace fuselens::ops
