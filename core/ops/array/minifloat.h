#pragma once

#include "core/ir/dtype.h"

#include <cstdint>

namespace fuselens::ops {

/// A floating-point format of 8 or 16 bits.
struct Minifloat {
    enum class Specials : std::uint8_t {
        Ieee,         ///< The top exponent holds infinity and NaN.
        FiniteNan,    ///< No infinity; all ones is NaN.
        UnsignedZero, ///< No infinity; negative zero is NaN.
    };

    int bits;
    int mantissaBits;
    int bias;
    Specials specials;

    static const Minifloat& of(DType dtype);

    double decode(std::uint32_t code) const;
    /// To nearest, ties to even. What is too large becomes infinity, or NaN where the format has none.
    std::uint32_t encode(double value) const;
    double round(double value) const { return decode(encode(value)); }
    double largest() const { return decode(largestCode()); }

private:
    std::uint32_t signBit() const { return 1U << (bits - 1); }
    std::uint32_t largestCode() const;
};

} // namespace fuselens::ops
