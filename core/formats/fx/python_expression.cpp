#include "core/formats/fx/python_expression.h"

#include "core/formats/fx/python_outline.h"
#include "core/formats/fx/spellings.h"
#include "core/formats/text/complex_literal.h"
#include "core/formats/text/literal_writer.h"

#include <QByteArray>
#include <fmt/core.h>

#include <algorithm>

namespace fuselens::formats::fx {

namespace {

using Kind = Attribute::Kind;

constexpr std::string_view imports = R"(# Written by Fuselens.
import base64
import builtins
import copy
import functools
import math
import operator
import pkgutil
from math import inf, nan

import torch
from torch import device
)";

constexpr std::pair<std::string_view, std::string_view> helpers[] = {
    {"attach", R"(def _attach(module, path, item):
    *parents, name = path.split('.')
    for parent in parents:
        if not hasattr(module, parent):
            module.add_module(parent, torch.nn.Module())
        module = getattr(module, parent)
    if hasattr(module, name):
        delattr(module, name)
    if isinstance(item, torch.Tensor):
        module.register_buffer(name, item)
    else:
        module.add_module(name, item)
)"},
    {"call", R"(def _call(name, /, *args, **kwargs):
    if name.startswith('.'):
        return getattr(args[0], name[1:])(*args[1:], **kwargs)
    return pkgutil.resolve_name(name)(*args, **kwargs)
)"},
    {"tensor", R"(def _tensor(dtype, shape, cells):
    if cells is None:
        raise ValueError('the dump left out the cells of this constant')
    if not cells:
        return torch.empty(shape, dtype=dtype)
    return torch.frombuffer(bytearray(base64.b64decode(cells)), dtype=dtype).reshape(shape)
)"},
};

bool isDottedName(std::string_view text)
{
    return std::ranges::all_of(split(text, '.'), isPythonName);
}

/// Whether the prelude has imported the module that `text` begins with.
bool isLibraryName(std::string_view text)
{
    return isOneOf(before(text, "."), "torch operator math builtins") && contains(text, ".") && isDottedName(text);
}

bool isNumberWord(std::string_view word)
{
    return word.find_first_not_of("0123456789.e+-j") == nowhere && word.find_first_of("0123456789") <= 1;
}

/// Whether it can stand beside an infix operator with no brackets.
bool isSimple(const Argument& argument)
{
    return argument.name.empty() && (argument.value.asSlot() || argument.value.asNumber());
}

} // namespace

bool isFreeName(std::string_view name)
{
    constexpr std::string_view taken = "self torch operator math builtins functools base64 copy pkgutil device inf nan "
                                       "slice complex getattr Ellipsis forward GraphModule _attach _call _tensor";
    // Inside a class, Python changes the names that begin with two underscores.
    return isPythonName(name) && !isOneOf(name, taken) && (!name.starts_with("__") || name.ends_with("__"));
}

std::string ExpressionWriter::call(const Node& node)
{
    const std::string_view op = node.op.view();
    if (node.form == Form::Module)
        return fmt::format("{}({})", attribute(op), arguments(node));
    if (node.form == Form::Method) {
        if (isPythonName(op) && !node.arguments.empty() && isSimple(node.arguments[0])
            && node.arguments[0].value.asSlot())
            return fmt::format("{}.{}({})", literal(node.arguments[0].value, node), op, arguments(node, 1));
        return callByName(fmt::format(".{}", op), arguments(node));
    }
    if (std::optional<std::string> text = operatorSyntax(node))
        return std::move(*text);
    if (isLibraryName(op))
        return fmt::format("{}({})", op, arguments(node));

    // An edge operator keeps the name that ExecuTorch prints, and runs as the ATen operator that it wraps.
    std::string flat(op);
    std::ranges::replace(flat, '.', '_');
    if (!op.starts_with(edgePrefix) || !isDottedName(op) || functionOfCallee(flat) != op)
        return callByName(op, arguments(node));
    aliases_.insert(fmt::format("{} = torch.ops.{}\n", flat, op.substr(edgePrefix.size())));
    return fmt::format("{}({})", flat, arguments(node));
}

std::optional<std::string> ExpressionWriter::operatorSyntax(const Node& node)
{
    const Arguments& given = node.arguments;
    if (given.empty() || given.size() > 2 || !isSimple(given.front()) || !given.back().name.empty())
        return std::nullopt;
    const std::string first = literal(given.front().value, node);
    const bool onValue = given.front().value.asSlot().has_value();
    const std::string_view name = node.op.view().starts_with("operator.") ? after(node.op.view(), ".") : "";
    for (const Operator& known : given.size() == 1 ? prefixOperators() : infixOperators()) {
        if (known.name == name && given.size() == 1 && onValue)
            return fmt::format("{}{}", known.token, first);
        if (known.name == name && given.size() == 2 && isSimple(given.back()) && !first.starts_with('-'))
            return fmt::format("{} {} {}", first, known.token, literal(given.back().value, node));
    }
    if (given.size() == 2 && onValue && name == "getitem")
        return fmt::format("{}[{}]", first, literal(given.back().value, node));
    if (const auto member = given.back().value.asText();
        member && onValue && node.op == "builtins.getattr" && isPythonName(*member))
        return fmt::format("{}.{}", first, *member);
    return std::nullopt;
}

std::string ExpressionWriter::callByName(std::string_view function, const std::string& arguments)
{
    helpers_.insert("call");
    return fmt::format("{}({}{}{})", callFunction, quotedText(function), arguments.empty() ? "" : ", ", arguments);
}

std::string ExpressionWriter::arguments(const Node& node, std::size_t first)
{
    return LiteralWriter{[&](const Attribute& part) { return special(part, node); }}.items(node.arguments, first);
}

std::string ExpressionWriter::literal(const Attribute& value, const Node& node)
{
    return LiteralWriter{[&](const Attribute& part) { return special(part, node); }}(value);
}

std::optional<std::string> ExpressionWriter::special(const Attribute& value, const Node& node)
{
    const std::string_view word = value.word().view();
    if (const auto slot = value.asSlot())
        return names_(node.operands.at(*slot));
    if (const Tensor* cells = value.asTensor())
        return tensor(*cells);
    // Python would read -0-2j as a sum, and lose the sign of the zero.
    if (const auto number = value.kind() == Kind::Word ? parseComplex(word) : std::nullopt)
        return fmt::format("complex({}, {})", floatText(number->real()), floatText(number->imag()));
    if (value.kind() == Kind::Word && word != "Ellipsis" && !isLibraryName(word) && !isNumberWord(word))
        return quotedText(word);
    if (value.kind() == Kind::Call && !isOneOf(word, "slice device torch.device torch.Size _call _tensor")) {
        const LiteralWriter inner{[&](const Attribute& part) { return special(part, node); }};
        return callByName(word, inner.items(value.items()));
    }
    if (value.kind() == Kind::Call && word.starts_with('_'))
        helpers_.insert(word.substr(1));
    return std::nullopt;
}

std::string ExpressionWriter::tensor(const Tensor& value)
{
    helpers_.insert("tensor");
    const std::string cells =
        value.hasData() ? quotedText(QByteArrayView(value.bytes()).toByteArray().toBase64().toStdString()) : "None";
    const std::string_view dtype = infoOf(value.dtype()).torchName;
    return fmt::format("{}(torch.{}, {}, {})", tensorFunction, dtype.empty() ? "float32" : dtype,
                       toString(Attribute::integers(value.shape())), cells);
}

std::string ExpressionWriter::attribute(std::string_view path)
{
    std::string opening, text = "self";
    for (const std::string_view piece : split(path, '.')) {
        if (isPythonName(piece) && !piece.starts_with("__")) {
            text += fmt::format(".{}", piece);
        } else {
            opening += "getattr(";
            text += fmt::format(", {})", quotedText(piece));
        }
    }
    return opening + text;
}

std::string ExpressionWriter::prelude() const
{
    std::string text(imports);
    if (!aliases_.empty())
        text += '\n';
    for (const std::string& alias : aliases_)
        text += alias;
    for (const auto& [name, definition] : helpers) {
        if (helpers_.contains(name))
            text += fmt::format("\n\n{}", definition);
    }
    return text;
}

} // namespace fuselens::formats::fx
