#include "core/formats/onnx/schemas.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/base/wording.h"
#include "core/formats/onnx/remainder.h"
#include "core/formats/text/strings.h"
#include "core/ir/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

namespace fuselens::formats {

namespace {

using Proto = onnx::AttributeProto;

struct Schema {
    struct Input {
        std::string_view variable;
        bool isOptional = false;
        bool isMixed = false; ///< It repeats, with any of the types each time.
    };
    struct Setting {
        std::int64_t type = 0;
        bool isRequired = false;
    };

    std::int64_t since = 0;
    std::pair<std::size_t, std::size_t> inputCount{}, outputCount{};
    std::vector<Input> inputs{};
    std::map<std::string_view, Setting> attributes{};
    std::map<std::string_view, std::uint64_t> elementTypes{}; ///< A bit for each code.
};

std::int64_t numberOf(std::string_view text)
{
    return parseInteger(text.substr(0, text.find('!'))).value_or(0);
}

Schema schemaOf(const std::vector<std::string_view>& columns)
{
    const auto range = [](std::string_view text) {
        return std::pair<std::size_t, std::size_t>(numberOf(before(text, " ")), numberOf(after(text, " ")));
    };
    Schema schema{numberOf(columns.at(1)), range(columns.at(2)), range(columns.at(3))};
    for (const std::string_view word : pieces(columns.at(4), ' '))
        schema.inputs.push_back({word.substr(0, word.find_first_of("?*")), word.ends_with('?'), word.ends_with('*')});
    for (const std::string_view word : pieces(columns.at(5), ' '))
        schema.attributes[before(word, "=")] = {numberOf(after(word, "=")), word.ends_with('!')};
    for (const std::string_view word : pieces(columns.at(6), ' ')) {
        for (const std::string_view code : pieces(after(word, "="), ','))
            schema.elementTypes[before(word, "=")] |= std::uint64_t{1} << numberOf(code);
    }
    return schema;
}

struct Standard {
    Standard()
    {
        for (const std::string_view line : pieces(text, '\n')) {
            if (line.starts_with('#'))
                continue;
            const std::vector<std::string_view> columns = split(line, '|');
            if (columns.size() == 1)
                newestOpset = numberOf(line);
            else
                versions[columns.front()].push_back(schemaOf(columns));
        }
    }

    const std::string text = readFile(":/tables/onnx.txt");
    std::int64_t newestOpset = 0;
    std::unordered_map<std::string_view, std::vector<Schema>> versions; ///< Oldest first.
};

const Standard& standard()
{
    static const Standard read;
    return read;
}

std::optional<std::int64_t> statedOpset(const Graph& graph)
{
    const Attribute* version = findArgument(graph.info().opsets, defaultDomain);
    return version != nullptr ? version->asInt() : std::nullopt;
}

/// That of the graph's opset, or else the oldest. Null for an operator outside the standard.
const Schema* findSchema(const Graph& graph, const Node& node)
{
    const auto found = standard().versions.find(node.op.view());
    if (found == standard().versions.end() || node.callsBody())
        return nullptr;
    const std::int64_t opset = statedOpset(graph).value_or(standard().newestOpset);
    const auto later = std::ranges::upper_bound(found->second, opset, {}, &Schema::since);
    return &*(later == found->second.begin() ? later : std::prev(later));
}

Attribute converted(const Attribute& value, std::int64_t type)
{
    constexpr double largestExact = 0x1p53;
    const std::optional<double> number = value.asNumber();
    if (type == Proto::FLOAT && number)
        return Attribute::real(*number);
    if (type == Proto::INT && number && !value.asInt() && *number == std::trunc(*number)
        && std::abs(*number) < largestExact)
        return Attribute::integer(static_cast<std::int64_t>(*number));
    if ((type != Proto::FLOATS && type != Proto::INTS) || (!number && !value.isSequence()))
        return value;
    std::vector<Attribute> items;
    for (const Argument& item : number ? Arguments{{{}, value}} : value.items())
        items.push_back(converted(item.value, type == Proto::FLOATS ? Proto::FLOAT : Proto::INT));
    return Attribute::list(std::move(items));
}

/// What an attribute of this type holds, if `value` is not that.
std::string_view unmetNeed(const Attribute& value, std::int64_t type)
{
    const auto holdsOnly = [&](auto is) {
        return value.isSequence() && std::ranges::all_of(value.items(), is, &Argument::value);
    };
    const auto isInteger = [](const Attribute& each) { return each.asInt().has_value(); };
    const auto isNumber = [](const Attribute& each) { return each.asNumber().has_value(); };
    const auto isText = [](const Attribute& each) { return each.asText().has_value(); };
    switch (type) {
    case Proto::FLOAT:
        return isNumber(value) ? "" : "a number";
    case Proto::INT:
        return isInteger(value) ? "" : "an integer";
    case Proto::STRING:
        return isText(value) ? "" : "a string";
    case Proto::TENSOR:
        return value.asTensor() != nullptr ? "" : "a tensor";
    case Proto::FLOATS:
        return holdsOnly(isNumber) ? "" : "a list of numbers";
    case Proto::INTS:
        return holdsOnly(isInteger) ? "" : "a list of integers";
    case Proto::STRINGS:
        return holdsOnly(isText) ? "" : "a list of strings";
    default:
        return "";
    }
}

// Each of these gives what follows the operator's name in a sentence, or nothing.

std::string objectionToAttributes(const Graph& graph, const Node& node, const Schema& schema)
{
    for (const Argument& argument : node.arguments) {
        const std::string_view name = argument.name.view();
        if (name.empty() || name.starts_with("__") || argument.value.isNone())
            continue;
        const auto found = schema.attributes.find(name);
        if (found == schema.attributes.end())
            return fmt::format("has no attribute {}", name);
        const std::int64_t type = found->second.type;
        if (const std::string_view need = unmetNeed(converted(argument.value, type), type); !need.empty())
            return fmt::format("needs {} for {}", need, name);
    }
    for (const auto& [name, setting] : schema.attributes) {
        const Attribute* given = findArgument(node.arguments, name);
        const bool isBody =
            std::ranges::count(node.bodies, name, [&](BlockId id) { return graph.block(id).name.view(); }) > 0;
        if (setting.isRequired && !isBody && (given == nullptr || given->isNone()))
            return fmt::format("needs the attribute {}", name);
    }
    return {};
}

std::string objectionToCount(std::size_t count, std::pair<std::size_t, std::size_t> allowed, std::string_view noun)
{
    if (count < allowed.first)
        return fmt::format("needs at least {}", counted(allowed.first, noun));
    return count > allowed.second ? fmt::format("can have at most {}", counted(allowed.second, noun)) : "";
}

std::string objectionToInputs(const Node& node, const Schema& schema, const std::function<const Type&(ValueId)>& typeOf)
{
    std::size_t count = 0;
    std::map<std::string_view, DType> bound;
    for (const Argument& argument : node.arguments) {
        if (!argument.name.empty() || ++count > schema.inputCount.second)
            continue;
        const Schema::Input& input = schema.inputs[std::min(count, schema.inputs.size()) - 1];
        const std::optional<std::uint32_t> slot = argument.value.asSlot();
        if (!slot && !input.isOptional && !input.isMixed)
            return fmt::format("cannot do without input {}", count);
        const Type type = slot ? typeOf(node.operands.at(*slot)) : Type();
        const int code = infoOf(type.dtype).onnxCode;
        if (!type.isTensor() || code <= 0)
            continue;
        const auto allowed = schema.elementTypes.find(input.variable);
        if (allowed == schema.elementTypes.end() || ((allowed->second >> code) & 1U) == 0)
            return fmt::format("does not take {} as input {}", infoOf(type.dtype).name, count);
        if (const DType first = bound.emplace(input.variable, type.dtype).first->second;
            first != type.dtype && !input.isMixed)
            return fmt::format("cannot mix {} and {}", infoOf(first).name, infoOf(type.dtype).name);
    }
    return objectionToCount(count, schema.inputCount, "input");
}

std::string objectionToData(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    if (node.kind == NodeKind::Constant && node.arguments.size() > 1)
        return fmt::format("The constant {} can have its value and nothing else.", nameOf(graph, id));
    // A text dump leaves data out, and a sparse initializer has no type here.
    onnx::ModelProto model;
    const bool lacksData = node.kind == NodeKind::Constant ? node.arguments.empty()
                                                           : node.kind == NodeKind::Parameter
            && node.storedValue() == nullptr && node.result() && graph.value(node.result()).type.isKnown();
    if (lacksData)
        restoreRemainder(graph.info().declared, model);
    return model.has_ir_version() ? fmt::format("{} has no data.", nameOf(graph, id)) : "";
}

} // namespace

std::string onnxObjectionTo(const Graph& graph, NodeId id, const std::function<const Type&(ValueId)>& typeOf)
{
    const Node& node = graph.node(id);
    if (graph.dialect() != Dialect::Onnx || node.callsBody())
        return {};
    if (node.kind != NodeKind::Call)
        return objectionToData(graph, id);
    for (const Argument& argument : node.arguments) {
        if (argument.name.empty() && !argument.value.asSlot() && !argument.value.isNone())
            return fmt::format("{} has {} as an input, where ONNX allows only a value.", nameOf(graph, id),
                               toString(argument.value));
    }
    const std::optional<std::int64_t> opset = statedOpset(graph);
    const Schema* schema = opset && *opset <= standard().newestOpset ? findSchema(graph, node) : nullptr;
    if (schema == nullptr)
        return {};
    std::string objection = schema->since > *opset ? fmt::format("does not exist; it came with opset {}", schema->since)
                                                   : objectionToAttributes(graph, node, *schema);
    if (objection.empty())
        objection = objectionToInputs(node, *schema, typeOf);
    // Optional outputs that are left out at the end are no results.
    if (objection.empty() && (node.results.size() > schema->outputCount.second || node.declared.empty()))
        objection = objectionToCount(node.results.size(), schema->outputCount, "output");
    return objection.empty() ? objection : fmt::format("In opset {}, {} {}.", *opset, node.op.view(), objection);
}

Attribute asOnnxAttribute(const Graph& graph, const Node& node, std::string_view name, const Attribute& value)
{
    if (const Schema* schema = findSchema(graph, node)) {
        const auto found = schema->attributes.find(name);
        return found == schema->attributes.end() ? value : converted(value, found->second.type);
    }
    return value;
}

} // namespace fuselens::formats
