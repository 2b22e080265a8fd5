#include "core/diagnosis/accuracy/loss.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace fuselens::accuracy {

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

} // namespace

void Loss::add(double expected, double actual)
{
    if (areMaskFills(expected, actual))
        return;
    if (!std::isfinite(expected) || !std::isfinite(actual)) {
        ++(std::isfinite(expected) ? overflows : skipped);
        return;
    }
    const double error = actual - expected;
    signal += expected * expected;
    noise += error * error;
    energy += actual * actual;
    product += expected * actual;
    largest = std::max(largest, std::abs(error));
    ++count;
}

double Loss::finiteRatio() const
{
    if (noise == 0)
        return count == 0 && overflows > 0 ? 1 : 0;
    return signal > 0 ? noise / signal : 1;
}

double Loss::ratio() const
{
    return overflows > 0 ? infinity : finiteRatio();
}

double Loss::sqnr() const
{
    return decibelsOf(ratio());
}

double Loss::cosine() const
{
    if (ratio() == 0)
        return 1;
    return overflows > 0 || signal == 0 || energy == 0 ? 0 : std::min(product / std::sqrt(signal * energy), 1.0);
}

double Loss::maxError() const
{
    return overflows > 0 ? infinity : largest;
}

double decibelsOf(double ratio)
{
    return 10 * std::log10(1 / ratio);
}

std::string decibelText(double decibels)
{
    if (std::isfinite(decibels))
        return fmt::format("{:.1f} dB", decibels);
    return decibels > 0 ? "exact" : "not finite";
}

} // namespace fuselens::accuracy
