#pragma once

#include "core/rewrite/rewriter.h"

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

/// Moves nodes into the body of a new node, and back out. Neither asks whether the result is a sound program.
namespace fuselens {

struct Outline {
    Form form = Form::Group;
    Symbol op{};                   ///< Also the stem of the new node's name.
    std::vector<NodeId> members{}; ///< Of one block, in program order. There is at least one.
    /// Members that stay where they are for their other users, the body getting a copy. With one, list those that it
    /// reads.
    std::unordered_set<NodeId> shared{};
    /// What the new node is to follow, which may be a member. With no block, the last member.
    Position position{};
    /// The new node's results, if not those that others read. Readers of any that are left out then dangle.
    std::vector<ValueId> results{};
};

/// Replaces the members by one node that runs them as its isolated body, and adds both to `step`. Members keep their
/// ids, and the new node takes over the values that others read, so that no user changes. The body gets its own copy
/// of each literal that it reads.
NodeId outline(Rewriter& rewriter, const Outline& plan, Step& step);

/// The nodes outside a plan that depend on a member which moves, and come ahead of the last member.
struct Stragglers {
    std::vector<NodeId> nodes{};   ///< In program order.
    std::vector<NodeId> between{}; ///< Those that a member depends on in turn, so that outlining would make a cycle.
};
Stragglers stragglersOf(const Graph& graph, const Outline& plan);
/// As outline(), and moves the stragglers to just after the new node.
NodeId outline(Rewriter& rewriter, const Outline& plan, const Stragglers& stragglers, Step& step);

/// Whether the node only spells out a constant: a Constant, or a TorchScript list of them.
bool isLiteral(const Graph& graph, NodeId node);

/// The inverse of outline(). Keep one for a run of calls: it remembers which names are in use.
class Inliner {
public:
    explicit Inliner(Rewriter& rewriter) : rewriter_(rewriter) {}

    /// Whether the node is a group, pattern or lookup whose body pairs off with its operands and results.
    static bool canInline(const Graph& graph, NodeId call);

    /// Puts the nodes of the body in the call's place, and returns them. They keep their ids, and their names where
    /// those are free.
    std::vector<NodeId> inlineBody(NodeId call);

private:
    using Names = std::unordered_set<std::string>;

    Names& namesAround(NodeId call);
    std::string claim(Names& names, const std::string& name);

    Rewriter& rewriter_;
    std::unordered_map<BlockId, Names> names_;
};

} // namespace fuselens
