#pragma once

#include "core/ir/graph.h"

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace fuselens {

/// Hands out names that nothing in a graph has. It goes by NameTags, so on rare occasions it passes over a free name.
class FreshNames {
public:
    explicit FreshNames(const Graph& graph);

    /// The first free one of "base", "base_1", "base_2". An empty base gives a bare number past the highest in use, as
    /// the 2017 JIT and Concrete need.
    std::string take(std::string_view base);
    void reserve(const std::string& name) { insert(NameTag(name)); }

private:
    /// Whether the tag was free. That of the empty name never is.
    bool insert(NameTag tag);

    std::vector<NameTag> taken_; ///< Open addressing.
    std::size_t count_ = 0;
    std::unordered_map<std::string, std::size_t> nextSuffix_;
    std::size_t nextNumber_ = 1;
};

} // namespace fuselens
