#include "core/ops/array/minifloat.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace fuselens::ops {

const Minifloat& Minifloat::of(DType dtype)
{
    static constexpr Minifloat half{16, 10, 15, Specials::Ieee};
    static constexpr Minifloat brain{16, 7, 127, Specials::Ieee};
    static constexpr Minifloat e4m3{8, 3, 7, Specials::FiniteNan};
    static constexpr Minifloat e4m3Unsigned{8, 3, 8, Specials::UnsignedZero};
    static constexpr Minifloat e5m2{8, 2, 15, Specials::Ieee};
    static constexpr Minifloat e5m2Unsigned{8, 2, 16, Specials::UnsignedZero};
    switch (dtype) {
    case DType::BF16:
        return brain;
    case DType::F8E4M3FN:
        return e4m3;
    case DType::F8E4M3FNUZ:
        return e4m3Unsigned;
    case DType::F8E5M2:
        return e5m2;
    case DType::F8E5M2FNUZ:
        return e5m2Unsigned;
    default:
        return half;
    }
}

std::uint32_t Minifloat::largestCode() const
{
    if (specials == Specials::Ieee)
        return signBit() - (1U << mantissaBits) - 1;
    return signBit() - (specials == Specials::FiniteNan ? 2 : 1);
}

double Minifloat::decode(std::uint32_t code) const
{
    const std::uint32_t magnitude = code & (signBit() - 1);
    const double sign = (code & signBit()) != 0 ? -1 : 1;
    if (specials == Specials::Ieee && magnitude == largestCode() + 1)
        return sign * std::numeric_limits<double>::infinity();
    if (magnitude > largestCode() || (specials == Specials::UnsignedZero && code == signBit()))
        return std::numeric_limits<double>::quiet_NaN();
    const int exponent = static_cast<int>(magnitude >> mantissaBits);
    const std::uint32_t mantissa = magnitude & ((1U << mantissaBits) - 1);
    const std::uint32_t leading = exponent > 0 ? 1U << mantissaBits : 0;
    return sign * std::ldexp(leading + mantissa, std::max(exponent, 1) - bias - mantissaBits);
}

std::uint32_t Minifloat::encode(double value) const
{
    const std::uint32_t nan = specials == Specials::UnsignedZero ? signBit() : signBit() - 1;
    if (std::isnan(value))
        return nan;
    const std::uint32_t sign = std::signbit(value) ? signBit() : 0;
    double magnitude = std::abs(value);
    if (magnitude > 0 && std::isfinite(magnitude)) {
        // A mantissa that rounds up to the next power of two carries into the exponent by itself.
        const int exponent = std::max(std::ilogb(magnitude), 1 - bias);
        magnitude = std::nearbyint(std::ldexp(magnitude, mantissaBits - exponent))
            + std::ldexp(exponent + bias - 1, mantissaBits);
    }
    if (magnitude > largestCode())
        return specials == Specials::Ieee ? sign | (largestCode() + 1) : nan;
    if (magnitude == 0 && specials == Specials::UnsignedZero)
        return 0;
    return sign | static_cast<std::uint32_t>(magnitude);
}

} // namespace fuselens::ops
