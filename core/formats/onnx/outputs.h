#pragma once

#include "core/ir/graph.h"

/// A model's callers know its outputs by name, so the writer keeps the name that was read at each place, whichever
/// value a pass has put there.
namespace fuselens::formats {

/// The top-level block of `after`, which the user has made of `before`, with those names brought up to date. They
/// follow their values as outputs come and go, and renaming a value renames its output.
Block withOutputNamesOf(const Graph& before, const Graph& after);

} // namespace fuselens::formats
