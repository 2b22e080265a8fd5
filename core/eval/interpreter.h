#pragma once

#include "core/base/progress.h"
#include "core/eval/inputs.h"

#include <functional>
#include <vector>

/// Results are Attributes: a Tensor, a number, None, or a List of those. Every function here throws Unevaluable,
/// naming the operator, type or input that is in the way, and throws Cancelled.
namespace fuselens::eval {

/// Gets a copy of each value as it is made, inputs and the insides of bodies included.
using Observer = std::function<void(NodeId node, ValueId value, const Attribute& content)>;

/// Runs the graph, and returns its outputs with tuples, lists and dictionaries flattened.
std::vector<Attribute> evaluate(const Graph& graph, const Inputs& inputs, const Progress& progress = {},
                                const Observer& observer = {});

/// One value as it is when it is made, running only what it depends on. In a loop, that of the last turn.
Attribute evaluateValue(const Graph& graph, ValueId value, const Inputs& inputs, const Progress& progress = {});

/// The results of one node, for folding constants. `contentOf` gives each operand and capture. Makes up no weights.
std::vector<Attribute> evaluateNode(const Graph& graph, NodeId node, const std::function<Attribute(ValueId)>& contentOf,
                                    const Progress& progress = {});

} // namespace fuselens::eval
