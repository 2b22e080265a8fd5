#pragma once

#include "core/ops/array/array.h"

#include <span>

/// The operations of `arith` and `math`, one element at a time.
namespace fuselens::ops::mlir {

/// A float or an integer; the operation knows which. An integer is held with its sign, and an i1 as 0 or 1.
union Scalar {
    double real;
    std::int64_t integer;
};

/// `bits` is the width of the first operand. A comparison finds its predicate in `c`.
using ScalarFunction = Scalar (*)(Scalar a, Scalar b, Scalar c, int bits);

struct ScalarOperation {
    std::string_view spelling; ///< "arith.addf"
    std::string_view name;     ///< Of its Definition.
    /// A letter for each operand: 'f' for a float, 'i' for an integer and 'a' for any.
    std::string_view operands;
    ScalarFunction function;
};

std::span<const ScalarOperation> scalarOperations();
/// Null if there is none.
const ScalarOperation* findScalarOperation(std::string_view spelling);

/// The low bits of an integer, as its dtype holds them.
std::int64_t wrapped(DType dtype, std::int64_t value);

std::vector<Scalar> scalarsOf(const Array& array);
Array arrayOf(DType dtype, const Dims& dims, std::span<const Scalar> elements);

} // namespace fuselens::ops::mlir
