#include "core/formats/text/literal_parser.h"

#include "core/formats/text/complex_literal.h"

#include <fmt/core.h>

namespace fuselens::formats {

namespace {

using Kind = Attribute::Kind;

std::optional<Attribute> constantNamed(std::string_view name)
{
    if (name == "None")
        return Attribute();
    if (name == "True" || name == "False")
        return Attribute::boolean(name == "True");
    if (name == "inf" || name == "nan")
        return Attribute::real(parseReal(name).value_or(0));
    if (name == "Ellipsis" || name == "...")
        return Attribute::word("Ellipsis");
    return std::nullopt;
}

/// SymPy's names for sizes, such as s0 and u12.
bool isSizeSymbol(std::string_view name)
{
    return (name.starts_with('s') || name.starts_with('u')) && isDigits(name.substr(1));
}

bool isComplex(std::string_view text)
{
    return parseComplex(text).has_value();
}

} // namespace

void appendKeywords(Arguments& arguments, const Attribute& dictionary)
{
    const Arguments& items = dictionary.items();
    for (std::size_t i = 0; i + 1 < items.size(); i += 2)
        arguments.push_back({Symbol(items[i].value.asText().value_or("_")), items[i + 1].value});
}

Attribute LiteralParser::atom()
{
    const char first = scanner_.peek();
    if (first == '(' || first == '[' || first == '{') {
        scanner_.requireDepth(++depth_);
        Attribute nest = first == '{' ? dictionary() : container();
        --depth_;
        return nest;
    }
    if ((first == '"' || first == '\'') && (style_ != Style::FxGraph || callDepth_ > 0))
        return Attribute::text(scanner_.quoted());
    if (first == '%' && style_ != Style::Python && values_ != nullptr) {
        scanner_.skip(1);
        return node_->addOperand(values_->use(scanner_.expectName("a value's name")));
    }
    if (isDigit(first) || first == '-' || (first == '.' && !scanner_.sees("...")))
        return number();
    if (isNameCharacter(first) || first == '.')
        return named();
    return verbatim(",");
}

Attribute LiteralParser::item(std::string_view stops)
{
    const std::size_t start = scanner_.offset();
    const std::size_t operands = operandCount();
    Attribute value = atom();
    const char next = scanner_.peek();
    const bool ended = next == ')' || next == ']' || next == '}' || next == '\n' || stops.find(next) != nowhere;
    // To keep an expression as a word would lose the edges inside it; the caller reports what follows.
    if (ended || operandCount() > operands)
        return value;
    scanner_.seek(start);
    return verbatim(stops);
}

bool LiteralParser::items(Arguments& into, std::string_view close)
{
    const auto closes = [&] { return close.empty() ? scanner_.peek() == '\n' : scanner_.eat(close); };
    bool comma = false;
    for (skipSpace(); !closes(); skipSpace()) {
        if (style_ != Style::FxGraph && scanner_.sees("**{")) {
            scanner_.eat("**");
            appendKeywords(into, atom());
        } else {
            const Symbol name = keyword();
            into.push_back({name, item()});
        }
        skipSpace();
        if (closes())
            break;
        if (!scanner_.eat(","))
            scanner_.fail(fmt::format("',' or '{}'", close.empty() ? ")" : close));
        comma = true;
    }
    return comma;
}

Attribute LiteralParser::subscript()
{
    Arguments indices{{{}, index()}};
    const bool isTuple = scanner_.sees(",");
    while (scanner_.eat(",") && !scanner_.sees("]"))
        indices.push_back({{}, index()});
    scanner_.expect("]");
    return isTuple ? Attribute::nest(Kind::Tuple, std::move(indices)) : indices.front().value;
}

/// A literal, or "start:stop:step".
Attribute LiteralParser::index()
{
    Arguments bounds{{{}, scanner_.sees(":") ? Attribute() : item(",:")}};
    while (bounds.size() < 3 && scanner_.eat(":")) {
        const char next = scanner_.peek();
        bounds.push_back({{}, next == ':' || next == ',' || next == ']' ? Attribute() : item(",:")});
    }
    if (bounds.size() == 1)
        return bounds.front().value;
    bounds.resize(3);
    return Attribute::nest(Kind::Call, std::move(bounds), Symbol("slice"));
}

/// A dump repeats a few shapes and permutations thousands of times, so those are read once and shared.
Attribute LiteralParser::container()
{
    constexpr std::size_t longestShared = 32;
    const std::string_view ahead = scanner_.rest().substr(0, longestShared);
    const std::string_view text = ahead.substr(0, ahead.find_first_not_of("[0123456789, -") + 1);
    if (text.rfind('[') != 0 || !text.ends_with(']'))
        return freshContainer();
    struct Known {
        std::string text;
        Style style;
        Attribute list;
    };
    thread_local std::array<Known, 256> recent;
    Known& known = recent[TextHash{}(text) % recent.size()];
    if (known.text == text && known.style == style_)
        scanner_.skip(text.size());
    else
        known = {std::string(text), style_, freshContainer()};
    return known.list;
}

Attribute LiteralParser::freshContainer()
{
    constexpr std::size_t longestComplex = 56;
    const bool isList = scanner_.peek() == '[';
    scanner_.skip(1);
    const std::string_view ahead = scanner_.rest().substr(0, isList ? 0 : longestComplex);
    if (const std::size_t close = ahead.find(')'); close != nowhere) {
        if (const auto number = parseComplex(ahead.substr(0, close))) {
            scanner_.skip(close + 1);
            return complexWord(*number);
        }
    }
    Arguments inside;
    inside.reserve(4);
    const bool comma = items(inside, isList ? "]" : ")");
    if (!isList && !comma && inside.size() == 1 && style_ != Style::FxGraph)
        return inside.front().value;
    return Attribute::nest(isList ? Kind::List : Kind::Tuple, std::move(inside));
}

Attribute LiteralParser::dictionary()
{
    scanner_.skip(1);
    Arguments inside;
    for (skipSpace(); !scanner_.eat("}"); skipSpace()) {
        if (!inside.empty()) {
            scanner_.expect(",");
            if (skipSpace(); scanner_.eat("}"))
                break;
        }
        inside.push_back({{}, item(",:")});
        inside.push_back({{}, scanner_.eat(":") ? item() : Attribute()});
    }
    return Attribute::nest(Kind::Dict, std::move(inside));
}

Attribute LiteralParser::named()
{
    const std::string_view name = scanner_.name(".");
    if (scanner_.rest().starts_with('(')) {
        scanner_.requireDepth(++depth_);
        ++callDepth_;
        scanner_.skip(1);
        const std::size_t operands = operandCount();
        Arguments inside;
        refuseHiddenValues(contains(name, ".") ? name : "");
        items(inside, ")");
        const bool isContainer =
            !contains(name, ".") || name == "torch.Size" || name.starts_with("torch.return_types.");
        if (operandCount() > operands && !isContainer)
            refuse(name);
        --callDepth_;
        --depth_;
        if (name == "complex" && inside.size() == 2 && inside[0].value.asNumber() && inside[1].value.asNumber())
            return complexWord({*inside[0].value.asNumber(), *inside[1].value.asNumber()});
        return Attribute::nest(Kind::Call, std::move(inside), Symbol(name));
    }
    if (std::optional<Attribute> constant = constantNamed(name))
        return std::move(*constant);
    if (isValue(name))
        return node_->addOperand(values_->use(name));
    refuseHiddenValues(name);
    if (style_ == Style::FxGraph && !name.starts_with("torch."))
        return Attribute::text(std::string(name));
    return Attribute::word(name);
}

bool LiteralParser::isValue(std::string_view name) const
{
    if (values_ == nullptr)
        return false;
    if (style_ == Style::Python)
        return isSizeSymbol(name) ? static_cast<bool>(values_->find(name)) : !contains(name, ".");
    // str(graph) prints a slice with Python's repr, which gives the values in it no '%'.
    return style_ == Style::FxGraph && callDepth_ > 0 && values_->find(name);
}

Attribute LiteralParser::number()
{
    const std::size_t start = scanner_.offset();
    scanner_.eat("-");
    const std::string_view digits = scanner_.name(".");
    const std::string_view rest = scanner_.rest();
    if ((digits.ends_with('e') || digits.ends_with('E')) && (rest.starts_with('-') || rest.starts_with('+'))) {
        scanner_.skip(1);
        scanner_.name();
    }
    const std::string_view text = trimmed(scanner_.since(start));
    if (const auto integer = parseInteger(text))
        return Attribute::integer(*integer);
    if (const auto real = parseReal(text); real && !isDigits(digits))
        return Attribute::real(*real);
    refuseHiddenValues(text);
    const bool isText = style_ == Style::FxGraph && !isComplex(text) && !isDigits(digits);
    return isText ? Attribute::text(std::string(text)) : Attribute::word(text);
}

Attribute LiteralParser::verbatim(std::string_view stops)
{
    scanner_.skipBlanks();
    const std::size_t start = scanner_.offset();
    // Python's repr of an object, <function f at 0x1>, may hold anything.
    if (scanner_.sees("<")) {
        scanner_.balanced(">", {});
        scanner_.eat(">");
    }
    scanner_.balanced(stops, style_ == Style::FxGraph ? "" : "\"'");
    const std::string_view text = trimmed(scanner_.since(start));
    if (style_ == Style::FxGraph && !text.starts_with('<') && !isComplex(text))
        return Attribute::text(std::string(text));
    if (text.empty())
        scanner_.fail("a value");
    if (!text.starts_with('<'))
        refuseHiddenValues(text);
    return Attribute::word(text);
}

/// To keep an expression over values as a word would lose their edges.
void LiteralParser::refuseHiddenValues(std::string_view text) const
{
    if (values_ == nullptr || style_ != Style::Python)
        return;
    for (Scanner words(text); !words.atEnd(); words.skip(1)) {
        const std::string_view name = before(words.name("."), ".");
        if (values_->find(name) && !isSizeSymbol(name))
            refuse(text);
    }
}

void LiteralParser::refuse(std::string_view expression) const
{
    scanner_.within(expression).fail("a name or a literal, since a statement of torch.fx holds one operator");
}

Symbol LiteralParser::keyword()
{
    if (style_ == Style::FxGraph && callDepth_ == 0)
        return {};
    Scanner ahead = scanner_;
    const std::string_view name = ahead.name();
    if (name.empty() || !ahead.eat("=") || ahead.rest().starts_with('='))
        return {};
    scanner_ = ahead;
    return Symbol(name);
}

/// Inside brackets a Python statement may go on over lines, with comments.
void LiteralParser::skipSpace()
{
    if (style_ != Style::Python)
        return;
    for (scanner_.skipSpace(); scanner_.peek() == '#'; scanner_.skipSpace())
        scanner_.nextLine();
}

} // namespace fuselens::formats
