#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fuselens::ops::mlir {

struct AffineExpression {
    enum class Kind : std::uint8_t { Number, Input, Add, Subtract, Multiply, Modulo, FloorDivide, CeilDivide };

    Kind kind = Kind::Number;
    std::int64_t number = 0;               ///< Or the index of the input.
    std::vector<AffineExpression> sides{}; ///< Two, for an operation.
};

/// "(d0, d1)[s0] -> (d0 + s0, d1 floordiv 2)", or the integer set "(d0) : (d0 - 2 >= 0)".
struct AffineMap {
    /// Faults on any other text.
    explicit AffineMap(std::string_view text);

    std::size_t inputs = 0; ///< The dimensions, and then the symbols.
    std::vector<AffineExpression> results;
    std::vector<bool> isEquality; ///< Of a set: whether each result has to be zero, and not merely at least that.
};

/// Where the extent of a dimension can be read: the first map, and the result in it, that is just that dimension.
std::optional<std::pair<std::size_t, std::size_t>> placeOfDimension(const std::vector<AffineMap>& maps,
                                                                    std::size_t dimension);

} // namespace fuselens::ops::mlir
