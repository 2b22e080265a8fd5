#pragma once

#include "core/formats/text/scanner.h"
#include "core/formats/value_table.h"

namespace fuselens::formats {

/// Reads arguments as Python prints them: numbers, strings, containers, calls such as slice(1, None), and the names of
/// values, which become operands of a node. What it does not understand it keeps as a Word.
class LiteralParser {
public:
    enum class Style {
        Python,  ///< A bare name is a value.
        Percent, ///< A value is %name.
        FxGraph, ///< A value is %name, and strings have no quotes.
    };

    /// For text that names no values.
    explicit LiteralParser(Scanner& scanner) : scanner_(scanner) {}
    LiteralParser(Scanner& scanner, Style style, ValueTable& values, Node& node)
        : scanner_(scanner), style_(style), values_(&values), node_(&node)
    {
    }

    /// One literal or name, whatever follows it.
    Attribute atom();
    /// Appends the items, which may have keywords, up to and including `close`. With no `close` they end with the
    /// text. Returns whether there was a comma.
    bool items(Arguments& into, std::string_view close);
    /// An atom that must end at one of `stops` or at a closing bracket.
    Attribute item(std::string_view stops = ",");
    /// After the opening bracket of "x[1:, ...]", up to and including the closing one.
    Attribute subscript();

private:
    Attribute index();
    Attribute container();
    Attribute freshContainer();
    Attribute dictionary();
    Attribute named();
    Attribute number();
    Attribute verbatim(std::string_view stops);
    Symbol keyword();
    bool isValue(std::string_view name) const;
    std::size_t operandCount() const { return node_ != nullptr ? node_->operands.size() : 0; }
    void refuseHiddenValues(std::string_view text) const;
    [[noreturn]] void refuse(std::string_view expression) const;
    void skipSpace();

    Scanner& scanner_;
    Style style_ = Style::Percent;
    ValueTable* values_ = nullptr;
    Node* node_ = nullptr;
    std::size_t depth_ = 0;
    std::size_t callDepth_ = 0;
};

/// Appends the entries of a Dict as named arguments.
void appendKeywords(Arguments& arguments, const Attribute& dictionary);

} // namespace fuselens::formats
