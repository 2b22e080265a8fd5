#pragma once

#include <cstddef>
#include <string>

namespace fuselens::accuracy {

/// Whether both are what a mask adds to the scores that it hides, which each precision spells with another number.
inline bool areMaskFills(double expected, double actual)
{
    return expected <= -1e9 && actual <= -9e3;
}

/// How far some numbers are from those that were expected. The sums cover the elements that are finite on both sides.
struct Loss {
    double signal = 0, noise = 0; ///< Sums of squares, of what was expected and of the error.
    double energy = 0, product = 0;
    double largest = 0;
    std::size_t count = 0;
    std::size_t overflows = 0; ///< Elements that are infinite or NaN, and should not be.
    std::size_t skipped = 0;   ///< Those that were infinite or NaN to begin with.

    void add(double expected, double actual);

    /// Noise over signal, among the finite elements.
    double finiteRatio() const;
    /// The same, but infinite after an overflow.
    double ratio() const;
    double sqnr() const;
    double cosine() const;
    double maxError() const;
};

/// From noise over signal.
double decibelsOf(double ratio);
/// "28.4 dB", "exact", "not finite"
std::string decibelText(double decibels);

} // namespace fuselens::accuracy
