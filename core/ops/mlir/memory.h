#pragma once

#include "core/ir/graph.h"
#include "core/ops/array/array.h"

#include <bit>

/// MLIR's memrefs. One is an Array whose elements the operations change in place.
namespace fuselens::ops::mlir {

bool isBuffer(const Type& type);
/// `f32` or `index`, as against `tensor<f32>`.
bool isScalar(const Type& type);

/// Whether the operations of a function can affect each other in ways that their operands do not show: through
/// buffers, pointers or branches. Only the whole of such a function has a meaning.
bool dependsOnOrder(const Graph& graph, BlockId function);

/// Whether an operation has a meaning here, given the right attributes.
bool isKnown(Symbol operation);
/// Whether the graph has operations that cannot be run at other sizes than those of their declared types.
bool statesItsSizes(const Graph& graph);

/// The argument that says what a loop nest computes. Two nests for which it differs are not one nest.
inline constexpr std::string_view summaryKey = "computes";

/// The name that the file has for a buffer, whichever version of its content the value stands for.
std::string_view bufferName(const Value& value);
/// Separates that name from the number of the version.
inline constexpr char versionMark = '\'';

/// The node that begins each block of a region but the first. Its operands are the branches that lead there.
inline constexpr std::string_view blockLabel = "block";
bool beginsBlock(const Graph& graph, const Node& node);

/// What elements hold until something writes them. The NaN keeps its payload in a float.
inline constexpr std::uint64_t unwrittenRealBits = 0x7FFD'A5A5'A000'0000U;
inline constexpr std::int64_t unwrittenInteger = -0x5A5A'5A5A'5A5A'5A5A;

inline bool isUnwritten(double element)
{
    return std::bit_cast<std::uint64_t>(element) == unwrittenRealBits;
}

/// Marks all of the array's storage as not written.
void forget(const Array& array);

} // namespace fuselens::ops::mlir
