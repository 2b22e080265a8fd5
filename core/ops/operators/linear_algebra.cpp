// Inverses, determinants and linear systems.
#include "core/ops/operators/rules.h"

#define EIGEN_NO_DEBUG
#include <Eigen/Cholesky>
#include <Eigen/LU>

namespace fuselens::ops {

namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Dims batchOf(const Array& matrices)
{
    requireRank(matrices, "the matrix", 2, anyRank);
    requireFloating(matrices);
    return {matrices.dims().begin(), matrices.dims().end() - 2};
}

Dim sideOf(const Array& matrices)
{
    batchOf(matrices);
    return requireEqual(matrices.dim(-2), matrices.dim(-1), "the numbers of rows and of columns");
}

Dims followedBy(Dims batch, const Dims& last)
{
    batch.insert(batch.end(), last.begin(), last.end());
    return batch;
}

/// Gives `compute` each pair of broadcast matrices. Its results, which are shaped `dims`, are stacked.
Array forEachMatrix(const Array& a, const Array& b, const Dims& dims,
                    const std::function<Matrix(const Matrix&, const Matrix&)>& compute)
{
    requireSameDType(a, b);
    const Dims batch = broadcast(batchOf(a), batchOf(b));
    countFlops(product(batch) * a.dim(-2) * a.dim(-1) * b.dim(-1)); // The order of every such method.
    const Array result = Array::blank(DType::F64, followedBy(batch, dims), context().evaluating());
    if (result.hasCells() && !result.count().is(0)) {
        const auto matricesOf = [&](const Array& array) {
            const std::int64_t rows = array.dim(-2).number();
            const std::int64_t columns = array.dim(-1).number();
            return [=, all = expand(array, followedBy(batch, {rows, columns})).reals()](std::int64_t i) {
                return Matrix(Eigen::Map<const Matrix>(all.data() + i * rows * columns, rows, columns));
            };
        };
        const auto first = matricesOf(a);
        const auto second = matricesOf(b);
        for (std::int64_t i = 0; i < product(batch).number(); ++i) {
            context().progress.check();
            const Matrix each = compute(first(i), second(i));
            std::copy_n(each.data(), each.size(), result.data<double>() + i * each.size());
        }
    }
    return cast(result, a.dtype());
}

/// The operators whose names end in _ex also give LAPACK's status, which is 0 for all that is computed here.
Array statusFor(const Array& matrices)
{
    return full(batchOf(matrices), 0, DType::I32);
}

Array solved(const Array& a, const Array& b)
{
    const Dim side = requireEqual(sideOf(a), b.dim(-2), "the numbers of rows");
    return forEachMatrix(a, b, {side, b.dim(-1)}, [](const Matrix& left, const Matrix& right) -> Matrix {
        const Eigen::PartialPivLU<Matrix> factors(left);
        if ((factors.matrixLU().diagonal().array() == 0).any())
            unsupported("a singular matrix");
        return factors.solve(right);
    });
}

Array identityFor(const Array& matrices)
{
    return cast(equal(unsqueeze(iota(sideOf(matrices)), 1), iota(sideOf(matrices))), matrices.dtype());
}

Array flipped(const Array& matrices, bool wanted = true)
{
    return wanted ? transpose(matrices, -1, -2) : matrices;
}

/// With zeros outside the lower triangle.
Array lowerPart(const Array& matrices, bool unitDiagonal = false)
{
    const Array columns = iota(sideOf(matrices));
    const Array lower = where(unsqueeze(columns, 1) >= columns, matrices, 0);
    return unitDiagonal ? where(equal(unsqueeze(columns, 1), columns), 1, lower) : lower;
}

Datum inverse(const Args& args)
{
    const Array result = solved(args.input(), identityFor(args.input()));
    return args.given("check_errors") ? Datum::results({result, statusFor(result)}) : result;
}

Datum solve(const Args& args)
{
    const Array a = args.input();
    const Array b = args.tensor("B");
    const bool onRight = !args.flag("left");
    const bool isVector = b.rank() == 1 || b.dims() == followedBy(batchOf(a), {a.dim(-1)});
    const Array result = isVector ? select(solved(a, unsqueeze(b, -1)), -1, 0)
                                  : flipped(solved(flipped(a, onRight), flipped(b, onRight)), onRight);
    if (!args.given("check_errors"))
        return result;
    // The kernel also gives the factors and their pivots, for its gradient.
    const bool isKernel = args.call().signature()->name.starts_with('_');
    return Datum::results(isKernel ? Data{result, Datum(), Datum(), statusFor(a)} : Data{result, statusFor(a)});
}

Datum solveTriangular(const Args& args)
{
    const bool upper = args.flag("upper");
    const bool onRight = !args.flag("left");
    const Array a = flipped(lowerPart(flipped(args.input(), upper), args.flag("unitriangular")), upper);
    return flipped(solved(flipped(a, onRight), flipped(args.tensor("B"), onRight)), onRight);
}

Datum cholesky(const Args& args)
{
    const Array a = flipped(args.input(), args.flag("upper"));
    const Array lower = forEachMatrix(a, a, {sideOf(a), sideOf(a)}, [](const Matrix& matrix, const Matrix&) -> Matrix {
        const Eigen::LLT<Matrix> factors(matrix);
        if (factors.info() != Eigen::Success)
            unsupported("a matrix that is not positive definite");
        return factors.matrixL();
    });
    const Array result = flipped(lower, args.flag("upper"));
    return args.given("check_errors") ? Datum::results({result, statusFor(a)}) : result;
}

/// Solves with a matrix that is given by its Cholesky factor, or without a right-hand side inverts it.
Datum solveByCholesky(const Args& args)
{
    const Array lower = lowerPart(flipped(args.input(), args.flag("upper")));
    return solved(flipped(lower), solved(lower, args.given("B") ? args.tensor("B") : identityFor(lower)));
}

Datum logDeterminant(const Args& args)
{
    sideOf(args.input());
    const Array both = forEachMatrix(args.input(), args.input(), {2}, [](const Matrix& matrix, const Matrix&) {
        Matrix signAndLog(1, 2);
        signAndLog << 1, 0;
        if (matrix.size() > 0) {
            const Eigen::PartialPivLU<Matrix> factors(matrix);
            const Eigen::ArrayXd pivots = factors.matrixLU().diagonal();
            signAndLog << static_cast<double>(factors.permutationP().determinant()) * pivots.sign().prod(),
                pivots.abs().log().sum();
        }
        return signAndLog;
    });
    Data results{copyOf(select(both, -1, 0)), copyOf(select(both, -1, 1))};
    if (args.call().is("logdet"))
        return results[1].array() + log(results[0].array());
    results.resize(args.call().signature()->name.starts_with('_') ? 4 : 2);
    return Datum::results(std::move(results));
}

Datum checkErrors(const Args& args)
{
    if (context().evaluating() && !nonzero(args.input()).dim(0).is(0))
        shapeFault(fmt::format("{} failed", args.text("api_name")));
    return Datum::none();
}

} // namespace

void enterLinearAlgebra(Table& table)
{
    const auto add = [&](const char* name, const char* signatures, Rule rule) {
        table.add(name, Family::Matrix, Plain, signatures, rule);
    };
    add("inverse", "inverse(self); linalg_inv(A>input); linalg_inv_ex(A>input, check_errors=False) -> inverse, info",
        inverse);
    add("solve",
        "linalg_solve(A>input, B, left=True);"
        "linalg_solve_ex|_linalg_solve_ex(A>input, B, left=True, check_errors=False) -> ?",
        solve);
    add("solve_triangular", "linalg_solve_triangular(self, B, upper, left=True, unitriangular=False)", solveTriangular);
    add("cholesky",
        "cholesky|linalg_cholesky(self, upper=False); linalg_cholesky_ex(self, upper=False, check_errors=False) -> L, "
        "info",
        cholesky);
    add("cholesky_solve", "cholesky_solve(self>B, input2>input, upper=False)", solveByCholesky);
    add("cholesky_inverse", "cholesky_inverse(self, upper=False)", solveByCholesky);
    add("slogdet",
        "slogdet(self) -> sign, logabsdet; linalg_slogdet(A>input) -> sign, logabsdet; _linalg_slogdet(A>input) -> ?",
        logDeterminant);
    add("logdet", "logdet(self)", logDeterminant);
    table.add("check_errors", Family::Structure, Effect | Bookkeeping,
              "_linalg_check_errors(info>input, api_name, is_matrix)", checkErrors);
}

} // namespace fuselens::ops
