#include "core/base/internal_error.h"
#include "core/base/text.h"
#include "core/ops/table.h"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

namespace fuselens::ops {

namespace {

void require(bool holds, std::string_view text, std::string_view complaint)
{
    if (!holds)
        throw InternalError(fmt::format("in the table of operators, '{}' {}", text, complaint));
}

bool isName(std::string_view text)
{
    return !text.empty() && std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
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
    require(!text.empty() && std::from_chars(text.begin(), text.end(), real).ptr == text.end(), text, "is no default");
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
    if (const auto hint = cutSuffix(text, ":")) {
        require(hint->size() == 1 && std::string_view("TNBSL").find(*hint) != std::string_view::npos, *hint,
                "is no hint");
        parameter.hint = hint->front();
    }
    const std::optional<std::string_view> renamed = cutSuffix(text, ">");
    parameter.ownName = text;
    parameter.name = renamed.value_or(text == "self" ? "input" : text);
    require(isName(parameter.name) && isName(parameter.ownName), text, "is no argument's name");
    require(!parameter.fixed || parameter.fallback, text, "is fixed, but has no value");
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
    require(!names.empty(), text, "names no result");
    require(names.size() > 1 || names.front() == "?" || dtypeNamed(names.front()), text, "is no dtype");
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
    static const auto spaces = pieces(
        "torch F method script jit op math nn prim prims np onnx quantized_decomposed inductor torchvision hlo mlir",
        ' ');
    require(std::ranges::count(spaces, signature.space) > 0, text, "is in no known space");
    require(isName(name.substr(name.rfind(':') + 1)), text, "is no operator's name");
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
        const std::string_view whole = names;
        require(names.find('(') < names.find(')') && names.find(')') != std::string_view::npos, whole,
                "lacks its parentheses");
        Signature shared;
        std::string_view parameters = cutSuffix(names, "(").value();
        std::string_view rest = cutSuffix(parameters, ")").value();
        if (const auto results = cutSuffix(rest, "->"))
            parseResults(*results, shared);
        const std::string_view settings = cutSuffix(parameters, "/").value_or("");
        parseParameters(parameters, false, shared.parameters);
        parseParameters(settings, true, shared.parameters);
        require(shared.parameters.size() <= Call::mostArguments, whole, "has too many arguments");
        for (std::size_t index = 0; index < shared.parameters.size(); ++index)
            require(shared.indexOf(shared.parameters[index].name) == index, whole, "repeats an argument");
        for (const std::string_view name : pieces(names, '|'))
            parseName(name, signatures.emplace_back(shared));
    }
    return signatures;
}

} // namespace fuselens::ops
