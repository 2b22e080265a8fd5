#include "core/formats/text/complex_literal.h"

#include "core/formats/text/strings.h"

#include <cmath>

namespace fuselens::formats {

std::optional<std::complex<double>> parseComplex(std::string_view text)
{
    if (!text.ends_with('j'))
        return std::nullopt;
    text.remove_suffix(1);
    std::size_t sign = text.find_last_of("+-");
    if (sign != nowhere && sign > 0 && text[sign - 1] == 'e')
        sign = text.find_last_of("+-", sign - 1);
    const bool hasReal = sign != nowhere && sign > 0;
    const auto real = hasReal ? parseReal(text.substr(0, sign)) : 0.0;
    const auto imaginary = parseReal(hasReal ? text.substr(sign + (text[sign] == '+' ? 1 : 0)) : text);
    return real && imaginary ? std::optional(std::complex(*real, *imaginary)) : std::nullopt;
}

Attribute complexWord(std::complex<double> number)
{
    const auto digits = [](double part) {
        const std::string text = floatText(part);
        return text.ends_with(".0") ? text.substr(0, text.size() - 2) : text;
    };
    const std::string imaginary = digits(number.imag()) + "j";
    if (number.real() == 0 && !std::signbit(number.real()))
        return Attribute::word(imaginary);
    return Attribute::word(digits(number.real()) + (imaginary.starts_with('-') ? "" : "+") + imaginary);
}

} // namespace fuselens::formats
