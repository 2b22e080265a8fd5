#pragma once

#include "core/passes/scalars/linear_node.h"

namespace fuselens::passes {

/// A tree of linear nodes, in which each but the root has one user. Scaling a value by c scales the root by c raised to
/// that value's exponent.
struct ScalarGroup {
    struct Member {
        LinearNode linear;
        double exponent = 1;
        bool inDenominator = false;
        std::size_t user = 0; ///< Its place in `members`; the root names itself.
    };
    /// A value that a member reads from outside the group.
    struct Leaf {
        ValueId value;
        std::size_t user;
        double exponent;
    };

    std::vector<Member> members; ///< The root first, and every user ahead of what it reads.
    std::vector<Leaf> leaves;
    std::vector<std::size_t> scalars; ///< The places of the members that apply a literal number.
};

/// Replaces the group's scalar nodes by at most one, as a Step, if that is a gain and the guards allow it.
void collectFactor(Context& context, const ScalarGroup& group);
/// The same, for many groups in turn. `returned` starts as returnedStorages(), and is kept up to date.
void collectFactor(Context& context, const ScalarGroup& group, std::vector<bool>& returned);

namespace scalar_guards {
inline constexpr std::string_view singleUse = "single-use";
inline constexpr std::string_view mutationBetween = "mutation-between";
inline constexpr std::string_view wouldAlias = "would-alias";
} // namespace scalar_guards

} // namespace fuselens::passes
