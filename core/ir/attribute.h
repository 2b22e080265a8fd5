#pragma once

#include "core/base/symbol.h"
#include "core/ir/tensor.h"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace fuselens {

struct Argument;
using Arguments = std::vector<Argument>;

/// One argument of a node as its file gives it: a literal, a reference to one of the node's operands, or a nest of
/// those. Immutable and cheap to copy.
class Attribute {
public:
    enum class Kind : std::uint8_t {
        None,
        Bool,
        Int,
        Float,
        Text,    ///< A string; any bytes.
        Word,    ///< A bare token or anything not understood, verbatim: torch.float32, Ellipsis, cpu.
        Operand, ///< Stands for Node::operands[slot].
        Tensor,
        List,
        Tuple,
        Dict, ///< items() holds key, value, key, value.
        Call, ///< slice(1, -1, None), device(type='cpu'): word() is the callee, and items() may have names.
    };

    Attribute() = default;
    static Attribute boolean(bool value);
    static Attribute integer(std::int64_t value);
    static Attribute real(double value);
    static Attribute text(std::string value);
    static Attribute word(std::string_view value);
    static Attribute operand(std::size_t slot);
    static Attribute tensor(Tensor value);
    static Attribute list(std::vector<Attribute> items);
    static Attribute tuple(std::vector<Attribute> items);
    static Attribute integers(const std::vector<std::int64_t>& values); ///< A List.
    /// A List, Tuple, Dict or Call.
    static Attribute nest(Kind kind, Arguments items, Symbol callee = {});

    Attribute(const Attribute& other);
    Attribute(Attribute&& other) noexcept;
    Attribute& operator=(const Attribute& other);
    Attribute& operator=(Attribute&& other) noexcept;
    ~Attribute();

    Kind kind() const;
    bool isNone() const { return kind() == Kind::None; }
    bool isSequence() const { return kind() == Kind::List || kind() == Kind::Tuple; }

    // Each of these gives nothing where the attribute is of another kind.
    std::optional<bool> asBool() const;             ///< Of a Bool or an Int.
    std::optional<std::int64_t> asInt() const;      ///< Of an Int or a Bool.
    std::optional<double> asNumber() const;         ///< Of a Float, an Int or a Bool.
    std::optional<std::string_view> asText() const; ///< Of a Text or a Word: str(graph) does not tell them apart.
    std::optional<std::uint32_t> asSlot() const;
    std::optional<std::vector<std::int64_t>> asIntegers() const; ///< Of a sequence of Ints.
    const Tensor* asTensor() const;
    const Arguments& items() const;
    Symbol word() const;

    /// A copy in which each Operand, however deep, is what `replacement` gives for its slot.
    Attribute withOperands(const std::function<Attribute(std::uint32_t slot)>& replacement) const;
    /// Appends the slot of each Operand, left to right.
    void collectSlots(std::vector<std::uint32_t>& slots) const;

    /// By kind and content; floats by their bits, so that nan equals nan and 0.0 differs from -0.0.
    bool operator==(const Attribute& other) const;
    /// Agrees with ==, and is the same in every run.
    std::size_t hash() const;

private:
    struct Nest;
    using Content = std::variant<std::monostate, bool, std::int64_t, double, std::shared_ptr<const std::string>, Symbol,
                                 std::uint32_t, Tensor, std::shared_ptr<const Nest>>;
    explicit Attribute(Content content);

    Content content_;
};

struct Argument {
    Symbol name; ///< Empty for a positional argument.
    Attribute value;

    bool operator==(const Argument&) const = default;
};

struct Attribute::Nest {
    Kind kind;
    Symbol callee;
    Arguments items;
};

inline Attribute::Kind Attribute::kind() const
{
    // Up to the nests, Content lists its alternatives in the order of Kind.
    const auto* nest = std::get_if<std::shared_ptr<const Nest>>(&content_);
    return nest != nullptr ? (*nest)->kind : static_cast<Kind>(content_.index());
}

inline std::optional<std::uint32_t> Attribute::asSlot() const
{
    const auto* slot = std::get_if<std::uint32_t>(&content_);
    return slot != nullptr ? std::optional(*slot) : std::nullopt;
}

/// The argument called `name`, or null.
const Attribute* findArgument(const Arguments& arguments, std::string_view name);
/// Replaces the argument called `name`, or appends it.
void setArgument(Arguments& arguments, std::string_view name, Attribute value);
void eraseArgument(Arguments& arguments, std::string_view name);

/// Mixes `value` into a running hash.
constexpr std::size_t mixHash(std::size_t seed, std::size_t value)
{
    const std::size_t mixed = (seed ^ value) * 0x9E3779B97F4A7C15U + 0x7F4A7C15U;
    return mixed ^ (mixed >> 29U);
}

/// The shortest text that reads back as the same double, as Python prints it: "1.0", "1e-05", "-inf", "nan".
std::string floatText(double value);

/// For people to read, in Python's style. `operandName` gives the text of each Operand.
std::string toString(const Attribute& attribute,
                     const std::function<std::string(std::uint32_t slot)>& operandName = {});

} // namespace fuselens
