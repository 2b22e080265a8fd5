#pragma once

#include "core/passes/kernels/work.h"

#include <span>

namespace fuselens::passes {

/// Whether some nodes can be one loop nest, and how.
///
/// The outer loop goes over rows, and an inner loop over a row's elements. A value that depends on no reduction can be
/// computed wherever it is wanted. One that does exists only while its row is being worked on, and so can be read only
/// in that row.
struct LoopNest {
    static constexpr std::string_view otherReduction = "other-reduction", otherRows = "other-rows",
                                      otherSize = "other-size", scatters = "scatters";

    struct Member {
        const Work* work = nullptr;
        bool isStored = false;
        std::vector<int> producers{}; ///< For each Read, the member that makes it; -1 if it is loaded.
    };

    /// The members come in program order.
    explicit LoopNest(std::span<const Member> members);

    Rows rows{};              ///< Empty for a single loop.
    std::string_view guard{}; ///< Why there is no such nest; empty if there is.
    NodeId blame{}, other{};  ///< The node that does not fit, and the one that it does not fit with.

private:
    bool fits(std::span<const Member> members, bool unrollsAll);
    bool storesFit(std::span<const Member> members);
    bool refuse(std::string_view why, NodeId node, NodeId with);
};

} // namespace fuselens::passes
