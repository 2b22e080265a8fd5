#pragma once

#include "core/ir/graph.h"

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

namespace fuselens {

/// Hands out names that nothing in a graph has.
class FreshNames {
public:
    explicit FreshNames(const Graph& graph);

    /// The first free one of "base", "base_1", "base_2". An empty base gives a bare number past the highest in use, as
    /// the 2017 JIT and Concrete need.
    std::string take(std::string_view base);
    void reserve(const std::string& name);

private:
    std::unordered_set<std::string> taken_;
    std::unordered_map<std::string, std::size_t> nextSuffix_;
    std::size_t nextNumber_ = 1;
};

} // namespace fuselens
