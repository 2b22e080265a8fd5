// Matrix products.
#include "core/ops/array/product.h"
#include "core/ops/operators/activations.h"
#include "core/ops/operators/rules.h"

namespace fuselens::ops {

namespace {

/// For the spellings that take operands of one rank alone.
Array ofRank(const Array& operand, int rank)
{
    requireRank(operand, "each operand", rank, rank);
    return operand.isRanked() ? operand : Array::typed(operand.dtype(), Dims(static_cast<std::size_t>(rank)));
}

Array strictProduct(const Array& a, const Array& b, int rank)
{
    const Array left = ofRank(a, rank);
    const Array right = ofRank(b, rank);
    if (rank == 3)
        requireEqual(left.dim(0), right.dim(0), "the batch sizes");
    return matmul(left, right);
}

Datum multiply(const Args& args)
{
    if (args.given("rank"))
        return strictProduct(args.input(), args.tensor("other"), static_cast<int>(args.integer("rank")));
    return matmul(args.input(), args.tensor("other"));
}

Array scaledBy(const Array& array, const Args& args, std::string_view factor)
{
    return args.number(factor) == 1
        ? array
        : cast(array * (isFloat(array.dtype()) ? Array(args.number(factor)) : Array(args.integer(factor))),
               array.dtype());
}

/// alpha times `product`, plus beta times `addend`.
Array accumulate(const Array& product, const std::optional<Array>& addend, const Args& args)
{
    Array scaled = scaledBy(product, args, "alpha");
    if (!addend)
        return scaled;
    const Array term = expand(*addend, product.dims());
    const bool isIgnored = args.number("beta") == 0 || term.dtype() == DType::Unknown;
    return isIgnored ? scaled : scaled + scaledBy(term, args, "beta");
}

Datum multiplyAndAdd(const Args& args)
{
    const int rank = args.call().is("addmm") ? 2 : 3;
    const Array product = strictProduct(args.tensor("mat1"), args.tensor("mat2"), rank);
    return accumulate(args.call().is("addbmm") ? sum(product, {0}, false) : product, args.input(), args);
}

Array transposedIf(const Array& matrix, bool transposed)
{
    return transposed && matrix.rank() > 1 ? transpose(matrix, -1, -2) : matrix;
}

Datum gemm(const Args& args)
{
    const Array product = matmul(transposedIf(ofRank(args.input(), 2), args.flag("transA")),
                                 transposedIf(ofRank(args.tensor("weight"), 2), args.flag("transB")));
    Reals parameters;
    for (const char* name : {"activation_alpha", "activation_beta"}) {
        if (args.given(name))
            parameters.push_back(args.number(name));
    }
    return activate(accumulate(product, args.optionalTensor("bias"), args), args.text("activation"), parameters);
}

Datum fusedMatMul(const Args& args)
{
    const auto prepared = [&](const char* name, const char* batchFlag, const char* flag) {
        const Array operand = args.tensor(name);
        return transposedIf(args.flag(batchFlag) ? moveAxis(operand, 0, -2) : operand, args.flag(flag));
    };
    return scaledBy(matmul(prepared("input", "transBatchA", "transA"), prepared("other", "transBatchB", "transB")),
                    args, "alpha");
}

Datum linearModule(const Args& args)
{
    const Dim outputs = args.size("out_features");
    const Array weight = args.state("weight", {outputs, args.size("in_features")}, Role::Weight);
    return linear(args.input(), weight,
                  args.flag("has_bias") ? std::optional(args.state("bias", {outputs}, Role::Bias)) : std::nullopt);
}

Datum einsumRule(const Args& args)
{
    if (!args["equation"].isText())
        throw Undecided{};
    Arrays operands = args.tensors("tensors");
    const DType dtype = promote(operands);
    for (Array& operand : operands)
        operand = cast(operand, dtype);
    return einsum(args.text("equation"), operands);
}

Refinement refineEinsum(const Call& call)
{
    // With one operand and nothing to sum, it is a permutation or a diagonal.
    return {.added = call.operands("tensors").size() == 1 ? Container : Plain};
}

Datum tensordotRule(const Args& args)
{
    const Array a = args.input();
    const Array b = args.tensor("other");
    if (args.given("dims_self"))
        return tensordot(a, b, args.integers("dims_self"), args.integers("dims_other"));
    if (args["dims"].isSequence() && args["dims"].items().size() == 2) {
        const Data& lists = args["dims"].items();
        return tensordot(a, b, numbersOf(lists[0].sizes()), numbersOf(lists[1].sizes()));
    }
    const std::int64_t count = args.integer("dims");
    if (count < 0 || count > std::min(a.rank(), b.rank()))
        shapeFault(fmt::format("it cannot contract {} dimensions", count));
    Ints leading = axesFrom(b);
    leading.resize(static_cast<std::size_t>(count));
    return tensordot(a, b, axesFrom(a, a.rank() - static_cast<int>(count)), leading);
}

Datum numpyDot(const Args& args)
{
    const Array a = args.input();
    const Array b = args.tensor("other");
    const DType dtype = promote({a, b});
    if (args.call().signature()->name == "matmul")
        return matmul(cast(a, dtype), cast(b, dtype));
    if (a.rank() == 0 || b.rank() == 0)
        return a * b;
    return tensordot(cast(a, dtype), cast(b, dtype), {-1}, {b.rank() == 1 ? 0 : -2});
}

Datum cross(const Args& args)
{
    const Array a = args.input();
    const Array b = args.tensor("other");
    const bool findsAxis = !args.given("dim") || (context().dialect == Dialect::Jit2017 && args.integer("dim") < 0);
    const Ints shape = findsAxis ? a.shape() : Ints();
    const std::int64_t axis = findsAxis ? std::ranges::find(shape, 3) - shape.begin() : args.integer("dim");
    const auto turned = [&](const Array& vectors, int by) {
        requireEqual(vectors.dim(axis), 3, "the extents");
        return concatenate({slice(vectors, axis, by, {}), slice(vectors, axis, {}, by)}, axis);
    };
    return turned(a, 1) * turned(b, 2) - turned(a, 2) * turned(b, 1);
}

double determinantOf(double* cells, std::int64_t size)
{
    double result = 1;
    const auto row = [&](std::int64_t i) { return cells + i * size; };
    for (std::int64_t k = 0; k < size && result != 0; ++k) {
        context().progress.check();
        std::int64_t pivot = k;
        for (std::int64_t i = k + 1; i < size; ++i)
            pivot = std::abs(row(i)[k]) > std::abs(row(pivot)[k]) ? i : pivot;
        if (pivot != k)
            std::swap_ranges(row(k), row(k) + size, row(pivot));
        result *= pivot != k ? -row(k)[k] : row(k)[k];
        for (std::int64_t i = k + 1; i < size; ++i) {
            const double factor = row(i)[k] / row(k)[k];
            for (std::int64_t j = k; j < size; ++j)
                row(i)[j] -= factor * row(k)[j];
        }
    }
    return result;
}

Datum determinant(const Args& args)
{
    const Array input = args.input();
    const Dim size = requireEqual(input.dim(-2), input.dim(-1), "the rows and columns");
    const Dims dims = reducedDims(input, {-2, -1}, false);
    if (lacksNumbers(input))
        return Array::typed(input.dtype(), dims);
    Reals cells = input.reals();
    Reals results(static_cast<std::size_t>(product(dims).number()));
    for (std::int64_t i = 0; i < std::ssize(results); ++i)
        results[i] = determinantOf(cells.data() + i * (size * size).number(), size.number());
    return Array::of(input.dtype(), dims, results);
}

} // namespace

void enterMatrices(Table& table)
{
    const auto add = [&](const char* name, const std::string& signatures, Rule rule) {
        return table.add(name, Family::Matrix, Plain, signatures, rule);
    };
    const std::string gemmArguments = "self~, weight~, bias~=None / alpha=1, beta=1, transA=0, transB=0, broadcast=0";
    add("matmul",
        "matmul|linalg_matmul|op:matmul|onnx:MatMul(self, other); mm(self, mat2>other, !rank=2); bmm(self, mat2>other, "
        "!rank=3);"
        "mv(self, vec>other); dot|vdot(self, tensor>other, !rank=1)",
        multiply)
        .also("np:matmul|np:dot(self, other)", numpyDot);
    add("linear", "linear(input, weight, bias=None)",
        [](const Args& args) -> Datum {
            return linear(args.input(), args.tensor("weight"), args.optionalTensor("bias"));
        })
        .also("nn:Linear|nn:NonDynamicallyQuantizableLinear(self / in_features, out_features, bias>has_bias=True)",
              linearModule)
        .also("onnx:Gemm(" + gemmArguments + ")", gemm);
    add("fused_gemm",
        "onnx:com.microsoft::FusedGemm(" + gemmArguments
            + ", activation=None, activation_alpha=None, activation_beta=None)",
        gemm);
    add("fused_matmul",
        "onnx:com.microsoft::FusedMatMul|onnx:com.microsoft::TransposeMatMul(self, other / alpha=1, transA=0, "
        "transB=0, transBatchA=0, transBatchB=0)",
        fusedMatMul);
    add("addmm", "addmm(self~, mat1~, mat2~, beta=1, alpha=1)", multiplyAndAdd);
    add("baddbmm", "baddbmm(self~, batch1>mat1~, batch2>mat2~, beta=1, alpha=1)", multiplyAndAdd);
    add("addbmm", "addbmm(self~, batch1>mat1~, batch2>mat2~, beta=1, alpha=1)", multiplyAndAdd);
    add("addmv", "addmv(self~, mat~, vec~, beta=1, alpha=1)", [](const Args& args) -> Datum {
        return accumulate(matmul(ofRank(args.tensor("mat"), 2), ofRank(args.tensor("vec"), 1)), args.input(), args);
    });
    add("addr", "addr(self, vec1, vec2, beta=1, alpha=1)", [](const Args& args) -> Datum {
        return accumulate(unsqueeze(ofRank(args.tensor("vec1"), 1), 1) * ofRank(args.tensor("vec2"), 1), args.input(),
                          args);
    });
    add("outer", "outer|ger(self, vec2>other) -> ?", [](const Args& args) -> Datum {
        return unsqueeze(ofRank(args.input(), 1), 1) * ofRank(args.tensor("other"), 1);
    });
    table.add("einsum", Family::Matrix, Plain,
              "einsum(equation, *tensors, path=None); onnx:Einsum(*tensors~ / equation)", einsumRule, refineEinsum);
    add("tensordot", "tensordot(self, other, dims=2); tensordot(self, other, dims_self, dims_other)", tensordotRule);
    add("cross", "cross(self, other, dim=None); linalg_cross(self, other, dim=-1)", cross);
    add("det", "det|linalg_det|onnx:Det(self)", determinant);
}

} // namespace fuselens::ops
