#pragma once

#include "core/ops/array/array.h"

#include <optional>

/// Views and copies. Axes may be negative, and every function faults on arguments that do not fit.
namespace fuselens::ops {

/// Writes `source`, broadcast and converted, into the cells that `target` views. They may overlap.
void assign(const Array& target, const Array& source);
/// Contiguous, in new storage.
Array copyOf(const Array& array);
/// These two give `array` itself where nothing has to change.
Array contiguous(const Array& array);
Array cast(const Array& array, DType dtype);
/// New cells for a result, laid out in the same order as `model` where that has the same shape, as PyTorch does.
Array blankLike(const Array& model, DType dtype, Dims dims, bool wanted);

Array full(Dims dims, const Array& value, DType dtype);
/// 0, 1, 2 and so on, as i64.
Array iota(Dim count);

Dims broadcast(const Dims& a, const Dims& b);
Array expand(const Array& array, const Dims& dims);
Array permute(const Array& array, const Ints& order);
Array transpose(const Array& array, std::int64_t a, std::int64_t b);
Array moveAxis(const Array& array, std::int64_t from, std::int64_t to);
/// A view where the strides allow one. One extent may be -1.
Array reshape(const Array& array, Dims dims);
Array flatten(const Array& array, std::int64_t first = 0, std::int64_t last = -1);
/// Replaces one axis by several, of which one may be -1.
Array unflatten(const Array& array, std::int64_t axis, Dims parts);
Array unsqueeze(const Array& array, std::int64_t axis);
/// Puts a vector along `axis` of `rank` dimensions.
Array along(const Array& vector, int axis, int rank);

/// `length` cells from `start`, `step` apart. The caller has checked the bounds.
Array stepped(const Array& array, int axis, Dim start, Dim length, std::int64_t step);
Array narrow(const Array& array, std::int64_t axis, Dim start, Dim length);
/// By Python's rules.
Array slice(const Array& array, std::int64_t axis, std::optional<Dim> start, std::optional<Dim> stop,
            std::int64_t step = 1);
Array select(const Array& array, std::int64_t axis, Dim index);
/// A view, unlike torch.flip.
Array flip(const Array& array, std::int64_t axis);
/// The diagonal becomes the last axis.
Array diagonal(const Array& array, std::int64_t offset, std::int64_t a, std::int64_t b);

Arrays split(const Array& array, std::int64_t axis, const Dims& lengths);
/// The arrays must have one dtype.
Array concatenate(const Arrays& arrays, std::int64_t axis);
Array stack(Arrays arrays, std::int64_t axis);
/// An amount for each axis; a negative one crops.
Array padded(const Array& array, const Dims& before, const Dims& after, const Array& value);

/// Faults unless the rank lies in this range.
void requireRank(const Array& array, std::string_view what, int lowest, int highest);
/// Faults with "`what` 3 and 5 differ".
Dim requireEqual(Dim a, Dim b, std::string_view what);
void requireSameDType(const Array& a, const Array& b);

} // namespace fuselens::ops
