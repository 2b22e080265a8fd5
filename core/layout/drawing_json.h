#pragma once

#include "core/layout/diagram.h"

#include <string>

namespace fuselens::layout {

/// {nodes: [{name, x, y, w, h, inlined}], edges: [{from, to, stub}]}. A box that is no node also has a `kind`:
/// "ghost", "outside" or "group". A line that passes rows has `via`, its point in each.
std::string toJson(const Drawing& drawing, const Diagram& diagram);

} // namespace fuselens::layout
