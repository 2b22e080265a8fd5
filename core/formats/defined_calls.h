#pragma once

#include "core/ir/graph.h"

/// A call of an unknown operator that the user has defined keeps its spelling and arguments, and runs the definition as
/// a subroutine. Only `.flg` saves that body.
namespace fuselens::formats {

/// In the `declared` list of such a node.
inline constexpr std::string_view definedKey = "defined";

/// With each such call as its file had it. Ids stay.
Graph withoutDefinitions(const Graph& graph);

} // namespace fuselens::formats
