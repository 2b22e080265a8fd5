#include "core/ops/table.h"

#include <algorithm>
#include <charconv>

namespace fuselens::ops {

namespace {

std::string_view trimmed(std::string_view text)
{
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::vector<std::string_view> pieces(std::string_view text, char separator)
{
    std::vector<std::string_view> found;
    for (std::size_t start = 0; start < text.size();) {
        const std::size_t end = std::min(text.find(separator, start), text.size());
        if (const std::string_view piece = trimmed(text.substr(start, end - start)); !piece.empty())
            found.push_back(piece);
        start = end + 1;
    }
    return found;
}

/// Removes `separator` and all after it from `text`, and returns what came after.
std::optional<std::string_view> cutSuffix(std::string_view& text, std::string_view separator)
{
    const std::size_t at = text.find(separator);
    if (at == std::string_view::npos)
        return std::nullopt;
    const std::string_view suffix = text.substr(at + separator.size());
    text = text.substr(0, at);
    return suffix;
}

Attribute parseDefault(std::string_view text)
{
    if (text == "None")
        return {};
    if (text == "True" || text == "False")
        return Attribute::boolean(text == "True");
    if (text == "[]")
        return Attribute::list({});
    if (text.starts_with('\''))
        return Attribute::text(std::string(text.substr(1, text.size() - 2)));
    std::int64_t integer = 0;
    if (std::from_chars(text.begin(), text.end(), integer).ptr == text.end())
        return Attribute::integer(integer);
    double real = 0;
    std::from_chars(text.begin(), text.end(), real);
    return Attribute::real(real);
}

Parameter parseParameter(std::string_view text, bool afterSlash)
{
    Parameter parameter{.gathers = text.starts_with('*'), .fixed = text.starts_with('!'), .afterSlash = afterSlash};
    parameter.gathersAlways = text.starts_with("**");
    text.remove_prefix(text.find_first_not_of("*!"));
    if (parameter.gathersAlways)
        parameter.fallback = Attribute::list({});
    if (const auto fallback = cutSuffix(text, "="))
        parameter.fallback = parseDefault(*fallback);
    parameter.sharesDType = cutSuffix(text, "~").has_value();
    if (const auto hint = cutSuffix(text, ":"))
        parameter.hint = hint->front();
    const std::optional<std::string_view> renamed = cutSuffix(text, ">");
    parameter.ownName = text;
    parameter.name = renamed.value_or(text == "self" ? "input" : text);
    return parameter;
}

void parseParameters(std::string_view text, bool afterSlash, std::vector<Parameter>& parameters)
{
    for (const std::string_view piece : pieces(text, ',')) {
        if (piece == "options")
            parseParameters("dtype=None, layout=None, device=None, pin_memory=None, memory_format=None", false,
                            parameters);
        else
            parameters.push_back(parseParameter(piece, afterSlash));
    }
}

void parseResults(std::string_view text, Signature& signature)
{
    const std::vector<std::string_view> names = pieces(text, ',');
    signature.resultDType = dtypeNamed(names.front()).value_or(DType::Unknown);
    if (names.size() > 1)
        signature.resultNames.assign(names.begin(), names.end());
}

void parseName(std::string_view text, Signature& signature)
{
    std::string_view space = text;
    std::string_view name = cutSuffix(space, ":").value_or(text);
    signature.space = name == text ? "torch" : space;
    if (space.starts_with("onnx")) {
        signature.space = "onnx";
        std::from_chars(space.begin() + signature.space.size(), space.end(), signature.sinceOpset);
    } else {
        signature.overload = cutSuffix(name, ".").value_or("");
    }
    signature.name = name;
}

} // namespace

std::size_t Signature::indexOf(std::string_view parameter) const
{
    std::size_t index = 0;
    while (index < parameters.size() && parameters[index].name != parameter)
        ++index;
    return index;
}

std::vector<Signature> parseSignatures(std::string_view text)
{
    std::vector<Signature> signatures;
    for (std::string_view names : pieces(text, ';')) {
        Signature shared;
        std::string_view parameters = cutSuffix(names, "(").value();
        std::string_view rest = cutSuffix(parameters, ")").value();
        if (const auto results = cutSuffix(rest, "->"))
            parseResults(*results, shared);
        const std::string_view settings = cutSuffix(parameters, "/").value_or("");
        parseParameters(parameters, false, shared.parameters);
        parseParameters(settings, true, shared.parameters);
        for (const std::string_view name : pieces(names, '|'))
            parseName(name, signatures.emplace_back(shared));
    }
    return signatures;
}

} // namespace fuselens::ops
