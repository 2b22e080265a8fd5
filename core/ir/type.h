#pragma once

#include "core/base/symbol.h"
#include "core/ir/dtype.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace fuselens {

/// The length of one dimension: a number, a symbolic expression such as "2*s27 - 1", or unknown.
class Extent {
public:
    Extent() = default;
    Extent(std::int64_t number) : number_(number < 0 ? -1 : number) {} ///< A negative number means unknown.
    explicit Extent(Symbol expression) : expression_(expression) {}

    bool isNumber() const { return number_ >= 0; }
    bool isSymbolic() const { return !expression_.empty(); }
    bool isUnknown() const { return !isNumber() && !isSymbolic(); }
    std::int64_t number() const { return number_; }
    Symbol expression() const { return expression_; }

    /// Compares spellings: two unknown extents are equal here, though their lengths need not be.
    bool operator==(const Extent&) const = default;

private:
    std::int64_t number_ = -1;
    Symbol expression_;
};

using Shape = std::vector<Extent>;

/// What is known about a value. Any part may be unknown.
struct Type {
    enum class Kind : std::uint8_t {
        Unknown,
        Tensor,
        Scalar, ///< A Python or TorchScript number: dtype is I64, F64 or Bool.
        Tuple,  ///< A sequence of known length: one entry of `elements` each.
        List,   ///< A sequence of unknown length: `elements` holds the one element type.
        Handle, ///< The opaque state of the 2017 JIT.
        Other,  ///< A module, string, dictionary and so on, described by `spelling` alone.
    };

    Kind kind = Kind::Unknown;
    DType dtype = DType::Unknown;
    bool encrypted = false;
    bool unsignedBits = false;    ///< Whether `bits` counts an unsigned integer.
    std::uint8_t bits = 0;        ///< Concrete's printed integer width, or 0. Never a reason to wrap a value.
    std::optional<Shape> shape{}; ///< Absent when the rank is unknown.
    std::vector<Type> elements{};
    /// The file's own text, where that says more than the fields above (strides, device, "Sym(u0)", "Tensor?").
    /// A writer prefers it, so clear it when changing another field.
    Symbol spelling{};

    static Type tensor(DType dtype, std::optional<Shape> shape = std::nullopt);
    static Type scalar(DType dtype);
    static Type tuple(std::vector<Type> elements);
    static Type list(Type element);
    static Type other(Symbol spelling);

    bool isKnown() const { return kind != Kind::Unknown; }
    bool isTensor() const { return kind == Kind::Tensor; }

    /// The extents, if all of them are numbers.
    std::optional<std::vector<std::int64_t>> staticShape() const;
    /// The product of the extents, if all are numbers. A double, since a file can claim any size.
    std::optional<double> cellCount() const;

    bool operator==(const Type&) const = default;
};

/// Whether no value could have both types. Missing detail and differing symbols contradict nothing.
bool contradicts(const Type& a, const Type& b);

/// As users read it: "f32[2,s0,?]", "f32", "tensor[3]", "int", "(f32[2], int)", "enc uint3[2]", "?".
std::string toString(const Type& type);
std::string toString(const Extent& extent);

} // namespace fuselens
