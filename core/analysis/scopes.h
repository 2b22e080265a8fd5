#pragma once

#include "core/base/progress.h"
#include "core/ir/graph.h"

#include <string>
#include <vector>

namespace fuselens::analysis {

/// The operators of the top-level block as a tree of parts, each an unbroken run of the program. Parts follow module
/// scopes, and where there are none, whatever repeats. A very long run with neither is sliced.
struct Architecture {
    static constexpr std::uint32_t whole = 0;

    struct Part {
        std::string title; ///< "self_attn", "layers.3", "block"
        std::string path;  ///< "model.layers.3.self_attn"; where no scope is known, the names of its ends.
        bool isScope = false;
        std::uint32_t parent = whole;
        std::uint32_t first = 0,
                      last = 0;    ///< Its operators are those from number `first` up to, not including, `last`.
        std::size_t signature = 0; ///< Equal for parts that have the same operators in the same order.
        std::vector<std::uint32_t> children{};

        std::size_t size() const { return last - first; }
    };

    std::vector<Part> parts;           ///< The whole comes first, and each part ahead of those in it.
    std::vector<std::uint32_t> partOf; ///< By node, the innermost part; the whole for all but top-level operators.
};

/// Near-linear.
Architecture architectureOf(const Graph& graph, const Progress& progress = {});

} // namespace fuselens::analysis
