#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace fuselens::analysis {

/// `count` copies of one run of `period` tokens, back to back.
struct Repeat {
    std::size_t start = 0, period = 0, count = 0;

    std::size_t end() const { return start + period * count; }
    bool operator==(const Repeat&) const = default;
};

/// The repeats of at least `shortest` tokens that cover most of a sequence, in order and not overlapping. Where a
/// repeat could start at several places, it starts where `cutWidths`, which has an entry for each token, is least.
/// Linear.
std::vector<Repeat> findRepeats(std::span<const std::size_t> tokens, std::span<const std::uint32_t> cutWidths,
                                std::size_t shortest);

} // namespace fuselens::analysis
