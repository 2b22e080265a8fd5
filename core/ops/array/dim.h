#pragma once

#include "core/ir/type.h"

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace fuselens::ops {

/// An integer that is a number, a polynomial in symbols, or unknown. It fits in one int64 cell, so an ONNX shape tensor
/// can carry symbols through Gather and Concat.
class Dim {
public:
    Dim() = default;
    /// Takes the code() of any Dim as well as a number.
    Dim(std::int64_t number) : code_(number) {}
    explicit Dim(const Extent& extent);

    bool isNumber() const { return code_ < unknownCode || code_ > lastCode; }
    bool isUnknown() const { return code_ == unknownCode; }
    bool is(std::int64_t number) const { return code_ == number; }
    /// Throws Undecided if it is no number.
    std::int64_t number() const;
    std::int64_t code() const { return code_; }
    Extent extent() const;

    /// Compares spellings, as Extent does.
    bool operator==(const Dim&) const = default;

private:
    friend class SymbolTable;
    static constexpr std::int64_t unknownCode = std::numeric_limits<std::int64_t>::min() + 0x5A3C'0000'0000;
    static constexpr std::int64_t lastCode = unknownCode + 0xFFFF'FFFF;

    std::int64_t code_ = unknownCode;
};

using Dims = std::vector<Dim>;
using Ints = std::vector<std::int64_t>;

// Whatever overflows, or divides by zero, is unknown.
Dim operator+(Dim a, Dim b);
Dim operator-(Dim a, Dim b);
Dim operator*(Dim a, Dim b);
Dim floorDivide(Dim a, Dim b);
Dim ceilDivide(Dim a, Dim b);
Dim modulo(Dim a, Dim b);
Dim least(Dim a, Dim b);
Dim greatest(Dim a, Dim b);
Dim product(const Dims& dims, std::size_t first = 0, std::size_t last = std::numeric_limits<std::size_t>::max());

/// Whether they are certainly unequal.
inline bool differ(Dim a, Dim b)
{
    return a.isNumber() && b.isNumber() && a != b;
}

/// Of two that must be equal, the one that says more.
inline Dim surer(Dim a, Dim b)
{
    return a.isUnknown() || b.isNumber() ? b : a;
}

Dims dimsOf(const Ints& numbers);
/// Throws Undecided unless all are numbers.
Ints numbersOf(const Dims& dims);

std::string toString(Dim dim);
std::string toString(const Dims& dims); ///< "[2,s0]"

} // namespace fuselens::ops
