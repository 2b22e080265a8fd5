#pragma once

#include "core/analysis/dominators.h"
#include "core/passes/context.h"

#include <variant>

namespace fuselens::passes {

/// The nodes that compute a terminal from one integer.
struct LookupRegion {
    ValueId start;
    std::vector<NodeId> members;      ///< In program order, with the terminal last. Literals are left out.
    std::vector<NodeId> cellMovers{}; ///< Members that only an overruled guard has let in.
    std::optional<Refusal> overruled{};
};

/// Finds the regions of one block, as a pass walks down it. A node is variable if an input reaches it.
class LookupRegions {
public:
    static constexpr std::string_view severalInputs = "several-inputs";
    static constexpr std::string_view floatInput = "float-input";
    static constexpr std::string_view notElementwise = "not-elementwise";
    static constexpr std::string_view shapeChanges = "shape-changes";
    static constexpr std::string_view constantTooLarge = "constant-too-large";
    static constexpr std::string_view mutationBetween = "mutation-between";
    static constexpr std::string_view tooDeep = "too-deep";

    explicit LookupRegions(Context& context) : context_(context), graph_(context.graph()) {}

    /// Call for each node in program order, and for each new lookup.
    void add(NodeId node);

    bool isVariable(ValueId value) const { return dominators_.contains(graph_.producer(value)); }
    /// The distinct operands that are.
    std::vector<ValueId> variableOperands(NodeId node) const;

    /// `terminal` is variable, and has been added.
    std::variant<LookupRegion, Refusal> regionOf(NodeId terminal);

private:
    bool hasIntegerResult(NodeId node) const;
    Refusal explainMissingStart(NodeId terminal) const;
    std::optional<Refusal> objectionTo(NodeId member, NodeId start);
    std::optional<Refusal> objectionToConstant(ValueId constant, NodeId start) const;

    Context& context_;
    const Graph& graph_;
    analysis::Dominators dominators_;
    /// For each variable node, the nearest strict dominator with an integer result.
    std::unordered_map<NodeId, NodeId> starts_;
    std::unordered_map<NodeId, int> nesting_; ///< Of lookups.
    /// For a node and a start, an objection between them. Spares later terminals from finding it again.
    std::unordered_map<NodeId, std::pair<NodeId, Refusal>> blocked_;
};

/// Integers and booleans, which is all that an encrypted program has.
bool isIntegral(const Type& type);

} // namespace fuselens::passes
