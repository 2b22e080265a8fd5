#pragma once

#include "core/trace/pipeline.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The user's own changes. They are plain data that goes by names, so they can be saved, and made again when an
/// earlier stage has changed. Each is one Step, and may leave the graph broken.
namespace fuselens::trace {

struct NodeName {
    std::string name;           ///< Qualified.
    std::size_t occurrence = 0; ///< How many earlier nodes have the same name.

    bool operator==(const NodeName&) const = default;
};

/// Both cost one call of bearersOf. nodesNamed gives no id for a name that the graph lacks.
std::vector<NodeName> namesOf(const Graph& graph, const std::vector<NodeId>& nodes);
std::vector<NodeId> nodesNamed(const Graph& graph, const std::vector<NodeName>& names);

struct EditCommand {
    enum class Verb : std::uint8_t {
        Add,          ///< `text` is an operator's name, "input" or "constant". It reads `nodes`.
        Connect,      ///< Result `result` of nodes[0] becomes operand `slot` of nodes[1], or a further operand.
        Delete,       ///< Their users are left with a missing operand.
        Bypass,       ///< Their users read their first operand instead.
        Rename,       ///< To `text`.
        SetOperator,  ///< `text` is an operator's name, or a spelling to use as it is.
        SetArguments, ///< `text` is a list of what argumentTexts gives.
        SetType,      ///< Of result `result`. `text` is as `.flg` spells it, or empty for none.
        MarkOutput,
        UnmarkOutput,
        Reorder, ///< Moves what nodes[0] reads ahead of it.
        Paste,   ///< `text` is a fragment, which goes in the block of `nodes`, or at the top level.
        Fuse,
        Unfuse,
        SetModule,    ///< `text` is the class and settings of a submodule: "Conv2d(3, 64, kernel_size=7)".
        RenameResult, ///< Result `result` of nodes[0], or that operand if it is the output, to `text`.
    };

    Verb verb = Verb::Add;
    std::vector<NodeName> nodes{};
    std::string text{};
    std::size_t result = 0;
    std::size_t slot = 0;

    bool operator==(const EditCommand&) const = default;
};

/// As saved: "add", "set-operator".
std::string_view nameOf(EditCommand::Verb verb);
std::optional<EditCommand::Verb> verbNamed(std::string_view name);

std::shared_ptr<const Action> actionFor(EditCommand command);
Stage editStage(std::string name, std::shared_ptr<const Action> action);
/// Throws Error.
Stage restoreEditStage(std::string name, const SavedStage& saved);
/// As a workspace holds them: a pair of name and occurrence each.
Attribute savedNames(const std::vector<NodeName>& names);
std::vector<NodeName> restoredNames(const Arguments& items);

/// Turns whatever graph it meets into `target`, keeping the nodes that they have in common.
std::shared_ptr<const Action> replacementBy(std::shared_ptr<const Graph> target);

/// An FX graph that returns nothing, to build on.
Graph emptyGraph();

} // namespace fuselens::trace
