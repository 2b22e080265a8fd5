#pragma once

#include "core/formats/mlir/parser.h"

namespace fuselens::formats::mlir {

/// The control flow between the blocks of a region.
class Branches {
public:
    explicit Branches(const Region& region);

    const std::vector<std::size_t>& predecessors(std::size_t block) const { return predecessors_[block]; }
    bool hasSuccessors(std::size_t block) const { return !successors_[block].empty(); }
    /// The blocks as they are printed, unless one comes ahead of a block that dominates it.
    const std::vector<std::size_t>& order() const { return order_; }
    /// Whether every path to `block` goes through `earlier`. That holds for a block which nothing reaches.
    bool dominates(std::size_t earlier, std::size_t block) const;

private:
    std::vector<std::size_t> postOrder() const;

    std::vector<std::vector<std::size_t>> successors_, predecessors_;
    std::vector<std::size_t> order_;
    std::vector<std::size_t> dominator_,
        rank_; ///< The nearest one; and the place in post-order. Both `nowhere` if it is not reached.
};

} // namespace fuselens::formats::mlir
