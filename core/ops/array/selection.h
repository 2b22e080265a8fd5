#pragma once

#include "core/ops/array/cellwise.h"

#include <optional>

/// Reading and writing cells by index. A negative index counts from the end, and one out of range is a fault.
namespace fuselens::ops {

/// NumPy's advanced indices: for each leading axis an integer array, a boolean mask, or nothing for the whole axis.
using Indices = std::vector<std::optional<Array>>;

Array take(const Array& array, const Indices& indices);
/// Writes into `target` in index order, combining with what is there if `combine` is given.
void put(const Array& target, const Indices& indices, const Array& values, const CellRule* combine = nullptr);

/// Picks along one axis, which `index` then replaces: ONNX's Gather.
Indices alongAxis(const Array& array, std::int64_t axis, const Array& index);
/// Picks a cell for each cell of `index`, which has the same rank: torch.gather.
Indices perCell(const Array& array, std::int64_t axis, const Array& index);

/// The coordinates of the cells that are not zero, as [count, rank].
Array nonzero(const Array& array);
void requireIndices(const Array& index);

} // namespace fuselens::ops
