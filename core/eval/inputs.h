#pragma once

#include "core/base/limits.h"
#include "core/ir/graph.h"

#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace fuselens::eval {

/// What an evaluation starts from. An input or parameter takes its value from `tensors`, else from the graph's own
/// file, else at random. A random value depends only on the seed, the name, the type and the use that it is put to, so
/// two graphs of one lineage get the same.
struct Inputs {
    /// By the name of the value, or by the attribute's path: "conv1.weight" serves a get_attr or a module's call.
    std::map<std::string, Tensor, std::less<>> tensors{};
    std::uint64_t seed = 0;
    std::size_t memoryLimit = limits::defaultEvaluationBytes;
};

/// Reads each NAME.npy in `folder`, and each input_N.pb as the graph's Nth input. Throws Error for a folder or file
/// that cannot be read, and Unevaluable for a sound file that holds no tensor of numbers.
Inputs loadInputs(const std::string& folder, const Graph& graph);

/// The tensor that `inputs` has for an Input or Parameter node, or null.
const Tensor* findInput(const Inputs& inputs, const Graph& graph, NodeId node);

/// For a graph that was just read: declares the types of the given inputs, and stores the values of the given
/// parameters under "value". Symbolic extents stay. Throws Error where a tensor contradicts the declared type.
Graph attachInputs(Graph graph, const Inputs& inputs);

} // namespace fuselens::eval
