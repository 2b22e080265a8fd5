#include "core/formats/mlir/attributes.h"
#include "core/formats/mlir/mlir.h"
#include "core/formats/mlir/tokens.h"
#include "core/formats/text/kept_text.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/mlir/memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace fuselens::formats::mlir {

namespace {

bool fits(const Arguments& declared, std::int64_t fingerprint)
{
    const Attribute* kept = findArgument(declared, fingerprintKey);
    return kept != nullptr && kept->asInt() == fingerprint;
}

bool holdsUncalled(const Node& node)
{
    return node.kind == NodeKind::Parameter && !node.bodies.empty();
}

std::size_t hashOf(const Graph& graph, const std::vector<ValueId>& values)
{
    std::size_t hash = 1;
    for (const ValueId value : values)
        hash = mixHash(hash, TextHash{}(toString(graph.value(value).type)));
    return hash;
}

std::vector<ValueId> parametersOf(const Graph& graph, BlockId block)
{
    std::vector<ValueId> values;
    for (const NodeId input : inputsOf(graph, block))
        values.push_back(graph.node(input).result());
    return values;
}

std::vector<ValueId> returnedBy(const Graph& graph, BlockId block)
{
    return graph.output(block) ? graph.node(graph.output(block)).operands : std::vector<ValueId>();
}

/// Replaces each mark by what `fill` gives for its letter and number.
std::string filled(std::string_view text, const std::function<std::string(char, std::size_t)>& fill)
{
    std::string made;
    for (std::size_t at = 0; (at = text.find('%')) != nowhere && at + 1 < text.size();) {
        const std::size_t end =
            text[at + 1] == '%' ? at + 2 : std::min(text.find_first_not_of("0123456789", at + 2), text.size());
        made.append(text.substr(0, at))
            .append(text[at + 1] == '%'
                        ? "%"
                        : fill(text[at + 1],
                               static_cast<std::size_t>(parseInteger(text.substr(at + 2, end - at - 2)).value_or(-1))));
        text.remove_prefix(end);
    }
    return made.append(text);
}

template <typename Item> const Item& marked(const std::vector<Item>& items, std::size_t number)
{
    if (number >= items.size())
        throw Error("the text of an operation names more operands or regions than it has");
    return items[number];
}

class Writer {
public:
    Writer(const Graph& graph, const LineTags& tags) : graph_(graph), tags_(tags) {}

    std::string write() &&
    {
        const Arguments& declared = graph_.info().declared;
        const std::string_view heading = keptText(declared, textKey);
        margin_ = heading.empty() ? "" : "  ";
        std::string body;
        if (const Attribute* symbols = findArgument(declared, symbolsKey)) {
            for (const Argument& symbol : symbols->items())
                body += margin_
                    + shortened(filled(symbol.value.asText().value_or(""),
                                       [](char kind, std::size_t number) {
                                           return kind == 'r' ? "{\n}" : fmt::format("%arg{}", number);
                                       }))
                    + "\n";
        }
        const std::string entry = function(Graph::root);
        body += tags_ ? entry + callees_ : callees_ + entry;
        const std::string module =
            heading.empty() ? body : filled(heading, [&](char, std::size_t) { return "{\n" + body + "}"; }) + "\n";
        return tags_
            ? module
            : std::string(keptText(declared, aliasesKey)) + module + std::string(keptText(declared, resourcesKey));
    }

private:
    /// The names in use where the writer is. A region gives its own back when it ends.
    struct Names {
        std::unordered_map<ValueId, std::string> given;
        std::set<std::string> taken;
        std::vector<std::string> order;
    };

    std::string claim(std::string_view wanted)
    {
        std::string name(wanted);
        std::ranges::replace_if(
            name, [](char c) { return (!isNameCharacter(c) && c != '.' && c != '$') || (c & 0x80) != 0; }, '_');
        if (name.empty() || (isDigit(name.front()) && !isDigits(name)))
            name.insert(0, "v");
        while (!names_.taken.insert(name).second)
            name = fmt::format("{}{}_{}", isDigit(name.front()) ? "v" : "", name, names_.order.size());
        names_.order.push_back(name);
        return "%" + name;
    }

    const std::string& nameOf(ValueId value)
    {
        const auto [known, isNew] = names_.given.try_emplace(value);
        return isNew ? known->second = claim(ops::mlir::bufferName(graph_.value(value))) : known->second;
    }

    std::string listOf(const std::vector<ValueId>& values, bool withNames, bool withTypes)
    {
        std::string text;
        for (const ValueId value : values) {
            const NodeId producer = graph_.producer(value);
            const std::string_view location =
                withNames && withTypes && producer && !tags_ && graph_.node(producer).kind == NodeKind::Input
                ? keptText(graph_.node(producer).declared, textKey)
                : "";
            appendItem(text,
                       fmt::format("{}{}{}{}{}", withNames ? nameOf(value) : "", withNames && withTypes ? ": " : "",
                                   withTypes ? typeText(graph_.value(value).type) : "", location.empty() ? "" : " ",
                                   location));
        }
        return text;
    }

    /// A listing is for reading, so it does without locations and long constants.
    std::string shortened(std::string text) const
    {
        constexpr std::size_t longest = 120;
        if (!tags_)
            return text;
        const Tokens tokens = tokensOf(text);
        std::string made(tokens.size() > 2 && tokens[tokens.size() - 2] == "loc"
                             ? textOf(std::span(tokens).first(tokens.size() - 2))
                             : text);
        if (const std::size_t start = made.find("dense<"), end = made.find('>', start);
            end != nowhere && end - start > longest)
            made.replace(start, end - start, "dense<…");
        return made;
    }

    std::string function(BlockId block)
    {
        Names outer = std::exchange(names_, {});
        const Block& record = graph_.block(block);
        const std::vector<ValueId> parameters = parametersOf(graph_, block);
        std::string text;
        if (fits(record.declared, fingerprintOf(graph_, block))) {
            text =
                filled(shortened(std::string(keptText(record.declared, textKey))), [&](char kind, std::size_t number) {
                    return kind == 'r' ? region(block, margin_, true) : nameOf(marked(parameters, number));
                });
        } else {
            const std::string_view spelling = keptText(record.declared, spellingKey);
            const std::string taken = listOf(parameters, true, true),
                              given = listOf(returnedBy(graph_, block), false, true);
            text = fmt::format("{} @{}({}) -> ({}) {}", spelling.empty() ? "func.func" : spelling,
                               record.name.empty() ? "main" : quotedSymbol(record.name.view()), taken, given,
                               region(block, margin_, false));
        }
        names_ = std::move(outer);
        return margin_ + text + "\n";
    }

    static std::string quotedSymbol(std::string_view name)
    {
        return isIdentifier(name) ? std::string(name) : fmt::format("\"{}\"", oneLine(name));
    }

    /// Calls name their callee in their own text, so copies of a function have to be alike.
    void writeCallee(BlockId block)
    {
        std::string text = function(block);
        const auto [known, isNew] = written_.try_emplace(graph_.block(block).name, text);
        if (isNew)
            callees_ += tags_(graph_.owner(block)) + text;
        else if (!tags_ && known->second != text)
            throw Error(fmt::format("the calls of @{} have come to differ in what they run", known->first.view()));
    }

    std::string region(BlockId block, const std::string& indent, bool mayHaveHeading)
    {
        const std::size_t outerNames = names_.order.size();
        std::string text = "{\n";
        const std::vector<ValueId> parameters = parametersOf(graph_, block);
        if (const std::string_view label = keptText(graph_.block(block).declared, labelKey);
            mayHaveHeading && !label.empty())
            text += heading(label, parameters, indent);
        for (const NodeId id : graph_.nodes(block)) {
            const Node& node = graph_.node(id);
            if (holdsUncalled(node))
                writeCallee(node.bodies.front());
            else if (ops::mlir::beginsBlock(graph_, node))
                text += tags_(id) + heading(keptText(node.declared, labelKey), node.results, indent);
            else if (node.kind != NodeKind::Input
                     && (findArgument(node.declared, impliedKey) == nullptr || !node.operands.empty()))
                text += tags_(id) + indent + "  " + operation(id, indent + "  ") + "\n";
        }
        release(outerNames);
        return text + indent + "}";
    }

    void release(std::size_t kept)
    {
        for (; names_.order.size() > kept; names_.order.pop_back())
            names_.taken.erase(names_.order.back());
    }

    std::string heading(std::string_view label, const std::vector<ValueId>& parameters, const std::string& indent)
    {
        return fmt::format("{}{}{}:\n", indent, label,
                           parameters.empty() ? "" : "(" + listOf(parameters, true, true) + ")");
    }

    std::string operation(NodeId id, const std::string& indent)
    {
        const Node& node = graph_.node(id);
        if (node.form == Form::Subroutine && !node.bodies.empty())
            writeCallee(node.bodies.front());
        for (const ValueId operand : node.operands)
            nameOf(operand);
        const std::size_t outerNames = names_.order.size();
        const auto fill = [&](char kind, std::size_t number) {
            if (kind != 'r')
                return nameOf(kind == 'u' ? marked(node.operands, number)
                                          : marked(parametersOf(graph_, marked(node.bodies, 0)), number));
            // The regions of a `stablehlo.while` share the names that its own text defines.
            const std::vector<ValueId> own = parametersOf(graph_, marked(node.bodies, number)),
                                       first = parametersOf(graph_, node.bodies.front());
            for (std::size_t index = 0;
                 number > 0 && keptText(graph_.block(node.bodies[number]).declared, labelKey).empty()
                 && index < std::min(own.size(), first.size());
                 ++index)
                names_.given[own[index]] = nameOf(first[index]);
            return region(node.bodies[number], indent, true);
        };
        const std::string text = fits(node.declared, fingerprintOf(graph_, node))
            ? filled(shortened(std::string(keptText(node.declared, textKey))), fill)
            : freshText(id);
        release(outerNames);
        return resultsOf(node) + text;
    }

    std::string resultsOf(const Node& node)
    {
        std::vector<ValueId> printed = node.results;
        if (const Attribute* written = findArgument(node.arguments, "writes")) {
            for (auto item = written->items().rbegin(); item != written->items().rend() && !printed.empty();
                 ++item, printed.pop_back())
                names_.given[printed.back()] = nameOf(marked(node.operands, item->value.asSlot().value_or(0)));
        }
        std::erase_if(printed, [&](ValueId value) { return graph_.value(value).type.spelling == "control"; });
        std::string text;
        for (std::size_t first = 0, count = 1; first < printed.size(); first += std::exchange(count, 1)) {
            const std::string_view group = before(graph_.value(printed[first]).name, "#");
            while (first + count < printed.size()
                   && graph_.value(printed[first + count]).name == fmt::format("{}#{}", group, count))
                ++count;
            const std::string name = count > 1 ? claim(group) : nameOf(printed[first]);
            for (std::size_t index = 0; count > 1 && index < count; ++index)
                names_.given[printed[first + index]] = fmt::format("{}#{}", name, index);
            appendItem(text, count > 1 ? fmt::format("{}:{}", name, count) : name);
        }
        return text.empty() ? "" : text + " = ";
    }

    std::string freshText(NodeId id)
    {
        const Node& node = graph_.node(id);
        const std::string operands = listOf(node.operands, true, false), types = listOf(node.operands, false, true);
        const std::string_view spelling = keptText(node.declared, spellingKey);
        if (node.kind == NodeKind::Output)
            return fmt::format("\"{}\"({}) : ({}) -> ()", spelling.empty() ? "func.return" : spelling, operands, types);
        if (const Tensor* tensor = node.storedValue() != nullptr ? node.storedValue()->asTensor() : nullptr;
            tensor != nullptr && node.result()) {
            if (const std::string type = typeText(graph_.value(node.result()).type); type.starts_with("tensor<"))
                return fmt::format("arith.constant {} : {}", elementsText(*tensor), type);
        }
        if (!node.bodies.empty()
            || std::ranges::any_of(node.arguments, [](const Argument& each) { return !each.name.empty(); }))
            throw Error(fmt::format(
                "{} has other attributes or types than it was read with, and only its dialect can print those",
                fuselens::nameOf(graph_, id)));
        return fmt::format("\"{}\"({}) : ({}) -> ({})", node.op.view(), operands, types,
                           listOf(node.results, false, true));
    }

    const Graph& graph_;
    const LineTags& tags_;
    std::string margin_, callees_;
    std::unordered_map<Symbol, std::string> written_;
    Names names_;
};

} // namespace

std::int64_t fingerprintOf(const Graph& graph, const Node& node)
{
    std::size_t hash = mixHash(TextHash{}(node.op.view()),
                               hashOf(graph, node.kind == NodeKind::Output ? node.operands : node.results));
    for (const Argument& argument : node.arguments)
        hash = mixHash(hash, argument.value.hash());
    return static_cast<std::int64_t>(hash >> 1U);
}

std::int64_t fingerprintOf(const Graph& graph, BlockId function)
{
    return static_cast<std::int64_t>(
        mixHash(hashOf(graph, parametersOf(graph, function)), hashOf(graph, returnedBy(graph, function))) >> 1U);
}

std::map<std::string, std::size_t> operationCounts(const Graph& graph)
{
    std::map<std::string, std::size_t> counts;
    if (!keptText(graph.info().declared, textKey).empty())
        counts["builtin.module"] = 1;
    if (const Attribute* symbols = findArgument(graph.info().declared, symbolsKey)) {
        for (const Argument& symbol : symbols->items()) {
            Scanner scanner(symbol.value.asText().value_or(""));
            scanner.eat("\"");
            ++counts[std::string(scanner.name(".$"))];
        }
    }
    std::unordered_set<Symbol> functions;
    for (std::vector<BlockId> pending{Graph::root}; !pending.empty();) {
        const BlockId block = pending.back();
        pending.pop_back();
        const std::string_view function = keptText(graph.block(block).declared, spellingKey);
        if (!function.empty() && !functions.insert(graph.block(block).name).second)
            continue;
        if (!function.empty())
            ++counts[std::string(function)];
        for (const NodeId id : graph.nodes(block)) {
            const Node& node = graph.node(id);
            const std::string_view spelling = keptText(node.declared, spellingKey);
            if (findArgument(node.declared, fingerprintKey) != nullptr)
                ++counts[std::string(spelling.empty() ? node.op.view() : spelling)];
            pending.insert(pending.end(), node.bodies.begin(), node.bodies.end());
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

} // namespace fuselens::formats::mlir
