#pragma once

#include "core/ir/attribute.h"

#include <complex>
#include <optional>
#include <string_view>

/// A complex number is a Word that holds Python's repr of it, without the brackets: "2j", "-0-2j", "1.5+nanj".
namespace fuselens::formats {

std::optional<std::complex<double>> parseComplex(std::string_view text);
Attribute complexWord(std::complex<double> number);

} // namespace fuselens::formats
