// The operators that onnxruntime's quantisers write, and those into which it fuses quantise and dequantise nodes.
#include "core/ops/array/product.h"
#include "core/ops/operators/quantization.h"
#include "core/ops/operators/rules.h"

namespace fuselens::ops {

namespace {

/// A scale or a zero point of one element applies to all, whatever its rank.
Array asParameter(const Array& array)
{
    return array.isRanked() && array.count().is(1) ? reshape(array, {}) : array;
}

Array scaleOf(const Args& args, const std::string& name)
{
    return asParameter(widened(args.tensor(name + "_scale")));
}

Array zeroOf(const Args& args, const std::string& name)
{
    return args.given(name + "_zero") ? asParameter(args.tensor(name + "_zero")) : 0;
}

Array centred(const Array& levels, const Array& zero, DType dtype)
{
    return cast(levels, dtype) - cast(zero, dtype);
}

Array realOf(const Args& args, const std::string& name)
{
    return centred(args.tensor(name), zeroOf(args, name), DType::F32) * scaleOf(args, name);
}

Array requantized(const Args& args, const Array& values, DType dtype)
{
    return quantized(values / scaleOf(args, "result"), zeroOf(args, "result"), dtype);
}

/// The sums are exact, as in 32-bit integers, but come from the faster kernel for floats.
Array integerProduct(const Array& a, const Array& zeroOfA, const Array& b, const Array& zeroOfB)
{
    return matmul(centred(a, zeroOfA, DType::F64), centred(b, zeroOfB, DType::F64));
}

Array withBias(const Args& args, const Array& product, DType dtype)
{
    return cast(args.given("bias") ? product + widened(args.tensor("bias")) : product, dtype);
}

Datum scaledProduct(const Args& args)
{
    const Quantized left = args.given("input_scale")
        ? Quantized{args.input(), scaleOf(args, "input"), zeroOf(args, "input")}
        : quantizedToFit(args.input());
    const Array sums = integerProduct(left.levels, left.zero, args.tensor("other"), zeroOf(args, "other"));
    return withBias(args, cast(sums, DType::F32) * (left.scale * scaleOf(args, "other")),
                    args.tensor("other_scale").dtype());
}

Datum quantizedGemm(const Args& args)
{
    const auto matrix = [&](const char* name, const char* flag) {
        const Array given = args.tensor(name);
        requireRank(given, "each matrix", 2, 2);
        return args.flag(flag) ? transpose(given, 0, 1) : given;
    };
    Array sums = integerProduct(matrix("input", "transA"), zeroOf(args, "input"), matrix("other", "transB"),
                                zeroOf(args, "other"));
    if (args.given("bias"))
        sums = sums + cast(args.tensor("bias"), DType::F64);
    const Array product =
        cast(sums, DType::F32) * (scaleOf(args, "input") * scaleOf(args, "other") * args.number("alpha"));
    return args.given("result_scale") ? requantized(args, product, args.dtype("result_zero", args.input().dtype()))
                                      : product;
}

/// Each byte of the last axis becomes the numbers that it holds, the lowest bits first.
Array unpacked(const Array& bytes, std::int64_t bits)
{
    if (bits != 2 && bits != 4 && bits != 8)
        unsupported(fmt::format("numbers of {} bits", bits));
    const std::int64_t perByte = 8 / bits;
    Ints fields;
    for (std::int64_t byte = 0; byte < 256; ++byte) {
        for (std::int64_t field = 0; field < perByte; ++field)
            fields.push_back((byte >> (field * bits)) & ((std::int64_t{1} << bits) - 1));
    }
    return flatten(take(Array::of(DType::F32, {256, perByte}, fields), {cast(bytes, DType::I64)}), -2);
}

/// The block that each of `count` places is in.
Array blocksOf(Dim count, std::int64_t blockSize)
{
    return cast(cast(iota(count), DType::F64) / blockSize, DType::I64);
}

std::int64_t blockSizeOf(const Args& args)
{
    if (args.integer("block_size") <= 0)
        shapeFault("the block size must be positive");
    return args.integer("block_size");
}

/// As [N, K].
Array blockWeight(const Args& args)
{
    const Dim rows = args.size("N");
    const Dim columns = args.size("K");
    const std::int64_t blockSize = blockSizeOf(args);
    const Dim blocks = ceilDivide(columns, blockSize);
    const std::int64_t bits = args.integer("bits");
    const Array scales = reshape(widened(args.tensor("other_scale")), {rows, blocks});
    const Array bytes = reshape(args.tensor("other"), {rows, floorDivide(blocks * blockSize * bits, 8)});
    if (!context().evaluating())
        return Array::typed(DType::F32, {rows, columns});
    Array zeros = full({rows, blocks}, std::exp2(bits - 1), DType::F32);
    if (const std::optional<Array> given = args.optionalTensor("other_zero")) {
        const Array perRow = reshape(*given, {rows, -1});
        zeros = narrow(isFloat(given->dtype()) ? widened(perRow) : unpacked(perRow, bits), 1, 0, blocks);
    }
    const Array levels = unpacked(bytes, bits);
    if (args.given("groups")) {
        const Indices groups{std::nullopt, narrow(cast(args.tensor("groups"), DType::I64), 0, 0, columns)};
        return (narrow(levels, 1, 0, columns) - take(zeros, groups)) * take(scales, groups);
    }
    const Array weight = (unflatten(levels, 1, {blocks, blockSize}) - unsqueeze(zeros, 2)) * unsqueeze(scales, 2);
    return narrow(flatten(weight, 1), 1, 0, columns);
}

Datum blockProduct(const Args& args)
{
    const Array input = args.input();
    return withBias(args, matmul(cast(input, DType::F32), transpose(blockWeight(args), 0, 1)), input.dtype());
}

Datum gatherBlocks(const Args& args)
{
    const Array data = args.input();
    const int axis = data.axis(args.integer("quantize_axis"));
    const int gathered = data.axis(args.integer("gather_axis"));
    const Array index = cast(args.tensor("index"), DType::I64);
    const std::int64_t bits = args.integer("bits");
    const bool isPacked = data.dtype() == DType::U8;
    if (axis == gathered || (isPacked && axis + 1 != data.rank()))
        unsupported("blocks along the gathered axis, or bytes that are not packed along the blocks");
    // Only the rows that are gathered are expanded, since the table is a model's largest.
    const auto rows = [&](const Array& table) { return take(table, alongAxis(table, gathered, index)); };
    const auto numbers = [&](const Array& table) {
        return isPacked ? unpacked(rows(table), bits) : cast(rows(table), DType::F32);
    };
    const Array levels = numbers(data);
    const int spread = axis < gathered ? axis : axis + index.rank() - 1;
    const auto perElement = [&](const Array& perBlock) {
        return take(perBlock, alongAxis(perBlock, spread, blocksOf(levels.dim(spread), blockSizeOf(args))));
    };
    const Array zeros = args.given("input_zero") ? perElement(numbers(args.tensor("input_zero")))
                                                 : Array(isPacked ? std::exp2(bits - 1) : 0.0);
    const Array scales = args.tensor("input_scale");
    return cast((levels - zeros) * perElement(widened(rows(scales))), scales.dtype());
}

/// Runs the rule of a standard operator with this call's arguments, but on another input, whose channels come second.
Array asStandard(std::string_view name, const Args& args, const Array& input)
{
    const bool moves = args.given("channels_last") && args.flag("channels_last");
    Data arguments = args.all();
    arguments.front() = moves ? moveAxis(input, -1, 1) : input;
    const Rule rule = Table::instance().spelled("onnx", name).front()->rule;
    const Array result = rule(Args(args.call(), std::move(arguments), args.machine())).array();
    return moves ? contiguous(moveAxis(result, 1, -1)) : result;
}

/// For QLinearNAME, which is the standard operator NAME between a dequantiser and a quantiser.
Datum betweenQuantisers(const Args& args)
{
    constexpr std::string_view prefix = "com.microsoft::QLinear";
    const std::string_view name = std::string_view(args.call().signature()->name).substr(prefix.size());
    return requantized(args, asStandard(name, args, realOf(args, "input")), args.input().dtype());
}

Datum quantizedSoftmax(const Args& args)
{
    const Array input = realOf(args, "input");
    const int axis = input.axis(args.integer("dim"));
    const Array rows = args.integer("opset") < 13 ? flatten(input, axis) : input;
    return requantized(args, reshape(softmax(rows, axis), input.dims()), args.input().dtype());
}

Datum quantizedConcatenation(const Args& args)
{
    const Arrays triples = args.tensors("tensors");
    if (triples.empty() || triples.size() % 3 != 0)
        conventionFault("each tensor must come with a scale and a zero point");
    Arrays parts;
    for (std::size_t at = 0; at < triples.size(); at += 3)
        parts.push_back(centred(triples[at], asParameter(triples[at + 2]), DType::F32) * asParameter(triples[at + 1]));
    return requantized(args, concatenate(parts, args.integer("dim")), triples.front().dtype());
}

void enterProducts(Table& table)
{
    const auto add = [&](const char* name, const std::string& signature, Rule rule) {
        table.add(name, Family::Matrix, Plain, "onnx:com.microsoft::" + signature, rule);
    };
    add("quantized_matmul",
        "MatMulIntegerToFloat(self, other, input_scale, other_scale, input_zero=None, other_zero=None, bias=None) -> ?",
        scaledProduct);
    add("quantized_matmul", "MatMulInteger16(self, other) -> ?", [](const Args& args) -> Datum {
        const bool isUnsigned = args.input().dtype() == DType::U16 && args.tensor("other").dtype() == DType::U16;
        return cast(matmul(cast(args.input(), DType::I64), cast(args.tensor("other"), DType::I64)),
                    isUnsigned ? DType::U32 : DType::I32);
    });
    add("dynamic_quantized_matmul", "DynamicQuantizeMatMul(self~, other, other_scale~, other_zero=None, bias~=None)",
        scaledProduct);
    add("quantized_linear",
        "QGemm(self, input_scale, input_zero, other, other_scale, other_zero, bias=None, result_scale=None, "
        "result_zero=None / alpha=1, transA=0, transB=0) -> ?",
        quantizedGemm);
    add("block_quantized_matmul",
        "MatMulNBits(self~, other, other_scale~, other_zero=None, groups=None, bias~=None / K, N, block_size, bits=4, "
        "accuracy_level=0)",
        blockProduct);
}

void enterQLinearFamily(Table& table)
{
    const auto add = [&](const char* name, Family family, const std::string& signature, Rule rule) {
        table.add(name, family, Plain, "onnx:com.microsoft::QLinear" + signature + " -> ?", rule);
    };
    const std::string first = "self~, input_scale, input_zero~=None, ";
    const std::string second = "other~, other_scale, other_zero~=None, ";
    const std::string result = "result_scale, result_zero~=None";
    add("quantized_add", Family::Elementwise, "Add(" + first + second + result + ")", [](const Args& args) -> Datum {
        return requantized(args, realOf(args, "input") + realOf(args, "other"), args.input().dtype());
    });
    add("quantized_mul", Family::Elementwise, "Mul(" + first + second + result + ")", [](const Args& args) -> Datum {
        return requantized(args, realOf(args, "input") * realOf(args, "other"), args.input().dtype());
    });
    add("quantized_where", Family::Elementwise, "Where(condition, " + first + second + result + ")",
        [](const Args& args) -> Datum {
            return requantized(args, where(args.tensor("condition"), realOf(args, "input"), realOf(args, "other")),
                               args.input().dtype());
        });
    add("quantized_sigmoid", Family::Activation, "Sigmoid(" + first + result + ")", [](const Args& args) -> Datum {
        return requantized(args, sigmoid(realOf(args, "input")), args.input().dtype());
    });
    add("quantized_leaky_relu", Family::Activation, "LeakyRelu(" + first + result + " / alpha>negative_slope=0.01)",
        betweenQuantisers);
    add("quantized_softmax", Family::Normalization, "Softmax(" + first + result + " / opset, axis>dim=-1)",
        quantizedSoftmax);
    add("quantized_avg_pool", Family::Pooling,
        "AveragePool(" + first + result
            + " / kernel_shape>kernel_size, strides>stride=None, pads=None, auto_pad=None, ceil_mode=0, "
              "count_include_pad=0, channels_last=0)",
        betweenQuantisers);
    add("quantized_global_avg_pool", Family::Pooling, "GlobalAveragePool(" + first + result + " / channels_last=0)",
        betweenQuantisers);
    add("quantized_cat", Family::Layout, "Concat(result_scale, result_zero, *tensors / axis>dim)",
        quantizedConcatenation);
    add("quantized_conv", Family::Convolution,
        "Conv(self, input_scale, input_zero, other, other_scale, other_zero, result_scale, result_zero, bias=None / "
        "kernel_shape=None, strides>stride=None, pads=None, auto_pad=None, dilations>dilation=None, group>groups=1, "
        "channels_last=0)",
        [](const Args& args) -> Datum { return asStandard("QLinearConv", args, args.input()); });
}

} // namespace

void enterRuntimeQuantization(Table& table)
{
    enterProducts(table);
    enterQLinearFamily(table);
    table.add("block_quantized_gather", Family::Indexing, Plain,
              "onnx:com.microsoft::GatherBlockQuantized(self, index, input_scale, input_zero=None / bits=4, "
              "block_size=128, gather_axis=0, quantize_axis=1) -> ?",
              gatherBlocks);
}

} // namespace fuselens::ops
