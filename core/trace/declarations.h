#pragma once

#include "core/ir/graph.h"

#include <map>
#include <string>
#include <vector>

namespace fuselens::trace {

/// What the user says of a graph that its dump leaves out.
struct Declarations {
    std::map<std::string, std::string> types{}; ///< A value's name, and its type as `.flg` spells it: "f32[2,3]".
    std::map<std::string, std::string>
        modules{}; ///< A submodule's path or its node's name, and "Conv2d" or "ReLU(inplace=True)".

    bool operator==(const Declarations&) const = default;
};

/// Reads "Conv2d" or "torch.nn.ReLU(inplace=True)". Throws Error.
std::shared_ptr<const Module> parseModule(const std::string& text);

/// For a graph that was just read. Names that it lacks are passed over, since a later dump may have lost them.
/// Throws Error for a type or class that cannot be read.
Graph declare(Graph graph, const Declarations& declarations);

/// Throws an Error, with the nearest name, if the graph lacks any of the declared names.
void requireDeclaredNames(const Graph& graph, const Declarations& declarations);

} // namespace fuselens::trace
