#include "core/formats/jit/jit.h"
#include "core/formats/jit/syntax.h"
#include "core/formats/safe_names.h"
#include "core/formats/text/literal_writer.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace fuselens::formats::jit {

namespace {

bool isSafeName(std::string_view name)
{
    return !name.empty() && !name.ends_with(':')
        && std::ranges::all_of(name, [](char c) { return isNameCharacter(c) || c == '.' || c == '/' || c == ':'; });
}

bool isSafeName2017(std::string_view name)
{
    return !name.empty() && name != "0" && std::ranges::all_of(name, isNameCharacter);
}

std::string operatorText(std::string_view op)
{
    const bool isCpp = op.starts_with("CppOp[") && op.ends_with(']');
    const std::string_view lead = isCpp ? "CppOp[" : op.starts_with('^') ? "^" : "";
    const std::string_view marks = isCpp ? ":<>, " : lead.empty() ? ":." : ".<>";
    std::string name(op.substr(lead.size(), op.size() - lead.size() - isCpp));
    std::ranges::replace_if(name, [&](char c) { return !isNameCharacter(c) && marks.find(c) == nowhere; }, '_');
    return fmt::format("{}{}{}", lead, name.empty() ? "_" : name, isCpp ? "]" : "");
}

Type typeOfLiteral(const Attribute& value)
{
    if (const Tensor* tensor = value.asTensor())
        return tensor->type();
    if (value.isSequence())
        return Type::list(value.items().empty() ? Type::scalar(DType::I64)
                                                : typeOfLiteral(value.items().front().value));
    if (value.asNumber())
        return Type::scalar(value.kind() == Attribute::Kind::Bool ? DType::Bool
                                : value.asInt()                   ? DType::I64
                                                                  : DType::F64);
    return value.asSlot() ? Type::tensor(DType::Unknown) : Type::other(Symbol(value.isNone() ? "NoneType" : "str"));
}

/// The text that the file had for a part of the node, if `stillTrue` says that it means what the node now holds.
template <typename Test> std::optional<std::string> keptText(const Node& node, std::string_view key, Test stillTrue)
{
    const Attribute* kept = findArgument(node.declared, key);
    if (kept == nullptr)
        return std::nullopt;
    std::string text = oneLine(kept->asText().value_or(""));
    try {
        return stillTrue(text) ? std::optional(std::move(text)) : std::nullopt;
    } catch (const SyntaxError&) {
        return std::nullopt;
    }
}

class Writer {
public:
    Writer(const Graph& graph, const LineTags& tags)
        : graph_(graph), tags_(tags), names_(graph, is2017_ ? isSafeName2017 : isSafeName)
    {
        for (const NodeId id : allNodes(graph)) {
            if (const Attribute* hidden = findArgument(graph.node(id).declared, hiddenIdKey))
                hiddenIds_.insert(std::string(hidden->asText().value_or("")));
        }
    }

    std::string write() &&
    {
        writeGraph(Graph::root);
        return std::move(text_);
    }

private:
    using Groups = std::vector<std::pair<std::string, BlockId>>;

    void writeGraph(BlockId block)
    {
        const std::vector<NodeId> inputs = inputsOf(graph_, block);
        text_ += (inputs.empty() || block != Graph::root ? "" : tags_(inputs.front())) + "graph(";
        std::uint16_t stage = 0;
        bool first = true;
        for (const NodeId input : inputs) {
            const Node& node = graph_.node(input);
            text_ += first ? "" : (is2017_ ? "\n" : ",\n") + tags_(input) + "      ";
            if (is2017_ && node.stage != stage && !first)
                text_ += fmt::format("-------- stage {} --------\n      ", stage = node.stage);
            text_ += resultsText(node);
            first = false;
        }
        text_ += is2017_ ? ") {\n" : "):\n";

        Groups groups;
        writeNodes(block, "  ", "return", groups);
        if (is2017_)
            text_ += "}\n";
        for (const auto& [name, body] : groups) {
            text_ += fmt::format("with {} = ", name);
            writeGraph(body);
        }
    }

    void writeNodes(BlockId block, const std::string& indent, std::string_view ending, Groups& groups)
    {
        std::uint16_t stage = 0;
        for (const NodeId id : graph_.nodes(block)) {
            const Node& node = graph_.node(id);
            if (node.kind == NodeKind::Input)
                continue;
            if (node.kind == NodeKind::Output) {
                const std::string operands = operandsText(id, outputLeaves(graph_, block), indent);
                text_ += fmt::format("{}{} ({}){}\n", tags_(id) + indent, ending, operands, is2017_ ? ";" : "");
                continue;
            }
            if (is2017_ && node.stage != stage)
                text_ += fmt::format("{}---------------- stage {} ----------------\n", indent, stage = node.stage);
            writeNode(id, indent, groups);
        }
    }

    void writeNode(NodeId id, const std::string& indent, Groups& groups)
    {
        const Node& node = graph_.node(id);
        std::vector<Attribute> positional;
        for (const Argument& argument : node.arguments) {
            if (argument.name.empty())
                positional.push_back(argument.value);
        }
        const std::string operands = operandsText(id, positional, indent);
        text_ +=
            fmt::format("{}{} = {}({})", tags_(id) + indent, resultsText(node), calleeText(node, groups), operands);
        if (is2017_)
            text_ += usesText(node);
        const std::string scope = keptText(node, printedScopeKey, [&](const std::string& text) {
                                      return scopeOf(text) == node.scope;
                                  }).value_or(scopeText(node.scope));
        if (!scope.empty() || findArgument(node.declared, printedScopeKey) != nullptr)
            text_ += ", scope: " + scope;
        text_ += is2017_ ? ";" : "";
        text_ += node.source.empty() ? "\n" : " # " + oneLine(node.source.view()) + "\n";

        for (std::size_t i = 0; i < node.bodies.size() && !node.callsBody(); ++i) {
            std::string inputs;
            for (const NodeId input : inputsOf(graph_, node.bodies[i]))
                appendItem(inputs, resultsText(graph_.node(input)));
            text_ += fmt::format("{}  block{}({}):\n", tags_(id) + indent, i, inputs);
            writeNodes(node.bodies[i], indent + "    ", "->", groups);
        }
    }

    std::string calleeText(const Node& node, Groups& groups) const
    {
        const Type type = node.result() ? graph_.value(node.result()).type : Type();
        std::string attributes = keptText(node, printedAttributesKey, [&](const std::string& text) {
                                     return attributesOf(Scanner(text), node, type) == attributesIn(node);
                                 }).value_or(attributesText(node));
        std::string op =
            node.kind == NodeKind::Call || node.op == "onnx::Constant" ? operatorText(node.op.view()) : constantOp();
        if (node.callsBody() && !node.bodies.empty()) {
            if (node.form == Form::Pattern || node.form == Form::Lookup)
                appendItem(attributes,
                           (node.form == Form::Lookup ? "lookup=" : "pattern=") + quotedText(node.op.view(), '"'));
            const std::string stem = is2017_ ? "fusion_group" : op.starts_with("prim::") ? op : "prim::FusionGroup";
            op = fmt::format("{}_{}", stem, groups.size());
            groups.emplace_back(op, node.bodies.front());
        }
        if (!attributes.empty())
            attributes = "[" + attributes + "]";
        if (!op.starts_with('^'))
            return op + attributes;

        const Attribute* given = findArgument(node.arguments, scalarsKey);
        const Attribute scalars = given != nullptr ? *given : Attribute();
        const std::string text = keptText(node, printedScalarsKey, [&](const std::string& kept) {
                                     return scalarsOf(Scanner(kept)) == scalars;
                                 }).value_or(scalarsText(scalars));
        return is2017_ ? fmt::format("{}({}){}", op, text, attributes) : fmt::format("{}{}({})", op, attributes, text);
    }

    std::string constantOp() const { return is2017_ ? "Constant" : "prim::Constant"; }

    std::string resultsText(const Node& node)
    {
        std::string text;
        for (const ValueId result : node.results) {
            const Type& declared = graph_.value(result).type;
            const bool implied = !declared.isKnown() && !is2017_ && node.storedValue() != nullptr;
            appendItem(
                text,
                fmt::format("%{} : {}", names_(result),
                            typeText(implied ? typeOfLiteral(*node.storedValue()) : declared, graph_.dialect())));
        }
        return text;
    }

    /// An operand can only be a value, so a literal is first written as a node of its own.
    std::string operandsText(NodeId id, const std::vector<Attribute>& arguments, const std::string& indent)
    {
        std::string text;
        for (const Attribute& argument : arguments) {
            if (const auto slot = argument.asSlot()) {
                appendItem(text, fmt::format("%{}", names_(graph_.node(id).operands.at(*slot))));
                continue;
            }
            if (is2017_)
                throw Error(fmt::format("the operands of a 2017 node are values, but {} has {}", nameOf(graph_, id),
                                        toString(argument)));
            std::string call;
            if (argument.isSequence()) {
                std::vector<Attribute> items;
                for (const Argument& item : argument.items())
                    items.push_back(item.value);
                call = fmt::format("prim::ListConstruct({})", operandsText(id, items, indent));
            } else {
                Groups none;
                call =
                    calleeText({.kind = NodeKind::Constant, .arguments = {{Symbol("value"), argument}}}, none) + "()";
            }
            const std::string name = names_.take({});
            text_ += fmt::format("{}%{} : {} = {}\n", tags_(id) + indent, name,
                                 typeText(typeOfLiteral(argument), graph_.dialect()), call);
            appendItem(text, "%" + name);
        }
        return text;
    }

    static bool isTuple(const Node& node)
    {
        return node.results.size() != 1 || node.callsBody() || findArgument(node.declared, hiddenIdKey) != nullptr;
    }

    std::string usesText(const Node& node)
    {
        std::string lists;
        for (const ValueId result : node.results) {
            std::string list;
            const auto& printed = graph_.value(result).printedUses;
            for (const PrintedUse& use : printed ? *printed : trueUses(result))
                appendItem(list, fmt::format("%{}.i{}", oneLine(use.user), use.slot));
            appendItem(lists, isTuple(node) ? "[" + list + "]" : list);
        }
        return ", uses = [" + lists + "]";
    }

    std::vector<PrintedUse> trueUses(ValueId value)
    {
        std::vector<Use> uses = graph_.uses(value).toVector();
        std::ranges::sort(uses, {}, [&](const Use& use) { return std::pair(graph_.rank(use.user), use.slot); });
        std::vector<PrintedUse> printed;
        for (const Use& use : uses)
            printed.push_back({idOf(use.user), use.slot});
        return printed;
    }

    std::string idOf(NodeId id)
    {
        const Node& node = graph_.node(id);
        if (node.kind == NodeKind::Output)
            return "0";
        if (!isTuple(node))
            return names_(node.result());
        if (const Attribute* hidden = findArgument(node.declared, hiddenIdKey))
            return std::string(hidden->asText().value_or("0"));
        std::string& given = newIds_[id];
        while (given.empty() || hiddenIds_.contains(given))
            given = names_.take({});
        return given;
    }

    const Graph& graph_;
    const LineTags& tags_;
    bool is2017_ = graph_.dialect() == Dialect::Jit2017;
    SafeNames names_;
    std::set<std::string> hiddenIds_;
    std::unordered_map<NodeId, std::string> newIds_;
    std::string text_;
};

} // namespace

std::string write(const Graph& graph)
{
    return write(graph, LineTags(false));
}

std::string write(const Graph& graph, const LineTags& tags)
{
    return Writer(graph, tags).write();
}

} // namespace fuselens::formats::jit
