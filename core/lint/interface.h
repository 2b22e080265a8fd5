#pragma once

#include "core/lint/finding.h"

#include <unordered_map>
#include <vector>

namespace fuselens::analysis {
class Types;
}

namespace fuselens::lint {

/// What a graph returns, flattened, for the rule `interface`.
class Interface {
public:
    Interface(const Graph& graph, const analysis::Types& types);

    /// Catches up with a Step, and reports how that changed the outputs. It reads every output only if the return was
    /// edited; otherwise only those among `values`.
    std::vector<Finding> update(const Graph& graph, const analysis::Types& types, const std::vector<ValueId>& values,
                                bool returnEdited);

private:
    struct Leaf {
        std::optional<std::uint32_t> slot;
        Type type;
    };

    bool present_ = false;
    std::vector<Leaf> leaves_;
    std::unordered_multimap<ValueId, std::size_t> leavesOfValue_;
};

} // namespace fuselens::lint
