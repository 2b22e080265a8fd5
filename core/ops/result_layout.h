#pragma once

#include "core/ops/args.h"
#include "core/ops/array/memory_format.h"

/// The strides that PyTorch gives to an operator's results, which decide whether a later `view` runs.
namespace fuselens::ops {

/// What the argument "memory_format" asks for.
MemoryFormat formatAskedFor(const Args& args, MemoryFormat fallback);

/// Lays out the new tensors in what a rule gave. Where the layout depends on the device, the dump's own is preferred.
void layOutResult(Datum& result, const Args& args);

/// Whether the call is a `view`, which refuses memory that `reshape` would copy.
bool refusesToCopy(const Call& call);

/// Whether the strides that evaluation gives to `value` are PyTorch's, given those of the graph's inputs.
bool hasSureStrides(const Graph& graph, ValueId value);

/// Whether the strides that `operand` declares rule out a view of it that has the shape of `result`.
bool declaresNoView(const Type& operand, const Type& result);

/// Whether the declared strides give several elements one place.
bool declaresExpanded(const Type& type);

} // namespace fuselens::ops
