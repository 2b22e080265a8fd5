#pragma once

#include "core/rewrite/step.h"

#include <functional>

namespace fuselens::fuzzing {

/// A graph that was read, and what a careless pass made of it.
struct GraphPair {
    Graph before, after;
    Step step; ///< Turns the one into the other.
};

/// The body of a fuzz target that starts from a graph in any format. The bytes also seed the changes to it.
int withPair(const std::uint8_t* data, std::size_t size, const std::function<void(const GraphPair&)>& check);

/// Throws, with both graphs, unless `holds`.
void require(bool holds, const std::string& claim, const GraphPair& pair);

} // namespace fuselens::fuzzing
