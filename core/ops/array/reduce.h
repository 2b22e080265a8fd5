#pragma once

#include "core/ops/array/cellwise.h"

namespace fuselens::ops {

/// 0 to rank - 1, from `first`.
Ints axesFrom(const Array& array, int first = 0);
/// The shape that is left. Faults on an axis that is out of range or repeated.
Dims reducedDims(const Array& array, const Ints& axes, bool keep);

/// Folds `rule` over the axes, in double precision or int64, and rounds once to the array's dtype. An empty fold gives
/// `identity`, and is a fault without one.
Array fold(const CellRule& rule, const Array& array, const Ints& axes, bool keep, std::optional<double> identity);
Array sum(const Array& array, const Ints& axes, bool keep);
Array mean(const Array& array, const Ints& axes, bool keep);
Array amax(const Array& array, const Ints& axes, bool keep);
Array variance(const Array& array, const Ints& axes, bool keep, double correction = 0);
Array softmax(const Array& array, std::int64_t axis);
Array logSoftmax(const Array& array, std::int64_t axis);
Array logSumExp(const Array& array, const Ints& axes, bool keep);
/// The extent of the axes together, as a number for arithmetic.
Array countAlong(const Array& array, const Ints& axes);

/// The running fold along an axis.
Array scan(const CellRule& rule, const Array& array, std::int64_t axis);
/// The index of the first greatest or least cell along an axis, which is kept. NaN wins.
Array argExtreme(const Array& array, std::int64_t axis, bool greatest);
/// Stable, with NaN as the greatest.
Array argSort(const Array& array, std::int64_t axis, bool descending);
/// The indices along an axis, so ordered that the one at `place` is where a sort would put it. Among equal cells it is
/// the one that torch's CPU kernel finds.
Array argPartition(const Array& array, std::int64_t axis, std::int64_t place);

} // namespace fuselens::ops
