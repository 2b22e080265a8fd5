// Affine quantization, and arithmetic on quantized integers.
#include "core/ops/operators/quantization.h"

#include "core/ops/array/product.h"
#include "core/ops/operators/rules.h"
#include "core/ops/operators/spatial.h"

namespace fuselens::ops {

namespace {

/// A scale or a zero point, shaped to broadcast: for the whole tensor, along one axis, or in blocks along it.
Array spreadOver(const Array& input, const Array& parameter, const Args& args)
{
    if (!parameter.isRanked() || !input.isRanked() || parameter.count().is(1))
        return parameter.isRanked() ? reshape(parameter, {}).asWeak(parameter.isWeak())
                                    : Array::typed(parameter.dtype(), {});
    const int axis = input.axis(args.integer("axis"));
    if (!args.given("block_size") || args.integer("block_size") <= 0)
        return along(parameter, axis, input.rank());
    const Array blocks = cast(cast(iota(input.dim(axis)), DType::F64) / args.integer("block_size"), DType::I64);
    return take(parameter, alongAxis(parameter, axis, blocks));
}

Array saturated(const Array& values, DType dtype)
{
    if (dtype == DType::Unknown)
        return cast(values, dtype);
    const bool isSigned = infoOf(dtype).category == DTypeClass::Signed;
    const double highest = isFloat(dtype) ? largestOf(dtype) : std::exp2(infoOf(dtype).bits - (isSigned ? 1 : 0)) - 1;
    const double lowest = isFloat(dtype) ? -highest : (isSigned ? -highest - 1 : 0);
    return cast(minimum(maximum(values, lowest), highest), dtype);
}

DType outputType(const Args& args, DType fallback)
{
    return args["dtype"] == Dim(0) && args.isOnnx() ? fallback : args.dtype("dtype", fallback);
}

Datum quantize(const Args& args)
{
    const Array input = widened(args.input());
    const Array zero =
        args.given("zero_point") ? spreadOver(input, args.tensor("zero_point"), args) : full({}, 0, DType::U8);
    const Array scale = spreadOver(input, args.tensor("scale"), args);
    if (args.isOnnx())
        return quantized(input / scale, zero, outputType(args, zero.dtype()));
    const Array levels = rounded(cast(input * (1 / scale), DType::F32)) + zero;
    const Array kept = minimum(maximum(levels, args.tensor("quant_min")), args.tensor("quant_max"));
    if (args.call().is("fake_quantize"))
        return cast((kept - zero) * scale, args.input().dtype());
    return cast(kept, outputType(args, DType::Unknown));
}

Datum dequantize(const Args& args)
{
    const Array input = cast(args.input(), DType::F32);
    const Array scale = spreadOver(input, args.tensor("scale"), args);
    const Array zero =
        args.given("zero_point") ? cast(spreadOver(input, args.tensor("zero_point"), args), DType::F32) : 0;
    return cast((input - zero) * scale, outputType(args, args.isOnnx() ? scale.dtype() : DType::F32));
}

Datum quantizeDynamically(const Args& args)
{
    const auto [levels, scale, zero] = quantizedToFit(args.input());
    return Datum::results({levels, scale, zero});
}

/// An operand less its zero point, which may run along `axis`.
Array centred(const Args& args, const std::string& name, std::int64_t axis)
{
    Array operand = cast(args.tensor(name), DType::I32);
    const std::optional<Array> zero = args.optionalTensor(name + "_zero");
    if (!zero)
        return operand;
    return operand - (zero->rank() == 1 ? along(*zero, operand.axis(axis), operand.rank()) : *zero);
}

/// From i32 sums to the result's own quantization, if the operator has one.
Array requantized(const Args& args, const Array& sums, std::int64_t axis)
{
    if (!args.given("result_scale"))
        return sums;
    const Array other = args.tensor("other_scale");
    const Array scale = args.tensor("input_scale")
        * (other.rank() == 1 ? along(other, sums.axis(axis), sums.rank()) : other) / args.tensor("result_scale");
    return quantized(cast(sums, DType::F32) * scale, args.tensor("result_zero"), args.tensor("result_zero").dtype());
}

Datum integerProduct(const Args& args)
{
    return requantized(args, matmul(centred(args, "input", -2), centred(args, "other", -1)), -1);
}

Datum integerConvolution(const Args& args)
{
    const Array input = centred(args, "input", 1);
    const Array weight = centred(args, "other", 0);
    requireRank(weight, "the weight", 3, anyRank);
    const Window window = windowFrom(args, input, {weight.dims().begin() + 2, weight.dims().end()});
    return requantized(args, convolve(input, weight, args.optionalTensor("bias"), window, args.integer("groups")), 1);
}

} // namespace

Array quantized(const Array& values, const Array& zero, DType dtype)
{
    return saturated((isFloat(dtype) ? values : rounded(values)) + cast(zero, DType::F32), dtype);
}

Quantized quantizedToFit(const Array& input)
{
    const Array lowest = minimum(fold(cell::minimum, input, axesFrom(input), false, 0), 0);
    const Array range = maximum(fold(cell::maximum, input, axesFrom(input), false, 0), 0) - lowest;
    const Array scale = where(equal(range, 0), 1, range / 255);
    const Array zero = quantized(0 - lowest / scale, 0, DType::U8);
    return {quantized(input / scale, zero, DType::U8), scale, zero};
}

void enterQuantization(Table& table)
{
    const Family family = Family::Elementwise;
    table.add("quantize", family, Plain,
              "onnx:QuantizeLinear|onnx:com.microsoft::QuantizeLinear(self, scale, zero_point=None / axis=1, "
              "block_size=0, output_dtype>dtype=0, "
              "saturate=1, precision=0) -> ?;"
              "quantized_decomposed:quantize_per_tensor(input, scale, zero_point, quant_min, quant_max, dtype);"
              "quantized_decomposed:quantize_per_channel(input, scales>scale, zero_points>zero_point, axis, quant_min, "
              "quant_max, dtype)",
              quantize);
    table.add("fake_quantize", family, Plain,
              "fake_quantize_per_tensor_affine(self, scale, zero_point, quant_min, quant_max);"
              "fake_quantize_per_channel_affine(self, scale, zero_point, axis, quant_min, quant_max)",
              quantize);
    table.add("dequantize", family, Plain,
              "onnx:DequantizeLinear|onnx:com.microsoft::DequantizeLinear(self~, scale, zero_point~=None / axis=1, "
              "block_size=0, output_dtype>dtype=0) -> ?;"
              "quantized_decomposed:dequantize_per_tensor(input, scale, zero_point, quant_min, quant_max, "
              "dtype>stored, out_dtype>dtype=None);"
              "quantized_decomposed:dequantize_per_channel(input, scales>scale, zero_points>zero_point, axis, "
              "quant_min, quant_max, dtype>stored, out_dtype>dtype=None)",
              dequantize);
    table.add("dynamic_quantize", family, Plain, "onnx:DynamicQuantizeLinear(self) -> ?", quantizeDynamically);
    const std::string integers = "self, other, input_zero=None, other_zero=None";
    const std::string scaled =
        "self, input_scale, input_zero, other, other_scale, other_zero, result_scale, result_zero";
    const std::string window = " / kernel_shape=None, strides>stride=None, pads=None, auto_pad=None, "
                               "dilations>dilation=None, group>groups=1) -> ?;";
    table.add("quantized_matmul", Family::Matrix, Plain,
              "onnx:MatMulInteger(" + integers + ") -> i32; onnx:QLinearMatMul(" + scaled + ") -> ?", integerProduct);
    table.add("quantized_conv", Family::Convolution, Plain,
              "onnx:ConvInteger(" + integers + window + "onnx:QLinearConv(" + scaled + ", bias=None" + window,
              integerConvolution);
}

} // namespace fuselens::ops
