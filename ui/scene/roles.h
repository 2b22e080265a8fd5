#pragma once

#include "core/analysis/types.h"

/// What the top-level operators of a model are there for, as far as a first picture needs to know.
namespace fuselens::ui {

/// By node: whether it only works out sizes or asserts something, and no output returns it.
std::vector<bool> sizeArithmeticOf(const Graph& graph, const analysis::Types& types);

/// By node: the path of the innermost module that it is known to belong to, such as "layers.0.mlp.gate_proj".
std::vector<Symbol> leafModulesOf(const Graph& graph, const analysis::Types& types);

} // namespace fuselens::ui
