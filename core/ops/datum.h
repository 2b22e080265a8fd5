#pragma once

#include "core/ir/attribute.h"
#include "core/ir/ids.h"
#include "core/ops/array/array.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace fuselens::ops {

class Datum;
using Data = std::vector<Datum>;

/// What a value holds while a graph runs, or as much of that as inference can tell.
class Datum {
public:
    enum class Kind : std::uint8_t {
        Unknown,
        None,
        Bool,
        Int,
        Float,
        Text, ///< A string or a bare word, such as a dtype or a device.
        Tensor,
        List,     ///< Or a tuple. Copies share the items, as in Python.
        OpenList, ///< Of unknown length; its one item stands for each.
        Results,  ///< The several results of an operator, which FX keeps as one tuple.
        Slice,    ///< The items are start, stop and step.
        Dict,     ///< The items are key, value, key, value.
        Graph,    ///< A nested FX module.
    };

    Datum();
    /// A weak Array is a number.
    Datum(Array array);
    Datum(Dim integer);
    Datum(const Datum& other);
    Datum(Datum&& other) noexcept;
    Datum& operator=(const Datum& other);
    Datum& operator=(Datum&& other) noexcept;
    ~Datum();

    static Datum none();
    static Datum boolean(std::optional<bool> value);
    static Datum real(std::optional<double> value);
    static Datum text(std::string value);
    static Datum nest(Kind kind, Data items);
    static Datum list(Data items) { return nest(Kind::List, std::move(items)); }
    static Datum listOf(const Arrays& arrays);
    static Datum listOf(const Dims& sizes);
    static Datum results(Data items) { return nest(Kind::Results, std::move(items)); }
    static Datum graph(BlockId block);
    /// Without content.
    static Datum of(const Type& type);
    /// `operand` gives each Operand.
    static Datum of(const Attribute& attribute, const std::function<Datum(std::uint32_t slot)>& operand = {});

    Kind kind() const { return kind_; }
    bool isUnknown() const { return kind_ == Kind::Unknown; }
    bool isNone() const { return kind_ == Kind::None; }
    bool isNumber() const { return kind_ == Kind::Bool || kind_ == Kind::Int || kind_ == Kind::Float; }
    bool isTensor() const { return kind_ == Kind::Tensor; }
    bool isText() const { return kind_ == Kind::Text; }
    /// Of known length.
    bool isSequence() const { return kind_ == Kind::List || kind_ == Kind::Results; }

    // Each of these converts where Python or ONNX would, throws Undecided for want of knowledge, and otherwise faults.
    Array array() const;
    Arrays arrays() const;
    Dim size() const;
    Dims sizes() const; ///< A lone number makes a list of one.
    double number() const;
    Reals numbers() const;
    bool truth() const;
    const std::string& string() const;
    Data& items() const;
    BlockId block() const;
    /// What holds for every item of a list, open or not.
    Datum anyItem() const;

    /// For a Tensor, without a copy.
    const Array& tensor() const { return array_; }
    /// Whether this is, or holds, cells of the same storage as `array`.
    bool sharesStorage(const Array& array) const;

    Type type() const;
    /// Needs all of the content.
    Attribute toAttribute() const;
    /// For inference: the same type and the same known content.
    bool operator==(const Datum& other) const;

    /// What holds for either, as after a branch.
    friend Datum either(const Datum& a, const Datum& b);
    /// `known`, with its gaps filled from `declared`.
    friend Datum filledIn(const Datum& known, const Datum& declared);

private:
    [[noreturn]] void expected(std::string_view what) const;

    /// Walks over a Datum recurse, and a chain of pairs of pairs doubles at each link.
    static constexpr std::uint8_t deepest = 8;

    Kind kind_ = Kind::Unknown;
    std::uint8_t depth_ = 0;
    Dim integer_; ///< Of a Bool or an Int, and a Graph's block.
    std::optional<double> real_;
    Array array_;
    std::shared_ptr<const std::string> text_;
    std::shared_ptr<Data> items_;
};

/// As fault messages show an argument: a type, or a short content.
std::string toString(const Datum& datum);

} // namespace fuselens::ops
