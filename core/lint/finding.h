#pragma once

#include "core/base/chunked_vector.h"
#include "core/ir/graph.h"

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fuselens::lint {

enum class Severity : std::uint8_t { Error, Warning };

/// "error", "warning"
std::string_view nameOf(Severity severity);

struct Finding {
    std::string_view rule; ///< Text that lasts as long as the program.
    Severity severity = Severity::Error;
    NodeId node{};                       ///< No id only where the graph has no node to blame.
    std::optional<std::uint32_t> slot{}; ///< The guilty operand, if one is.
    std::vector<NodeId> related{};       ///< The definition, the other user.
    std::string message{};               ///< A sentence with the actual names and types.

    bool isError() const { return severity == Severity::Error; }
    bool operator==(const Finding&) const = default;
};

/// The order of every list of findings: errors first, then program order.
bool listedFirst(const Graph& graph, const Finding& a, const Finding& b);

/// All the findings on one graph, by node. A copy is a cheap snapshot.
class Findings {
public:
    using List = std::shared_ptr<const std::vector<Finding>>; ///< Null for none.

    /// What a Step did to the findings at one node.
    struct Change {
        NodeId node;
        List before, after;
    };

    /// With no id, those on the graph as a whole.
    const std::vector<Finding>& at(NodeId node) const;
    /// In the order of listedFirst.
    std::vector<Finding> all(const Graph& graph) const;

    std::size_t errorCount() const { return errors_; }
    std::size_t warningCount() const { return warnings_; }

    /// Replaces those at a node, and returns what was there.
    List set(NodeId node, List findings);

private:
    ChunkedVector<List> lists_; ///< Index 0 is the whole graph's.
    std::size_t errors_ = 0;
    std::size_t warnings_ = 0;
};

} // namespace fuselens::lint
