#include "core/formats/cells.h"
#include "core/formats/concrete/concrete.h"
#include "core/formats/text/literal_writer.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace fuselens::formats::concrete {

namespace {

std::string typeText(const Type& type)
{
    std::string dtype(infoOf(type.dtype).torchName);
    if (type.bits > 0)
        dtype = fmt::format("{}int{}", type.unsignedBits ? "u" : "", type.bits);
    else if (type.dtype == DType::Bool || type.dtype == DType::Unknown)
        dtype = type.dtype == DType::Bool ? "uint1" : "unknown";
    const std::string_view secrecy = type.encrypted ? "Encrypted" : "Clear";
    if (type.kind == Type::Kind::Scalar || (type.shape && type.shape->empty()))
        return fmt::format("{}Scalar<{}>", secrecy, dtype);
    if (!type.shape)
        return fmt::format("{}Tensor<{}>", secrecy, dtype);
    std::string extents;
    for (const Extent& extent : *type.shape)
        appendItem(extents, oneLine(toString(extent)));
    return fmt::format("{}Tensor<{}, shape=({}{})>", secrecy, dtype, extents, type.shape->size() == 1 ? "," : "");
}

/// As NumPy prints it, on one line and with every cell: [[1 2] [3 4]].
std::string tensorText(const Tensor& tensor)
{
    const auto words = wordsOf(tensor);
    if (!words || words->empty())
        return words ? "[]" : "[ ... ]";
    std::string text;
    for (std::size_t i = 0; i < words->size(); ++i) {
        std::size_t opened = 0, closed = 0, stride = 1;
        for (auto extent = tensor.shape().rbegin(); extent != tensor.shape().rend(); ++extent) {
            stride *= static_cast<std::size_t>(*extent);
            opened += i % stride == 0;
            closed += (i + 1) % stride == 0;
        }
        appendItem(text, std::string(opened, '[') + (*words)[i] + std::string(closed, ']'), " ");
    }
    return text;
}

/// A lookup table as NumPy prints it.
std::optional<std::string> tableText(const Attribute& table)
{
    const auto entries = table.kind() == Attribute::Kind::List ? table.asIntegers() : std::nullopt;
    if (!entries)
        return std::nullopt;
    std::string text;
    for (const std::int64_t entry : *entries)
        appendItem(text, std::to_string(entry), " ");
    return "[" + text + "]";
}

/// Whether it is a list of numbers that Concrete printed without its middle.
bool isCut(const Attribute& value)
{
    const std::string_view word = value.kind() == Attribute::Kind::Word ? value.word().view() : "";
    return contains(word, " ... ") && word.find_first_not_of("0123456789+-e.,()[] ") == nowhere;
}

std::string plainName(std::string_view text)
{
    if (text == "<lambda>")
        return std::string(text);
    std::string name(text);
    std::ranges::replace_if(name, [](char c) { return !isNameCharacter(c) && c != '.'; }, '_');
    return isIdentifier(name.substr(0, 1)) ? name : fmt::format("_{}", name);
}

/// Writes one block, whose nodes Concrete numbers from 0.
class BlockWriter {
public:
    BlockWriter(const Graph& graph, BlockId block, const LineTags& tags) : graph_(graph), block_(block), tags_(tags)
    {
        for (const NodeId id : graph.nodes(block)) {
            for (const ValueId result : graph.node(id).results)
                reference(result);
        }
        isUntyped_ = wasPrintedWithoutTypes();
    }

    void write(const std::string& indent, std::string& text)
    {
        constexpr std::size_t widestAligned = 200;
        std::vector<Row> rows;
        std::size_t nameWidth = 0, expressionWidth = 0;
        for (const NodeId id : graph_.nodes(block_)) {
            if (graph_.node(id).kind == NodeKind::Output)
                continue;
            const Row& row = rows.emplace_back(rowOf(id));
            nameWidth = std::max(nameWidth, std::min(row.names.size(), widestAligned));
            expressionWidth = std::max(expressionWidth, std::min(row.expression.size(), widestAligned));
        }
        for (const Row& row : rows) {
            const std::string line = fmt::format("{:<{}}        {}", row.expression, expressionWidth, row.types);
            text += fmt::format("{}{:>{}} = {}\n", tags_(row.node) + indent, row.names, nameWidth, trimmed(line));
        }
        if (const NodeId output = graph_.output(block_)) {
            std::string values;
            for (const ValueId value : graph_.node(output).operands)
                appendItem(values, reference(value));
            text += tags_(output) + indent + "return "
                + (graph_.node(output).operands.size() == 1 ? values : "(" + values + ")") + "\n";
        }
        writeSubgraphs(rows, indent, text);
    }

private:
    struct Row {
        NodeId node;
        std::string names, expression, types;
    };

    /// Such a graph is known by its first lines: an input or a constant, and then another node.
    bool wasPrintedWithoutTypes() const
    {
        std::size_t count = 0;
        for (const NodeId id : graph_.nodes(block_)) {
            const Node& node = graph_.node(id);
            if (node.kind != NodeKind::Output
                && (node.results.size() != 1 || graph_.value(node.result()).type.isKnown()
                    || (count++ == 0 && node.kind == NodeKind::Call)))
                return false;
        }
        return count > 1;
    }

    void writeSubgraphs(const std::vector<Row>& rows, const std::string& indent, std::string& text) const
    {
        bool first = true;
        for (const Row& row : rows) {
            const Node& node = graph_.node(row.node);
            if (!node.callsBody() || node.bodies.empty())
                continue;
            if (first)
                text += fmt::format("{0}\n{0}Subgraphs:\n", indent);
            first = false;
            text += fmt::format("{0}\n{0}    {1} = {2}:\n{0}\n", indent, row.names, row.expression);
            BlockWriter(graph_, node.bodies.front(), tags_).write(indent + "        ", text);
        }
    }

    const std::string& reference(ValueId value)
    {
        return numbers_.try_emplace(value, fmt::format("%{}", numbers_.size())).first->second;
    }

    Row rowOf(NodeId id)
    {
        const Node& node = graph_.node(id);
        if (node.results.empty())
            throw Error(fmt::format("a node of Concrete has a result, but {} has none", nameOf(graph_, id)));
        Row row{id, {}, expressionOf(id), {}};
        for (const ValueId result : node.results) {
            appendItem(row.names, reference(result));
            appendItem(row.types, typeText(typeOf(node, result)));
        }
        row.types = isUntyped_ ? "" : "# " + row.types;
        if (const Attribute* remarks = findArgument(node.declared, "remarks"))
            row.types += "        " + oneLine(remarks->asText().value_or(""));
        return row;
    }

    Type typeOf(const Node& node, ValueId result) const
    {
        const Type& declared = graph_.value(result).type;
        const Attribute* value = node.storedValue();
        if (value == nullptr || (declared.dtype != DType::Unknown && declared.shape))
            return declared;
        return value->asTensor() != nullptr ? value->asTensor()->type()
                                            : Type::scalar(value->asInt() ? DType::I64 : DType::F64);
    }

    std::string expressionOf(NodeId id)
    {
        const Node& node = graph_.node(id);
        if (node.kind == NodeKind::Input) {
            const std::string& name = nameOf(graph_, id);
            const bool usable = isIdentifier(name) && !isOneOf(name, "True False inf nan");
            return usable ? name : block_ == Graph::root ? "input_" + reference(node.result()).substr(1) : "input";
        }
        if (node.kind != NodeKind::Call)
            return constantText(node);

        const LiteralWriter literal{[&](const Attribute& part) -> std::optional<std::string> {
            if (const auto slot = part.asSlot())
                return reference(node.operands.at(*slot));
            if (isCut(part))
                return part.word().str();
            return node.op == "tlu" ? tableText(part) : std::nullopt;
        }};
        const Arguments arguments = printedArguments(node);
        const bool takesValues = std::ranges::all_of(
            arguments, [](const Argument& argument) { return argument.name.empty() && argument.value.asSlot(); });
        if (node.op == "where" && arguments.size() == 3 && takesValues && findArgument(node.declared, conditionalKey))
            return fmt::format("{} if {} else {}", literal(arguments[1].value), literal(arguments[0].value),
                               literal(arguments[2].value));
        if (node.op == "extract_bit_pattern" && arguments.size() == 2 && arguments[0].value.asSlot())
            return fmt::format("bits({})[{}]", literal(arguments[0].value), indexText(arguments[1].value, literal));
        if (node.op == "index.static" && arguments.size() == 2 && arguments[0].value.asSlot())
            return fmt::format("{}[{}]", literal(arguments[0].value), indexText(arguments[1].value, literal));
        if (node.op == "assign.static" && arguments.size() == 3 && arguments[0].value.asSlot())
            return fmt::format("({}[{}] = {})", literal(arguments[0].value), indexText(arguments[1].value, literal),
                               literal(arguments[2].value));
        const std::string op = !node.callsBody() ? plainName(node.op.view())
            : node.form == Form::Lookup          ? "subgraph"
            : node.form == Form::Group           ? "fused.group"
                                                 : "fused.pattern." + plainName(node.op.view());
        return fmt::format("{}({})", op, literal.items(arguments));
    }

    /// Without those that the reader adds, where it would add them again.
    Arguments printedArguments(const Node& node) const
    {
        Arguments arguments = node.arguments;
        if (std::ranges::any_of(arguments,
                                [](const Argument& each) { return !each.name.empty() && isCut(each.value); }))
            eraseArgument(arguments, shortenedKey);
        const Attribute* dtype = findArgument(arguments, "dtype");
        if (dtype != nullptr && findArgument(node.declared, bareCastKey) != nullptr
            && dtype->asText() == infoOf(graph_.value(node.result()).type.dtype).torchName)
            eraseArgument(arguments, "dtype");
        return arguments;
    }

    static std::string indexText(const Attribute& index, const LiteralWriter& literal)
    {
        const Arguments& items = index.items();
        std::string text;
        if (index.kind() == Attribute::Kind::Tuple && items.size() > 1) {
            for (const Argument& item : items)
                appendItem(text, item.value.isSequence() ? literal(item.value) : indexText(item.value, literal));
            return text;
        }
        if (index.word() != "slice" || items.size() != 3)
            return literal(index);
        const auto bound = [&](std::size_t i) { return items[i].value.isNone() ? "" : literal(items[i].value); };
        return bound(0) + ":" + bound(1) + (items[2].value.isNone() ? "" : ":" + bound(2));
    }

    std::string constantText(const Node& node) const
    {
        const Attribute* value = node.storedValue();
        if (value == nullptr || value->asTensor() == nullptr)
            return value != nullptr ? LiteralWriter()(*value) : "[ ... ]";
        const Attribute* printed = findArgument(node.declared, printedKey);
        const std::string text = oneLine(printed != nullptr ? printed->asText().value_or("") : "");
        const bool stillTrue =
            !text.empty() && constantOf(text, graph_.value(node.result()).type) == *value->asTensor();
        return stillTrue ? text : tensorText(*value->asTensor());
    }

    const Graph& graph_;
    BlockId block_;
    const LineTags& tags_;
    bool isUntyped_ = false;
    std::unordered_map<ValueId, std::string> numbers_;
};

} // namespace

std::string write(const Graph& graph)
{
    return write(graph, LineTags(false));
}

std::string write(const Graph& graph, const LineTags& tags)
{
    std::string text;
    BlockWriter(graph, Graph::root, tags).write({}, text);
    return text;
}

} // namespace fuselens::formats::concrete
