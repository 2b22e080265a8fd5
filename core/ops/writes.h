#pragma once

#include "core/ops/call.h"

/// What in-place calls change, beyond the elements of Call::written().
namespace fuselens::ops {

/// Every value that an InPlace call writes: one, or the whole list of a _foreach_ operator.
std::vector<ValueId> valuesWrittenBy(const Call& call);

/// Whether it is unsqueeze_, t_ or the like, which gives its operand itself another shape.
inline bool reshapesInPlace(const Call& call)
{
    return call.has(InPlace) && call.has(View);
}

/// What `user` gets by reading `value`: the result of the last call that reshaped it in place, or else `value`.
ValueId asReshapedFor(const Graph& graph, ValueId value, NodeId user);

/// The values that are the very same tensor as `value`, because an in-place call returns what it is given.
std::vector<ValueId> otherNamesOf(const Graph& graph, ValueId value);

/// Whether a later call may write the storage of the call's "input" or of its result.
bool isWrittenLater(const Call& call);

} // namespace fuselens::ops
