#include "core/formats/concrete/expression.h"

#include "core/formats/cells.h"
#include "core/formats/concrete/concrete.h"
#include "core/formats/text/literal_parser.h"

#include <algorithm>

namespace fuselens::formats::concrete {

namespace {

/// Concrete puts this in place of the middle of a long constant, wherever the cut falls.
constexpr std::string_view cut = " ... ";

/// A number, or an array of them as NumPy prints it.
bool isNumeric(std::string_view text)
{
    return contains(text, cut) ? text.starts_with('[') && text.ends_with(']')
                               : !text.empty() && std::ranges::all_of(wordsIn(text, "[], "), [](std::string_view word) {
                                     return parseReal(word) || isOneOf(word, "True False");
                                 });
}

/// For a line with no type.
Type typeOfConstant(std::string_view text)
{
    if (contains(text, "..."))
        return {};
    // The last array of each depth has as many items as any other.
    std::vector<std::int64_t> counts;
    std::size_t depth = 0;
    bool inNumber = false;
    for (const char c : text) {
        const bool isPart = !contains("[], ", {&c, 1});
        if (depth > 0 && (c == '[' || (isPart && !inNumber)))
            ++counts[depth - 1];
        inNumber = isPart;
        if (c == '[') {
            counts.resize(std::max(counts.size(), ++depth));
            counts[depth - 1] = 0;
        } else if (c == ']' && depth > 0) {
            --depth;
        }
    }
    const bool isReal = std::ranges::any_of(
        wordsIn(text, "[], "), [](std::string_view word) { return parseReal(word) && !parseInteger(word); });
    return Type::tensor(isReal ? DType::F64 : DType::I64, Shape(counts.begin(), counts.end()));
}

bool namesInput(std::string_view text)
{
    return isIdentifier(text) && !isOneOf(text, "True False inf nan");
}

/// With NumPy's other names for dtypes, and its reprs of numbers such as np.int64(2), made plain.
Attribute plain(const Attribute& value)
{
    constexpr std::pair<std::string_view, std::string_view> aliases[] = {
        {"byte", "int8"}, {"ubyte", "uint8"}, {"short", "int16"}, {"ushort", "uint16"}, {"ulonglong", "uint64"}};
    std::string_view word = value.word().view();
    if (value.kind() == Attribute::Kind::Call && word.starts_with("np.") && value.items().size() == 1)
        return value.items().front().value;
    if (value.isSequence()) {
        Arguments items = value.items();
        for (Argument& item : items)
            item.value = plain(item.value);
        return Attribute::nest(value.kind(), std::move(items));
    }
    if (value.kind() != Attribute::Kind::Word)
        return value;
    if (word.starts_with("<class '") && word.ends_with("'>"))
        word = before(word.substr(word.find_last_of(".'", word.size() - 3) + 1), "'");
    const auto* const alias = std::ranges::find(aliases, word, &std::pair<std::string_view, std::string_view>::first);
    return Attribute::word(alias != std::end(aliases) ? alias->second : word);
}

/// The length of the text up to the next ", name=".
std::size_t lengthToKeyword(std::string_view text)
{
    for (std::size_t at = text.find(", "); at != nowhere; at = text.find(", ", at + 1)) {
        Scanner ahead(text, at + 1);
        if (isIdentifier(ahead.name()) && ahead.rest().starts_with('='))
            return at;
    }
    return text.size();
}

class ExpressionReader {
public:
    ExpressionReader(Scanner text, ValueTable& values) : text_(text), values_(values) {}

    Node read(const Type& type) &&
    {
        const std::string_view whole = text_.rest();
        if (namesInput(whole))
            return {.kind = NodeKind::Input, .name = std::string(whole)};
        if (whole.starts_with('%') && contains(whole, " if %"))
            conditional();
        else if (whole.starts_with('%') || whole.starts_with("(%"))
            subscript();
        else if (whole.starts_with("bits(%") && whole.ends_with(']'))
            bits();
        else if ((isIdentifier(whole.substr(0, 1)) || whole.starts_with("<lambda>")) && whole.ends_with(')'))
            call(type);
        else
            return constant(type);
        text_.endLine();
        return std::move(node_);
    }

private:
    Node constant(const Type& type) const
    {
        const std::string_view whole = text_.rest();
        if (!isNumeric(whole) || (type.isKnown() && !type.staticShape()))
            text_.fail("an input, a constant of known shape or a call");
        return {.kind = NodeKind::Constant,
                .arguments = {{Symbol("value"), Attribute::tensor(constantOf(whole, type))}},
                .declared = {{Symbol(printedKey), Attribute::text(std::string(whole))}}};
    }

    ValueId operand()
    {
        text_.expect("%");
        return values_.use(text_.expectName("a value's name"));
    }

    void conditional()
    {
        const ValueId ifTrue = operand();
        text_.expect("if");
        node_.addPositional(operand());
        node_.addPositional(ifTrue);
        text_.expect("else");
        node_.addPositional(operand());
        node_.op = Symbol("where");
        node_.declared.push_back({Symbol(conditionalKey), Attribute::boolean(true)});
    }

    void subscript()
    {
        const bool assigns = text_.eat("(");
        node_.op = Symbol(assigns ? "assign.static" : "index.static");
        node_.addPositional(operand());
        index();
        if (assigns) {
            text_.expect("=");
            node_.arguments.push_back({{}, parser_.item()});
            text_.expect(")");
        }
    }

    void bits()
    {
        text_.expect("bits(");
        node_.op = Symbol("extract_bit_pattern");
        node_.addPositional(operand());
        text_.expect(")");
        index();
    }

    void index()
    {
        text_.expect("[");
        node_.arguments.push_back({{}, plain(parser_.subscript())});
    }

    void call(const Type& type)
    {
        const std::string_view op = text_.balanced("(");
        node_.op = Symbol(op == "dynamic-tlu" ? "dynamic_tlu" : op);
        text_.expect("(");
        const std::string_view inside = text_.rest().substr(0, text_.rest().size() - 1);
        if (contains(inside, cut) || node_.op == "tlu") {
            readCutArguments(inside);
            text_.skip(inside.size() + 1);
        } else {
            parser_.items(node_.arguments, ")");
        }
        for (Argument& argument : node_.arguments)
            argument.value = plain(argument.value);
        if (node_.op == "astype" && node_.arguments.size() == 1)
            castToPrintedType(type);
    }

    /// A cut leaves brackets unbalanced, so the arguments are told apart by their keywords alone.
    void readCutArguments(std::string_view inside)
    {
        for (bool isFirst = true; !inside.empty(); isFirst = false) {
            const std::string_view piece = inside.substr(0, lengthToKeyword(inside));
            inside.remove_prefix(std::min(inside.size(), piece.size() + 2));
            Scanner text = text_.within(piece);
            const std::string_view keyword = before(piece, "=");
            if (!isFirst || (keyword != piece && isIdentifier(keyword))) {
                text.skip(keyword.size() + 1);
                node_.arguments.push_back({Symbol(keyword), valueOfKeyword(text)});
            } else if (contains(piece, cut)) {
                readVisibleOperands(text);
            } else {
                LiteralParser(text, LiteralParser::Style::Percent, values_, node_).items(node_.arguments, {});
            }
        }
    }

    Attribute valueOfKeyword(Scanner text)
    {
        const std::string_view whole = text.line();
        // A quoted string is how such a word is written again.
        if (contains(whole, cut) || contains(whole, "...,")) {
            markShortened();
            return Attribute::word(text.sees("'") ? text.quoted() : std::string(whole));
        }
        if (whole.rfind('[') == 0 && whole.ends_with(']') && isNumeric(whole)) {
            std::vector<Attribute> items;
            for (const std::string_view word : wordsIn(whole, "[], ")) {
                Scanner number(word);
                items.push_back(LiteralParser(number).item());
            }
            return Attribute::list(std::move(items));
        }
        const Attribute value = LiteralParser(text, LiteralParser::Style::Percent, values_, node_).item();
        text.endLine();
        return value;
    }

    /// A name that touches the cut may have lost digits.
    void readVisibleOperands(Scanner text)
    {
        markShortened();
        while (contains(text.rest(), "%")) {
            text.skip(text.rest().find('%') + 1);
            if (const std::string_view name = text.name(); !name.empty() && !text.rest().starts_with(cut))
                node_.addPositional(values_.use(name));
        }
    }

    /// A circuit that is defined directly names the dtype only in the result's type.
    void castToPrintedType(const Type& type)
    {
        if (type.dtype == DType::Unknown)
            return markShortened();
        node_.arguments.push_back({Symbol("dtype"), Attribute::word(infoOf(type.dtype).torchName)});
        node_.declared.push_back({Symbol(bareCastKey), Attribute::boolean(true)});
    }

    void markShortened() { setArgument(node_.declared, shortenedKey, Attribute::boolean(true)); }

    Scanner text_;
    ValueTable& values_;
    Node node_;
    LiteralParser parser_{text_, LiteralParser::Style::Percent, values_, node_};
};

} // namespace

Node readExpression(Scanner text, ValueTable& values, const Type& type)
{
    return ExpressionReader(text, values).read(type);
}

bool needsNoOperands(std::string_view expression)
{
    return namesInput(expression) || isNumeric(expression) || isOneOf(expression, "zeros() ones()");
}

Tensor constantOf(std::string_view text, const Type& printedType)
{
    const Type type = printedType.isKnown() ? printedType : typeOfConstant(text);
    const Tensor::Extents shape = type.staticShape().value_or(Tensor::Extents());
    const auto tensor = contains(text, "...") ? std::nullopt : tensorOfWords(type.dtype, shape, wordsIn(text, "[], "));
    return tensor ? *tensor : Tensor::elided(type.dtype, shape);
}

} // namespace fuselens::formats::concrete
