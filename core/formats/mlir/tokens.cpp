#include "core/formats/mlir/tokens.h"

#include "core/formats/text/strings.h"

namespace fuselens::formats::mlir {

std::size_t Brackets::pass(std::string_view text, std::size_t at)
{
    const char c = text[at], previous = at > 0 ? text[at - 1] : ' ', next = at + 1 < text.size() ? text[at + 1] : ' ';
    if (c == '"') {
        for (++at; at < text.size() && text[at] != '"' && text[at] != '\n';)
            at += text[at] == '\\' ? 2 : 1;
        return std::min(at + 1, text.size());
    }
    if (c == '(' || c == '[' || c == '{' || (c == '<' && next != '=' && (next != ' ' || isNameCharacter(previous)))) {
        open_ += c;
    } else if (c == '>' && previous != '-' && open_.ends_with('<')) {
        open_.pop_back();
    } else if (c == ')' || c == ']' || c == '}') {
        const std::size_t last = open_.find_last_not_of('<');
        open_.resize(last == nowhere ? 0 : last);
    }
    return at + 1;
}

Tokens tokensOf(std::string_view text)
{
    Tokens tokens;
    for (std::size_t at = 0; (at = text.find_first_not_of(" \t\n", at)) != nowhere;) {
        const std::size_t start = at;
        const auto passGroup = [&] {
            Brackets brackets;
            do {
                at = brackets.pass(text, at);
            } while (at < text.size() && !brackets.open().empty());
        };
        if (text.substr(at).starts_with("->")) {
            at += 2;
        } else if (contains("\"([{<)]},:=", text.substr(at, 1))) {
            passGroup();
        } else {
            at = std::min(text.find_first_of(" \t\n\"([{<)]},:=", at), text.size());
            if (text.substr(at).starts_with('<') || (text.substr(at).starts_with('"') && text[start] == '@'))
                passGroup();
        }
        tokens.push_back(text.substr(start, at - start));
    }
    return tokens;
}

Tokens itemsOf(std::string_view text)
{
    const Tokens tokens = tokensOf(text);
    Tokens items;
    for (std::size_t first = 0, at = 0; at <= tokens.size(); ++at) {
        if (at < tokens.size() && tokens[at] != ",")
            continue;
        if (at > first)
            items.push_back(textOf(std::span(tokens).subspan(first, at - first)));
        first = at + 1;
    }
    return items;
}

std::string_view inside(std::string_view token)
{
    const std::size_t open = token.find_first_of("([{<\"");
    return open == nowhere || open + 1 == token.size() ? "" : token.substr(open + 1, token.size() - open - 2);
}

std::string_view textOf(std::span<const std::string_view> tokens)
{
    return tokens.empty() ? "" : std::string_view(tokens.front().begin(), tokens.back().end());
}

} // namespace fuselens::formats::mlir
