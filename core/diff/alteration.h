#pragma once

#include "core/diff/rewrites.h"

namespace fuselens::trace {

/// What the changes at a paired node come to.
struct Alteration {
    bool content = false; ///< Another operator, argument, weight or result.
    bool type = false;
    bool wiring = false;    ///< It reads another tensor, or stands elsewhere in an order that matters.
    bool constants = false; ///< It reads other constants, which hold the same values.
    bool defaults = false;  ///< A default was written out, or left out.

    bool matters() const { return content || type || wiring; }
};

/// For a node of the later graph that has a counterpart.
Alteration alterationOf(const Difference& difference, NodeId after);

/// Whether both are constants whose elements are known and equal.
bool holdSameConstant(const Difference& difference, ValueId before, ValueId after);

} // namespace fuselens::trace
