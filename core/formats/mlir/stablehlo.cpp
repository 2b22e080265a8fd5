// Gives StableHLO's attributes the names and the forms of HLO's, whose operators they share.

#include "core/formats/mlir/statement.h"

#include <fmt/format.h>

#include <algorithm>

namespace fuselens::formats::mlir {

namespace {

using Numbers = std::vector<std::int64_t>;

/// Nested lists are read row by row.
Numbers numbersOf(const Attribute& attribute)
{
    Numbers numbers;
    for (const Argument& item : attribute.items()) {
        if (item.value.asInt())
            numbers.push_back(*item.value.asInt());
        else
            std::ranges::copy(numbersOf(item.value), std::back_inserter(numbers));
    }
    return numbers;
}

/// "1_2x0_0", from a list for each part of an axis.
std::string byAxis(const std::vector<Numbers>& columns, std::string_view within = "_", std::string_view between = "x")
{
    std::string text;
    for (std::size_t axis = 0; axis < columns.front().size(); ++axis) {
        std::string parts;
        for (const Numbers& column : columns)
            appendItem(parts, axis < column.size() ? std::to_string(column[axis]) : "?", within);
        appendItem(text, parts, between);
    }
    return text;
}

void readWindow(Statement& statement)
{
    constexpr std::pair<std::string_view, std::string_view> fields[] = {
        {"size", "window_dimensions"},
        {"stride", "stride window_strides"},
        {"pad", "pad padding"},
        {"lhs_dilate", "lhs_dilate lhs_dilation base_dilations"},
        {"rhs_dilate", "rhs_dilate rhs_dilation window_dilations"},
        {"rhs_reversal", "reverse window_reversal"}};
    std::string window;
    for (const auto& [field, names] : fields) {
        for (const std::string_view name : split(names, ' ')) {
            std::vector<Numbers> columns(field == "pad" ? 2 : 1);
            for (std::size_t index = 0; const std::int64_t number : numbersOf(statement.take(name)))
                columns[index++ % columns.size()].push_back(number);
            if (!columns.front().empty())
                appendItem(window, fmt::format("{}={}", field, byAxis(columns)), " ");
        }
    }
    statement.set("window", Attribute::word("{" + window + "}"));
}

void readConvolution(Statement& statement)
{
    statement.take("dim_numbers");
    statement.take("dimension_numbers");
    const std::string_view text = statement.operation.text;
    const std::string_view numbers =
        statement.operation.isGeneric ? after(text, "conv<") : after(text, "dim_numbers = ");
    std::string labels;
    for (std::size_t at = 0, closed = 0; at < numbers.size() && closed < 3; ++at) {
        closed += numbers[at] == ']' ? 1 : 0;
        if (!contains("[], ", numbers.substr(at, 1)))
            labels += numbers[at] == 'x' ? '_' : numbers[at];
    }
    statement.set("dim_labels", Attribute::word(labels));
    readWindow(statement);
}

void readDot(Statement& statement)
{
    for (const auto& [printed, own] : {std::pair("contracting", "contracting"), std::pair("batching", "batch")}) {
        const std::string custom = fmt::format("{}_dims", printed);
        for (const char* side : {"lhs", "rhs"})
            statement.rename(fmt::format("{}_{}_dimensions", side, printed), fmt::format("{}_{}_dims", side, own));
        if (statement.following(custom, 3) == "x") {
            statement.rename(custom, fmt::format("lhs_{}_dims", own));
            statement.set(fmt::format("rhs_{}_dims", own),
                          attributeOf(statement.following(custom, 4), statement.module));
        }
    }
    if (statement.operation.name.ends_with(".dot") && !statement.operandTypes.empty()) {
        statement.set(
            "lhs_contracting_dims",
            Attribute::integers(
                {std::ssize(typeOf(statement.operandTypes.front(), statement.module).shape.value_or(Shape())) - 1}));
        statement.set("rhs_contracting_dims", Attribute::integers({0}));
    }
}

/// The custom form pairs each operand with its initial value, and likewise the parameters of the reducer.
void readReduce(Statement& statement)
{
    const auto unpaired = [](std::size_t count) {
        std::vector<std::size_t> order;
        for (const std::size_t first : {0, 1}) {
            for (std::size_t index = first; index < count; index += 2)
                order.push_back(index);
        }
        return order;
    };
    if (statement.operation.isGeneric)
        return;
    statement.operandOrder = unpaired(statement.operation.uses.size());
    statement.parameterOrder = unpaired(statement.operation.parameters.size());
    if (const std::string_view combiner = statement.following("applies");
        !combiner.empty() && statement.operandTypes.size() == 2)
        statement.impliedRegion =
            fmt::format("^bb0(%x0: {0}, %x1: {0}):\n%y = {1} %x0, %x1 : {0}\nstablehlo.return %y : {0}",
                        statement.operandTypes[1], combiner);
}

void readCompare(Statement& statement)
{
    statement.rename("comparison_direction", "direction");
    statement.rename("compare_type", "type");
    for (const std::string_view token : statement.tokens) {
        if (isOneOf(token, "EQ NE LT LE GT GE"))
            statement.set("direction", Attribute::word(token));
        else if (token == "TOTALORDER")
            statement.set("type", Attribute::word(token));
    }
    if (const Attribute type = statement.take("type"); type.asText() == "TOTALORDER")
        statement.set("type", type);
}

void readSlice(Statement& statement)
{
    const std::string bounds =
        byAxis({numbersOf(statement.take("start_indices")), numbersOf(statement.take("limit_indices")),
                numbersOf(statement.take("strides"))},
               ":", ", ");
    statement.set(
        "slice",
        Attribute::word(statement.lists().empty() ? "[" + bounds + "]" : std::string(statement.lists().front())));
}

} // namespace

void readStableHlo(Statement& statement)
{
    const std::string_view name = after(statement.operation.name, ".");
    const Type result =
        statement.resultTypes.empty() ? Type() : typeOf(statement.resultTypes.front(), statement.module);
    if (isOneOf(name, "broadcast_in_dim transpose reverse")) {
        for (const char* own : {"dims", "broadcast_dimensions", "permutation"})
            statement.rename(own, "dimensions");
    } else if (isOneOf(name, "concatenate sort")) {
        statement.rename("dim", "dimension");
        statement.set("dimensions", Attribute::integers({statement.take("dimension").asInt().value_or(-1)}));
    } else if (name == "iota") {
        statement.rename("dim", "iota_dimension");
    } else if (name == "dynamic_slice") {
        statement.rename("sizes", "slice_sizes");
        statement.rename("slice_sizes", "dynamic_slice_sizes");
    } else if (name == "pad") {
        statement.rename("edge_padding_low", "low");
        statement.rename("edge_padding_high", "high");
        statement.rename("interior_padding", "interior");
        statement.set("padding",
                      Attribute::word(byAxis({numbersOf(statement.take("low")), numbersOf(statement.take("high")),
                                              numbersOf(statement.take("interior"))})));
    } else if (name == "top_k" && !statement.operation.isGeneric && !statement.tokens.empty()) {
        readEntries(after(inside(statement.tokens.front()), ","), statement.module, statement.attributes);
    } else if (name == "get_tuple_element" && !statement.lists().empty()) {
        statement.set("index", attributeOf(inside(statement.lists().front()), statement.module));
    } else if (isOneOf(name, "reduce_window select_and_scatter")) {
        readWindow(statement);
    } else if (name == "convolution") {
        readConvolution(statement);
    } else if (isOneOf(name, "dot_general dot")) {
        readDot(statement);
    } else if (name == "reduce") {
        readReduce(statement);
    } else if (name == "compare") {
        readCompare(statement);
    } else if (name == "slice") {
        readSlice(statement);
    }

    // A result whose type is not known in full leaves the operation unknown, and not wrong.
    if (isOneOf(name, "broadcast_in_dim reshape iota"))
        statement.set(result.staticShape() ? "shape" : "open_shape",
                      Attribute::integers(result.staticShape().value_or(Numbers())));
    if (isOneOf(name, "convert bitcast_convert iota dot dot_general convolution"))
        statement.set(result.isTensor() ? "dtype" : "other_dtype", Attribute::word(infoOf(result.dtype).torchName));
}

} // namespace fuselens::formats::mlir
