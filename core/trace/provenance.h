#pragma once

#include "core/trace/trace.h"

#include <optional>
#include <string>
#include <vector>

/// Where a node came from and what became of it. Both questions cost the size of the Steps that they pass.
namespace fuselens::trace {

/// A node of the graph at one position.
struct NodeAt {
    std::size_t position = 0;
    NodeId node;
    std::string name;
};

struct Origin {
    std::optional<std::size_t> step{};    ///< The index of the Step that made it; nothing if the input has it.
    std::vector<NodeAt> madeFrom{};       ///< What that Step consumed.
    std::vector<NodeAt> roots{};          ///< The nodes of the input that it goes back to.
    std::vector<std::string> sources{};   ///< Its own source line and those of its roots, each once.
    std::vector<std::size_t> changedBy{}; ///< The earlier Steps that changed it in place.
};

struct Fate {
    std::optional<std::size_t> step{};    ///< The index of the Step that consumes it; nothing if it lasts to the end.
    std::vector<NodeAt> became{};         ///< What stands in its place after that Step; none if it was only removed.
    std::vector<NodeAt> heirs{};          ///< The nodes of the output that go back to it.
    std::vector<std::size_t> changedBy{}; ///< The later Steps that change it in place.
};

/// `node` must be in the graph at `position`.
Origin originOf(const std::shared_ptr<const Trace>& trace, std::size_t position, NodeId node);
Fate fateOf(const std::shared_ptr<const Trace>& trace, std::size_t position, NodeId node);

} // namespace fuselens::trace
