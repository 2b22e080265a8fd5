#include "core/formats/mlir/parser.h"

#include "core/base/error.h"
#include "core/formats/mlir/tokens.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::formats::mlir {

namespace {

constexpr std::string_view nameMarks = "$.-";

void skipGaps(Scanner& scanner)
{
    for (scanner.skipSpace(); scanner.sees("//"); scanner.skipSpace())
        scanner.nextLine();
}

/// Whether results or the name of an operation come next.
bool seesOperation(Scanner scanner)
{
    if (scanner.sees("%")) {
        while (scanner.eat("%") && !scanner.name(nameMarks).empty()) {
            if (scanner.eat(":") && !isDigits(scanner.name()))
                return false;
            scanner.eat(",");
        }
        return scanner.eat("=")
            && (scanner.sees("\"") || (isNameCharacter(scanner.peek()) && !isDigit(scanner.peek())));
    }
    const bool isQuoted = scanner.eat("\"");
    const std::string_view name = scanner.name(".$");
    if (isQuoted)
        return scanner.eat("\"") && scanner.sees("(");
    return (isOneOf(name, "return call call_indirect module") || (contains(name, ".") && !isDigit(name.front())))
        && !scanner.sees("=") && !scanner.rest().starts_with('/')
        && !(scanner.rest().starts_with(':') && name.ends_with(".mlir"));
}

bool isFunction(std::string_view name)
{
    return name.ends_with(".func");
}

class Parser {
public:
    Parser(Scanner& scanner, const Progress& progress) : scanner_(scanner), progress_(progress) {}

    Module module(bool lone) &&
    {
        for (skipGaps(scanner_); !scanner_.atEnd(); skipGaps(scanner_)) {
            const bool isWhole =
                !module_.operations.empty() && (lone || module_.operations.back().name == "builtin.module");
            if (seesAlias(scanner_))
                readAlias();
            else if (scanner_.sees("{-#"))
                readResources();
            else if (!isWhole && seesOperation(scanner_) && !scanner_.sees("%"))
                module_.operations.push_back(operation(0));
            else
                break;
        }
        if (module_.operations.empty())
            scanner_.fail("an operation");
        return std::move(module_);
    }

    /// Goes past the closing brace.
    Region region(std::size_t depth)
    {
        scanner_.requireDepth(depth);
        Region blocks;
        for (skipGaps(scanner_); !scanner_.eat("}"); skipGaps(scanner_)) {
            if (scanner_.atEnd() || (!contains(scanner_.rest(), "\n") && !contains(scanner_.rest(), "}"))) {
                module_.isCutShort = true;
                scanner_.skip(scanner_.rest().size());
                break;
            }
            if (scanner_.sees("^")) {
                blocks.push_back(heading());
                continue;
            }
            if (blocks.empty())
                blocks.emplace_back();
            blocks.back().operations.push_back(operation(depth));
        }
        return blocks;
    }

private:
    /// The rest of the line, and further lines while a bracket is open.
    std::string_view logicalLine()
    {
        const std::string_view text = scanner_.rest();
        std::size_t at = 0;
        for (Brackets brackets; at < text.size() && (text[at] != '\n' || !brackets.open().empty());)
            at = brackets.pass(text, at);
        scanner_.skip(at);
        return trimmed(text.substr(0, at));
    }

    void readAlias()
    {
        const std::string_view line = logicalLine(), value = trimmed(after(line, "="));
        module_.aliases.insert_or_assign(std::string(trimmed(before(line, "="))), value);
        if (!value.starts_with("affine_"))
            module_.aliasText.append(line).append("\n");
    }

    void readResources()
    {
        const std::size_t end = scanner_.rest().find("#-}");
        if (end == nowhere)
            scanner_.fail("\"#-}\" after the resources");
        module_.resources = scanner_.rest().substr(0, end + 3);
        scanner_.skip(end + 3);
    }

    std::string_view group()
    {
        const std::string_view text = scanner_.rest();
        std::size_t at = 0;
        Brackets brackets;
        do {
            at = brackets.pass(text, at);
        } while (at < text.size() && !brackets.open().empty());
        scanner_.skip(at);
        return text.substr(0, at);
    }

    BasicBlock heading()
    {
        scanner_.expect("^");
        BasicBlock block{"^" + std::string(scanner_.expectName("a label", nameMarks))};
        for (const std::string_view item : scanner_.sees("(") ? itemsOf(inside(group())) : Tokens()) {
            const Tokens tokens = tokensOf(item);
            if (tokens.size() < 3 || !item.starts_with('%'))
                scanner_.fail("a type for each argument of the block");
            block.parameters.push_back({std::string(tokens[0].substr(1)), std::string(tokens[2]),
                                        std::string(textOf(std::span(tokens).subspan(3)))});
        }
        scanner_.expect(":");
        return block;
    }

    Operation operation(std::size_t depth)
    {
        constexpr std::int64_t mostResults = 100'000;
        progress_.check();
        Operation read;
        while (scanner_.eat("%")) {
            const std::string_view name = scanner_.expectName("a name", nameMarks);
            const std::int64_t count = scanner_.eat(":") ? parseInteger(scanner_.name()).value_or(0) : 1;
            if (count < 1 || count + std::ssize(read.results) > mostResults)
                scanner_.fail("a number of results from 1 to 100000");
            for (std::int64_t index = 0; index < count; ++index)
                read.results.push_back(count > 1 ? fmt::format("{}#{}", name, index) : std::string(name));
            if (!scanner_.eat(","))
                scanner_.expect("=");
        }
        skipGaps(scanner_);
        const std::size_t start = scanner_.offset();
        read.isGeneric = scanner_.sees("\"");
        read.name = read.isGeneric ? inside(group()) : scanner_.expectName("an operation", ".$");
        read.text = scanner_.since(start);
        if (contains(read.name, "%") || read.name.empty())
            scanner_.fail("the name of an operation");
        if (!contains(read.name, "."))
            read.name.insert(0, isOneOf(read.name, "module unrealized_conversion_cast") ? "builtin." : "func.");
        readText(read, depth);
        read.text.resize(read.text.find_last_not_of(" \t\n") + 1);
        return read;
    }

    void readText(Operation& read, std::size_t depth)
    {
        Brackets brackets;
        bool definesGroup = false;
        while (!scanner_.atEnd()) {
            const std::string_view rest = scanner_.rest();
            const char c = rest.front();
            const bool isOutside = brackets.open().empty();
            if (rest.starts_with("//")) {
                scanner_.skip(before(rest, "\n").size());
            } else if (isOutside && (c == '}' || (c == '\n' && !goesOn(read, depth)))) {
                return;
            } else if (Scanner next = scanner_;
                       c == '\n' && !isOutside && (skipGaps(next), next.sees("%")) && seesOperation(next)) {
                scanner_.fail(fmt::format("the end of a '{}'", brackets.open().back()));
            } else if (c == '%') {
                readValue(read, definesGroup && brackets.open() == "(");
            } else if (c == '{' && (read.isGeneric ? brackets.open() == "(" : isOutside && seesRegion(read))) {
                scanner_.skip(1);
                read.text += fmt::format("%r{}", read.regions.size());
                read.regions.push_back(region(depth + 1));
            } else if (isOutside && rest.starts_with("loc(") && read.text.ends_with(' ')) {
                scanner_.skip(3);
                read.location = "loc" + std::string(group());
            } else if (c == '#' || c == '!') {
                readAliasUse(read);
            } else {
                definesGroup = isOutside ? c == '(' && seesDefinitions(read) : definesGroup;
                copyPiece(read, brackets);
            }
        }
        // What was cut short is closed, so that it can be written and read again.
        module_.isCutShort = module_.isCutShort || !brackets.open().empty();
        for (std::size_t level = brackets.open().size(); level-- > 0;)
            read.text += ")]}>"[std::string_view("([{<").find(brackets.open()[level])];
    }

    void copyPiece(Operation& read, Brackets& brackets)
    {
        // The brackets need to see the character before.
        const std::string_view text = {scanner_.rest().data() - 1, scanner_.rest().size() + 1};
        const std::size_t end =
            std::max(brackets.pass(text, 1),
                     isNameCharacter(text[1]) ? std::min(text.find_first_of(" \n\"%#!/()[]{}<>", 1), text.size()) : 0);
        for (const char c : text.substr(1, end - 1))
            read.text.append(c == '%' ? 2 : 1, c);
        scanner_.skip(end - 1);
    }

    void readAliasUse(Operation& read)
    {
        const std::size_t start = scanner_.offset();
        scanner_.skip(1);
        if (!scanner_.atEnd() && isNameCharacter(scanner_.rest().front()))
            scanner_.name(".$");
        const auto alias = module_.aliases.find(scanner_.since(start));
        constexpr std::size_t longestMap = 4096;
        const bool isMap =
            alias != module_.aliases.end() && alias->second.starts_with("affine_") && !contains(alias->second, "%");
        if (isMap && alias->second.size() > longestMap)
            throw Error(fmt::format("the map {} is past the limit of {} characters", alias->first, longestMap));
        read.text += isMap ? alias->second : scanner_.since(start);
    }

    /// At a line's end: whether the next line belongs to the same operation.
    bool goesOn(const Operation& read, std::size_t depth) const
    {
        Scanner next = scanner_;
        skipGaps(next);
        if (next.atEnd() || next.sees("}") || next.sees("{-#") || seesAlias(next))
            return false;
        const std::string_view said = trimmed(read.text);
        if (said.ends_with(',') || said.ends_with(':') || said.ends_with("->") || said.ends_with('='))
            return true;
        if (depth == 0 && (!read.regions.empty() || !isFunction(read.name)))
            return false;
        return !next.sees("^") && !seesOperation(next);
    }

    bool seesRegion(const Operation& read) const
    {
        Scanner ahead = scanner_;
        ahead.skip(1);
        const bool isOpen = ahead.line().empty() || ahead.sees("//");
        skipGaps(ahead);
        if (trimmed(read.text).ends_with('=') || trimmed(read.text).ends_with("attributes"))
            return false;
        if (ahead.sees("^") || ahead.atEnd())
            return true;
        if (ahead.sees("}"))
            return isOpen || read.name == "builtin.module" || isFunction(read.name)
                || isOneOf(read.name, "scf.for scf.if affine.for affine.if");
        if (!seesOperation(ahead))
            return false;
        if (ahead.sees("%") || ahead.sees("\""))
            return true;
        // Otherwise it is a unit attribute, or the shorthand of linalg.reduce.
        const std::string_view name = ahead.name(".$");
        return name.ends_with("return") || name.ends_with(".yield")
            || (isOpen ? !ahead.sees(",") : !ahead.sees("}") && !ahead.sees(",") && !ahead.sees("{"));
    }

    /// At a parenthesis: whether it holds the parameters of a region.
    bool seesDefinitions(const Operation& read) const
    {
        Scanner ahead = scanner_;
        const std::string_view said = trimmed(read.text);
        const std::string_view word = said.substr(said.find_last_of(" \n") + 1);
        if (read.isGeneric || !ahead.eat("(") || (skipGaps(ahead), !ahead.eat("%")) || word.starts_with('^'))
            return false;
        ahead.name(nameMarks);
        if (ahead.sees(":"))
            return isFunction(read.name) || word.ends_with("reducer")
                || (word.ends_with(')') && contains(said, "reducer("))
                || (isOneOf(read.name, "linalg.reduce linalg.map") && !word.ends_with("ins")
                    && !word.ends_with("outs"));
        while (ahead.eat(",") && ahead.eat("%"))
            ahead.name(nameMarks);
        return word == read.name && ahead.eat(")") && (ahead.sees("=") || ahead.eatWord("in"));
    }

    void readValue(Operation& read, bool isInDefinitions)
    {
        scanner_.skip(1);
        std::string name(scanner_.expectName("a name", "$.#"));
        Scanner ahead = scanner_;
        if (ahead.eat("loc(")) {
            ahead.balanced("", "\"");
            ahead.eat(")");
        }
        if (!isInDefinitions && (!ahead.eat("=") || ahead.sees("=") || read.isGeneric)) {
            read.text += fmt::format("%u{}", read.uses.size());
            read.uses.push_back(std::move(name));
            return;
        }
        read.text += fmt::format("%a{}", read.parameters.size());
        read.parameters.push_back({std::move(name)});
        if (isInDefinitions && ahead.eat(":")) {
            ahead.skipSpace();
            const std::string_view rest = ahead.rest();
            std::size_t end = 0;
            for (Brackets brackets;
                 end < rest.size() && !(brackets.open().empty() && contains(" \n,)", rest.substr(end, 1)));)
                end = brackets.pass(rest, end);
            read.parameters.back().type = rest.substr(0, end);
        }
    }

    Scanner& scanner_;
    const Progress& progress_;
    Module module_;
};

} // namespace

bool opensModule(Scanner scanner)
{
    if (scanner.eatWord("module") || scanner.eat("builtin.module"))
        return scanner.sees("{") || scanner.sees("@") || scanner.eatWord("attributes");
    const bool isQuoted = scanner.eat("\"");
    const std::string_view name = scanner.name(".");
    if (isQuoted)
        return (name == "builtin.module" || isFunction(name)) && scanner.eat("\"()");
    scanner.name();
    return (isFunction(name) && scanner.sees("@")) || (name == "memref.global" && contains(scanner.line(), "@"));
}

bool seesAlias(Scanner scanner)
{
    return (scanner.eat("#") || scanner.eat("!")) && !scanner.rest().starts_with(' ')
        && !scanner.name(nameMarks).empty() && scanner.eat("=");
}

Module parseModule(Scanner& scanner, bool lone, const Progress& progress)
{
    return Parser(scanner, progress).module(lone);
}

Region parseRegion(std::string_view text)
{
    const std::string closed = std::string(text) + "\n}";
    Scanner scanner(closed);
    return Parser(scanner, {}).region(1);
}

std::string symbolOf(const Operation& operation)
{
    constexpr std::string_view key = "sym_name = \"";
    if (contains(operation.text, key))
        return std::string(before(after(operation.text, key), "\""));
    for (const std::string_view token : operation.isGeneric ? Tokens() : tokensOf(operation.text)) {
        if (token.starts_with('@'))
            return std::string(token.ends_with('"') ? inside(token) : token.substr(1));
    }
    return {};
}

} // namespace fuselens::formats::mlir
