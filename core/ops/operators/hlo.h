#pragma once

#include "core/ops/operators/rules.h"

#include <functional>

/// What the rules of XLA's operators share. StableHLO's operators bind to the same rules.
namespace fuselens::ops::hlo {

/// HLO gives several results as one tuple, and StableHLO one by one.
Datum packed(const Args& args, const Arrays& results);

/// Faults in inference only, since evaluation runs a scalar computation on whole arrays at once.
void requireSameShape(const Array& a, const Array& b);
/// Faults unless each is an axis below `rank`, and none comes twice.
void requireAxes(const Ints& axes, std::size_t rank, std::string_view what);
/// The axes below `rank` that are in neither list.
Ints otherAxes(int rank, const Ints& a, const Ints& b = {});

/// The same bytes as other elements.
Array reinterpreted(const Array& array, DType dtype, const Dims& dims);

/// Runs a computation over scalars on arrays of one shape, and gives arrays of that shape.
Arrays applyBody(const Args& args, std::size_t body, const Arrays& operands);
/// If the body only adds, multiplies or the like its two parameters, the rule for that.
const CellRule* ruleOfBody(const Args& args, std::size_t body);
/// For inference: shows the body one scalar of each dtype, and faults unless it gives `results` scalars.
void inferBody(const Args& args, std::size_t body, const Arrays& operands, std::size_t results);

/// Combines each update, in row-major order, with the element of the flat targets at its place. -1 is no place.
void combineAt(const Args& args, std::size_t body, const Arrays& targets, const Ints& places, const Arrays& updates);

/// With `interior[axis]` copies of `value` between neighbours, and then the edges.
Array dilatedAndPadded(const Array& array, const Ints& low, const Ints& high, const Ints& interior, const Array& value);
/// Of "1_2x0_0": the numbers of each axis, of which there must be between `least` and `most`.
std::vector<Ints> numbersByAxis(std::string_view text, std::size_t least, std::size_t most);

/// "{size=3x3 stride=2x2 pad=1_1x1_1}"
struct WindowSpec {
    WindowSpec(std::string_view text, std::size_t rank);

    Ints size, stride, low, high, baseDilation, dilation, reversal;
};

/// Visits each index of a shape in row-major order.
void forEachIndex(const Ints& shape, const std::function<void(const Ints& index)>& visit);

} // namespace fuselens::ops::hlo
