#include "core/formats/mlir/statement.h"

#include <algorithm>

namespace fuselens::formats::mlir {

namespace {

constexpr std::string_view knownDialects =
    "arith math tensor memref bufferization affine scf linalg tosa func stablehlo mhlo chlo";

/// Hints, and what another attribute or the types already say.
bool changesNoValue(const Argument& attribute)
{
    const std::string_view name = attribute.name.view();
    return contains(name, ".")
        || isOneOf(name,
                   "fastmath overflowFlags alignment nontemporal nofold doc library_call acc_type local_bound restrict "
                   "writable read_only no_inline "
                   "operandSegmentSizes iterator_types precision precision_config indices_are_sorted unique_indices "
                   "is_stable")
        || (name == "nan_mode" && attribute.value.asText() == "PROPAGATE")
        || (name == "cast" && attribute.value.asText() == "cast_signed");
}

std::size_t lastIndexOf(const Tokens& tokens, std::string_view words, std::size_t from = 0)
{
    for (std::size_t at = tokens.size(); at-- > from;) {
        if (isOneOf(tokens[at], words))
            return at;
    }
    return tokens.size();
}

/// "f32, i1" or "(f32, i1)", from a token on.
std::vector<std::string> typesAt(const Tokens& tokens, std::size_t at)
{
    if (at < tokens.size() && tokens[at].starts_with('(')) {
        const Tokens items = itemsOf(inside(tokens[at]));
        return {items.begin(), items.end()};
    }
    std::vector<std::string> types;
    for (bool goesOn = at < tokens.size(); goesOn; at += 2) {
        types.emplace_back(tokens[at]);
        goesOn = at + 2 < tokens.size() && tokens[at + 1] == ",";
    }
    return types;
}

/// The type at the end of a custom form may be an operand's, so only the dialects that are known are taken at its word.
std::vector<std::string> resultTypesOf(const Statement& statement)
{
    const Tokens& tokens = statement.tokens;
    const std::string_view dialect = before(statement.operation.name, ".");
    const std::size_t colon = lastIndexOf(tokens, ":"), count = statement.operation.results.size();
    const bool hasRegionForm = isOneOf(dialect, "scf affine linalg") && !statement.operation.isGeneric;
    if (const std::size_t arrow = lastIndexOf(tokens, hasRegionForm ? "->" : "-> to into",
                                              hasRegionForm || colon == tokens.size() ? 0 : colon);
        arrow < tokens.size() && (tokens[arrow] == "->" || colon < arrow))
        return typesAt(tokens, arrow + 1);
    std::vector<std::string> types = typesAt(tokens, colon + 1);
    if (statement.is("affine.apply affine.min affine.max tensor.dim memref.dim tensor.rank memref.rank"))
        return {"index"};
    if (statement.is("arith.constant") && types.empty())
        return {"i1"};
    if (types.empty() || !isOneOf(dialect, knownDialects))
        return {};
    if (statement.is("arith.cmpf arith.cmpi math.isnan math.isinf math.isfinite"))
        return {withElements(types.back(), "i1")};
    if (statement.is("memref.load affine.load tensor.extract"))
        return {std::string(elementTypeOf(types.back()))};
    return count == 1 ? std::vector{statement.is("math.fpowi") ? types.front() : types.back()} : types;
}

void readAttributes(Statement& statement)
{
    const Tokens& tokens = statement.tokens;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        const bool isValue = at > 0 && tokens[at - 1] == "=";
        const bool isShorthand =
            at == 0 && statement.is("linalg.reduce linalg.map") && contains(before(tokens[at], "="), ".");
        if (tokens[at].starts_with("<{"))
            readEntries(inside(inside(tokens[at])), statement.module, statement.attributes);
        else if (tokens[at].starts_with('{') && !isShorthand)
            readEntries(inside(tokens[at]), statement.module, statement.attributes);
        else if (isValue && at > 1 && isIdentifier(tokens[at - 2]))
            statement.set(tokens[at - 2], attributeOf(tokens[at], statement.module));
    }
}

/// "%a0 = %u1" has the type of that use, and a loop's index is an index.
std::vector<std::string> parameterTypesOf(const Statement& statement)
{
    std::vector<std::string> types;
    for (const Parameter& parameter : statement.operation.parameters)
        types.push_back(parameter.type.empty() ? "index" : parameter.type);
    for (std::string_view rest = statement.operation.text; !(rest = after(rest, "%a")).empty();) {
        Scanner scanner(rest);
        const auto parameter = static_cast<std::size_t>(parseInteger(scanner.name()).value_or(-1));
        const auto use = static_cast<std::size_t>(
            scanner.eat("=") && scanner.eat("%u") ? parseInteger(scanner.name()).value_or(-1) : -1);
        if (parameter < types.size() && use < statement.operandTypes.size())
            types[parameter] = statement.operandTypes[use];
    }
    return types;
}

void readArithmetic(Statement& statement)
{
    const Tokens predicates =
        split(statement.is("arith.cmpf") ? "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
                                         : "eq ne slt sle sgt sge ult ule ugt uge",
              ' ');
    for (const std::string_view token : statement.operation.isGeneric ? Tokens() : statement.tokens) {
        const auto predicate = std::ranges::find(predicates, token.starts_with('"') ? inside(token) : token);
        if (token == ":")
            break;
        if (predicate != predicates.end())
            statement.set("predicate", Attribute::integer(predicate - predicates.begin()));
        else if (isIdentifier(token) && !isOneOf(token, "exact nneg to_nearest_even"))
            statement.set(token, Attribute::boolean(true));
    }
}

std::string_view constantOf(const Statement& statement)
{
    for (const std::string_view token : statement.tokens) {
        for (const std::string_view entry : token.starts_with("<{") ? itemsOf(inside(inside(token)))
                 : token.starts_with('{')                           ? itemsOf(inside(token))
                                                                    : Tokens()) {
            if (const Tokens parts = tokensOf(entry); parts.size() > 2 && isOneOf(parts[0], "value values"))
                return parts[2];
        }
        if (!contains("({<", token.substr(0, 1)))
            return token;
    }
    return {};
}

Tokens tokensAfterName(const Operation& operation)
{
    Tokens tokens = tokensOf(operation.text);
    tokens.erase(tokens.begin());
    return tokens;
}

} // namespace

Statement::Statement(const Operation& parsed, const Module& within, std::vector<std::string> types)
    : operation(parsed), module(within), tokens(tokensAfterName(parsed)), operandTypes(std::move(types))
{
    const std::string_view dialect = before(operation.name, ".");
    resultTypes = resultTypesOf(*this);
    parameterTypes = parameterTypesOf(*this);
    if (is("arith.constant stablehlo.constant mhlo.constant chlo.constant tosa.const tosa.const_shape")) {
        constant = constantOf(*this);
    } else if (isOneOf(dialect, knownDialects)) {
        readAttributes(*this);
        if (isOneOf(dialect, "stablehlo mhlo chlo"))
            readStableHlo(*this);
        else if (dialect == "linalg")
            readLinalg(*this);
        else if (isOneOf(dialect, "arith math"))
            readArithmetic(*this);
        else
            readMemoryAndLoops(*this);
        std::erase_if(attributes, changesNoValue);
    }
    resultTypes.resize(operation.results.size());
}

std::string_view Statement::following(std::string_view word, std::size_t distance) const
{
    const auto at = static_cast<std::size_t>(std::ranges::find(tokens, word) - tokens.begin()) + distance;
    return at < tokens.size() ? tokens[at] : "";
}

Tokens Statement::lists() const
{
    Tokens found;
    std::ranges::copy_if(tokens, std::back_inserter(found),
                         [](std::string_view token) { return token.starts_with('['); });
    return found;
}

Attribute Statement::take(std::string_view name)
{
    const Attribute* found = findArgument(attributes, name);
    Attribute value = found != nullptr ? *found : Attribute();
    eraseArgument(attributes, name);
    return value;
}

void Statement::rename(std::string_view from, std::string_view to)
{
    if (Attribute value = take(from); !value.isNone())
        set(to, std::move(value));
}

} // namespace fuselens::formats::mlir
