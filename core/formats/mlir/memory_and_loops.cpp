// The operations of tensor, memref, affine and scf.

#include "core/formats/mlir/statement.h"

#include <fmt/format.h>

#include <algorithm>

namespace fuselens::formats::mlir {

namespace {

/// Lists that mix numbers with operands. The generic form marks the place of each operand with the lowest integer.
void readMixedLists(Statement& statement, std::string_view names, std::size_t nextUse)
{
    const Tokens wanted = split(names, ' '), printed = statement.lists();
    for (std::size_t index = 0; index < wanted.size(); ++index) {
        const Attribute given = statement.take(fmt::format("static_{}", wanted[index]));
        std::vector<Attribute> items;
        for (const Argument& item : given.items())
            items.push_back(item.value.asInt() == std::numeric_limits<std::int64_t>::min()
                                ? Attribute::operand(nextUse++)
                                : item.value);
        if (statement.operation.isGeneric)
            statement.set(wanted[index], Attribute::list(std::move(items)));
        else if (printed.size() >= wanted.size())
            statement.set(wanted[index],
                          attributeOf(printed[printed.size() - wanted.size() + index], statement.module));
    }
}

/// Makes a map of "%u1 + 1, symbol(%u2)".
std::string mapOfIndices(std::string_view indices)
{
    std::string dimensions, results;
    std::size_t count = 0;
    for (Scanner scanner(indices); !scanner.atEnd();) {
        if (scanner.rest().starts_with("symbol(")) {
            scanner.name();
        } else if (scanner.rest().starts_with("%u")) {
            scanner.name("%");
            appendItem(dimensions, fmt::format("d{}", count));
            results += fmt::format("d{}", count++);
        } else {
            results += scanner.rest().front();
            scanner.skip(1);
        }
    }
    return fmt::format("({}) -> ({})", dimensions, results);
}

Attribute boundAfter(const Statement& statement, std::string_view word)
{
    const std::string_view bound = statement.following(word, isOneOf(statement.following(word), "min max") ? 2 : 1);
    return Attribute::word(bound.starts_with("affine_map<") ? std::string(inside(bound)) : mapOfIndices(bound));
}

void readAffine(Statement& statement)
{
    statement.rename("lowerBoundMap", "lower");
    statement.rename("upperBoundMap", "upper");
    if (statement.operation.isGeneric || statement.tokens.empty())
        return;
    if (statement.is("affine.for")) {
        statement.set("lower", boundAfter(statement, "="));
        statement.set("upper", boundAfter(statement, "to"));
        statement.set("step", Attribute::integer(parseInteger(statement.following("step")).value_or(1)));
    } else if (statement.is("affine.load affine.store") && !statement.lists().empty()) {
        statement.set("map", Attribute::word(mapOfIndices(inside(statement.lists().front()))));
    } else {
        statement.set(statement.is("affine.if") ? "condition" : "map",
                      Attribute::word(inside(statement.tokens.front())));
    }
}

} // namespace

void readMemoryAndLoops(Statement& statement)
{
    const bool isCustom = !statement.operation.isGeneric;
    if (statement.operation.name.starts_with("affine.")) {
        readAffine(statement);
    } else if (statement.is("tensor.extract_slice tensor.insert_slice memref.subview memref.reinterpret_cast")) {
        readMixedLists(statement, "offsets sizes strides", statement.is("tensor.insert_slice") ? 2 : 1);
    } else if (statement.is("tensor.pad")) {
        readMixedLists(statement, "low high", 1);
    } else if (statement.is("tensor.expand_shape memref.expand_shape tensor.collapse_shape memref.collapse_shape")) {
        if (isCustom && !statement.lists().empty())
            statement.set("reassociation", attributeOf(statement.lists().front(), statement.module));
        if (contains(statement.operation.text, "output_shape"))
            readMixedLists(statement, "output_shape", 1);
        statement.rename("output_shape", "shape");
        if (contains(statement.operation.name, "expand") && findArgument(statement.attributes, "shape") == nullptr
            && !statement.resultTypes.empty()) {
            if (const auto shape = typeOf(statement.resultTypes.front(), statement.module).staticShape())
                statement.set("shape", Attribute::integers(*shape));
        }
    } else if (statement.is("tensor.concat") && isCustom) {
        statement.set("dim", attributeOf(inside(statement.following("dim")), statement.module));
    } else if (statement.is("scf.for") && statement.following("unsigned").starts_with('%')) {
        statement.set("unsigned", Attribute::boolean(true));
    } else if (statement.is("bufferization.alloc_tensor") && !statement.following("copy").empty()) {
        statement.set("copy", Attribute::boolean(true));
    } else if (statement.is("tosa.clamp") && findArgument(statement.attributes, "min_fp") != nullptr) {
        // Before TOSA 1.0 it had bounds for floats and for integers.
        const bool isReal =
            !statement.operandTypes.empty() && isFloat(typeOf(statement.operandTypes.front(), statement.module).dtype);
        for (const std::string end : {"min", "max"}) {
            const Attribute real = statement.take(end + "_fp"), integer = statement.take(end + "_int");
            statement.set(end + "_val", isReal ? real : integer);
        }
    } else if (statement.is("tosa.reshape")) {
        statement.rename("new_shape", "shape");
    }
}

} // namespace fuselens::formats::mlir
