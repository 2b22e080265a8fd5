#include "core/formats/hlo/hlo.h"
#include "core/formats/hlo/syntax.h"
#include "core/formats/text/kept_text.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace fuselens::formats::hlo {

namespace {

std::string safeName(std::string_view name)
{
    std::string safe(name);
    std::ranges::replace_if(
        safe, [](char c) { return (!isNameCharacter(c) && c != '.' && c != '-') || (c & 0x80) != 0; }, '_');
    return safe.empty() || isDigit(safe.front()) || safe.front() == '.' || safe.front() == '-' ? "v" + safe : safe;
}

std::string_view opcodeOf(const Node& node)
{
    return node.kind == NodeKind::Input ? "parameter"
        : node.kind != NodeKind::Call   ? "constant"
        : node.form == Form::Subroutine ? "call"
        : node.callsBody()              ? "fusion"
                                        : node.op.view();
}

bool holdsUncalled(const Node& node)
{
    return node.kind == NodeKind::Parameter && !node.bodies.empty();
}

class Writer {
public:
    Writer(const Graph& graph, const LineTags& tags) : graph_(graph), tags_(tags) {}

    std::string write() &&
    {
        const Arguments& declared = graph_.info().declared;
        const std::string entry = computation(Graph::root);
        const bool fits = keptText(declared, signatureKey) == signatureOf(graph_);
        std::string text =
            fmt::format("HloModule {}{}\n\n", safeName(graph_.info().name.empty() ? "module" : graph_.info().name),
                        fits && !tags_ ? keptText(declared, headerKey) : "");
        const std::string main = fmt::format("ENTRY %{} {}", freshName(graph_.block(Graph::root).name, "main"), entry);
        // A reader wants the entry first, and XLA wants it last.
        return tags_ ? text + main + callees_ : text.append(keptText(declared, tablesKey)) + callees_ + main;
    }

private:
    std::string freshName(Symbol wanted, std::string_view otherwise)
    {
        const std::string stem = safeName(wanted.empty() ? otherwise : wanted.view());
        std::string name = stem;
        while (!computationNames_.insert(name).second)
            name = fmt::format("{}.{}", stem, computationNames_.size() + ++clashes_);
        return name;
    }

    /// Writes it unless one of its name and text has been written.
    std::string callee(BlockId block)
    {
        const std::string text = computation(block);
        const Symbol wanted = graph_.block(block).name;
        const auto [known, isNew] = written_.try_emplace({wanted.str(), tags_ ? "" : text});
        if (isNew) {
            known->second = freshName(wanted, "computation");
            callees_ += fmt::format("{}%{} {}", tags_(graph_.owner(block)), known->second, text);
        }
        return "%" + known->second;
    }

    std::string computation(BlockId block)
    {
        Names names;
        const NodeId output = graph_.output(block);
        const std::vector<ValueId> returned = output ? graph_.node(output).operands : std::vector<ValueId>();
        std::string text = "{\n";
        std::size_t parameters = 0;
        for (const NodeId id : graph_.nodes(block)) {
            const Node& node = graph_.node(id);
            if (holdsUncalled(node))
                callee(node.bodies.front());
            else if (id != output)
                text += instruction(id, names, parameters, returned.size() == 1 ? returned.front() : ValueId());
        }
        if (returned.size() != 1 && output) {
            std::string operands;
            for (const ValueId value : returned)
                appendItem(operands, names.of(graph_, value));
            text += fmt::format("{}  ROOT {} = {} tuple({})\n", tags_(output), names.fresh("results"),
                                typeText(tupleOf(returned)), operands);
        }
        return fmt::format("{}}}{}\n\n", text, keptText(graph_.block(block).declared, attributesKey));
    }

    struct Names {
        std::unordered_map<ValueId, std::string> given;
        std::set<std::string> taken;

        std::string fresh(std::string_view wanted)
        {
            std::string name = "%" + safeName(wanted);
            while (!taken.insert(name).second)
                name += fmt::format(".{}", taken.size());
            return name;
        }
        const std::string& of(const Graph& graph, ValueId value)
        {
            const auto [known, isNew] = given.try_emplace(value);
            return isNew ? known->second = fresh(graph.value(value).name) : known->second;
        }
    };

    Type tupleOf(const std::vector<ValueId>& values) const
    {
        Type tuple = Type::tuple({});
        for (const ValueId value : values)
            tuple.elements.push_back(graph_.value(value).type);
        return tuple;
    }

    std::string instruction(NodeId id, Names& names, std::size_t& parameters, ValueId root)
    {
        const Node& node = graph_.node(id);
        const std::string_view opcode = opcodeOf(node);
        const Attribute* stored = node.kind == NodeKind::Input ? nullptr : node.storedValue();
        std::string operands, attributes;
        if (node.kind == NodeKind::Input)
            operands = std::to_string(parameters++);
        else if (stored != nullptr)
            operands = stored->asTensor() == nullptr                   ? attributeText(*stored)
                : tags_ && stored->asTensor()->type().cellCount() > 64 ? "{...}"
                                                                       : literalText(*stored->asTensor());
        for (const Argument& argument : node.kind == NodeKind::Call ? node.arguments : Arguments()) {
            if (argument.name.empty() && !argument.value.asSlot())
                throw Error(fmt::format("the operands of an instruction are values, but {} has {}", nameOf(graph_, id),
                                        toString(argument.value)));
            if (argument.name.empty())
                appendItem(operands, names.of(graph_, node.operands.at(*argument.value.asSlot())));
            else if (argument.name == literalKey && opcode == "constant")
                operands = attributeText(argument.value);
            else if (!isImplied(opcode, argument.name.view()) && argument.name != literalKey)
                attributes += fmt::format(", {}={}", safeName(argument.name.view()), attributeText(argument.value));
        }
        std::string kept = oneLine(keptText(node.declared, attributesKey));
        if (tags_ && contains(kept, ", metadata={"))
            kept = std::string(before(kept, ", metadata={"));
        if (opcode == "fusion" && !contains(kept, "kind="))
            attributes += ", kind=kLoop";

        const bool isSingle = node.results.size() == 1;
        const std::string name = isSingle ? names.of(graph_, node.result()) : names.fresh(nameOf(graph_, id));
        const Type type = !isSingle ? tupleOf(node.results)
            : stored != nullptr && stored->asTensor() != nullptr && !graph_.value(node.result()).type.isKnown()
            ? stored->asTensor()->type()
            : graph_.value(node.result()).type;
        std::string text =
            fmt::format("{}  {}{} = {} {}({}){}{}{}\n", tags_(id), isSingle && node.result() == root ? "ROOT " : "",
                        name, typeText(type), safeName(opcode), operands, attributes, calleesOf(node), kept);
        for (std::size_t index = 0; !isSingle && index < node.results.size(); ++index) {
            text += fmt::format("{}  {}{} = {} get-tuple-element({}), index={}\n", tags_(id),
                                node.results[index] == root ? "ROOT " : "", names.of(graph_, node.results[index]),
                                typeText(type.elements[index]), name, index);
        }
        return text;
    }

    std::string calleesOf(const Node& node)
    {
        const std::vector<std::string_view> keys = split(keptText(node.declared, calleesKey), ' ');
        std::vector<std::pair<std::string_view, std::string>> lists;
        for (std::size_t index = 0; index < node.bodies.size(); ++index) {
            const std::string_view key = index < keys.size() && !keys[index].empty() ? keys[index]
                : opcodeOf(node) == "fusion"                                         ? "calls"
                                                                                     : "to_apply";
            if (lists.empty() || lists.back().first != key)
                lists.emplace_back(key, "");
            appendItem(lists.back().second, callee(node.bodies[index]));
        }
        std::string text;
        for (const auto& [key, names] : lists)
            text += fmt::format(", {}={}", safeName(key), key.ends_with("computations") ? "{" + names + "}" : names);
        return text;
    }

    const Graph& graph_;
    const LineTags& tags_;
    std::string callees_;
    std::map<std::pair<std::string, std::string>, std::string> written_;
    std::set<std::string> computationNames_;
    std::size_t clashes_ = 0;
};

} // namespace

std::string signatureOf(const Graph& graph)
{
    std::string text;
    for (const NodeId id : graph.nodes()) {
        const Node& node = graph.node(id);
        for (const ValueId value : node.kind == NodeKind::Input ? node.results
                 : node.kind == NodeKind::Output                ? node.operands
                                                                : std::vector<ValueId>())
            appendItem(text, toString(graph.value(value).type));
    }
    return text;
}

std::map<std::string, std::size_t> opcodeCounts(const Graph& graph)
{
    std::map<std::string, std::size_t> counts;
    std::unordered_set<Symbol> seen;
    for (const BlockId block : allBlocks(graph)) {
        if (!seen.insert(graph.block(block).name).second)
            continue;
        for (const NodeId id : graph.nodes(block)) {
            if (const Node& node = graph.node(id); node.kind != NodeKind::Output && !holdsUncalled(node))
                ++counts[std::string(opcodeOf(node))];
        }
    }
    return counts;
}

std::string write(const Graph& graph, const LineTags& tags)
{
    return Writer(graph, tags).write();
}

std::string write(const Graph& graph)
{
    return write(graph, LineTags(false));
}

} // namespace fuselens::formats::hlo
