#pragma once

#include "core/eval/inputs.h"

#include <array>
#include <unordered_map>

namespace fuselens::judge {

/// Inputs on which two graphs differ, and the numbers that show it.
struct Witness {
    /// What was run: both whole graphs, or only the region of a rewrite with its boundary as inputs. Each returns all
    /// that was compared.
    std::array<std::shared_ptr<const Graph>, 2> graphs{};
    /// By name. Those of a witness for the whole graph are the graph's own inputs and weights.
    eval::Inputs inputs{};
    bool isForWholeGraph = false;
    /// Whether `graphs` have smaller tensors than the real ones, and so may not be valid in their dialect.
    bool isShrunk = false;

    /// One element of the value that differs.
    struct Row {
        std::vector<std::int64_t> element;
        std::optional<double> operand; ///< The same element of `operandName`.
        double before = 0, after = 0;
        bool differs = false;
    };
    std::string valueName{};
    std::string operandName{}; ///< Empty unless each element follows from one element of that value.
    /// The largest differences first, and then an element that agrees. Empty if a type differs or the later graph
    /// raises.
    std::vector<Row> rows{};
    double shareDiffering = 0;
    /// Before and after, the first row's element of each node that has the shape of the value. The ids are those of the
    /// Trace.
    std::array<std::unordered_map<NodeId, double>, 2> atNodes{};
};

} // namespace fuselens::judge
