#pragma once

#include "core/analysis/types.h"

#include <cstdint>
#include <string>
#include <vector>

namespace fuselens::passes {

struct IntegerRange {
    std::int64_t low = 0, high = 0;

    bool isSigned() const { return low < 0; }
    /// The fewest that hold it, the sign included.
    int bits() const;
};

/// What a lookup computes, for every integer that its operand can be.
struct LookupTable {
    IntegerRange input, output;
    /// Whether `input` comes from every combination of the graph's inputs, rather than from a sample of them.
    bool exact = true;
    /// All of `input`, or evenly spaced points of it if it has more than 4,096.
    std::vector<std::int64_t> points;
    /// An entry for each point. A tensor constant gives each cell a table of its own; equal ones are listed once.
    std::vector<std::vector<std::int64_t>> tables;
};

/// The printed width of a computed node may be a placeholder, so the operand's range is measured from the widths of the
/// graph's inputs. Throws Unevaluable.
LookupTable tabulate(const Graph& graph, const analysis::Types& types, NodeId lookup, const Progress& progress = {});

} // namespace fuselens::passes
