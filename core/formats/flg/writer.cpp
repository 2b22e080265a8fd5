#include "core/formats/flg/attributes.h"
#include "core/formats/flg/flg.h"
#include "core/formats/flg/keywords.h"
#include "core/ir/traversal.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace fuselens::formats {

namespace {

using namespace flg;

/// For each value, 0 if its name alone finds it, else the number that follows '~'.
std::vector<std::uint32_t> numberAmbiguousValues(const Graph& graph)
{
    using ScopedName = std::pair<BlockId, std::string_view>;
    const auto hash = [](const ScopedName& key) { return mixHash(key.first.index, TextHash{}(key.second)); };
    std::unordered_map<ScopedName, ValueId, decltype(hash)> holders(graph.valueCapacity());
    std::unordered_map<std::string_view, std::uint32_t> issued;
    std::vector<BlockId> homes(graph.valueCapacity());
    std::vector<std::uint32_t> numbers(graph.valueCapacity());

    for (const NodeId id : allNodes(graph)) {
        const BlockId scope = namingScope(graph, graph.blockOf(id));
        for (const auto* values : {&graph.node(id).results, &graph.node(id).operands}) {
            for (const ValueId value : *values) {
                BlockId& home = homes[value.index];
                if (home == scope || numbers[value.index] > 0)
                    continue;
                const std::string_view name = graph.value(value).name;
                if (home || !holders.emplace(ScopedName(scope, name), value).second)
                    numbers[value.index] = ++issued[name];
                home = scope;
            }
        }
    }
    return numbers;
}

class Writer {
public:
    Writer(const Graph& graph, FlgLinks* links, const Progress& progress)
        : graph_(graph), links_(links), progress_(progress), numbers_(numberAmbiguousValues(graph)),
          described_(graph.valueCapacity())
    {
    }

    std::string write() &&
    {
        const GraphInfo& info = graph_.info();
        const int version = info.dialect >= Dialect::Hlo ? 2 : 1;
        text_ = fmt::format("flg {} {}", version, nameOf(info.dialect));
        annotate("name", info.name);
        annotate("opsets", info.opsets);
        annotate("declared", info.declared);
        annotate("block", graph_.block(Graph::root).name.view());
        annotate("block_declared", graph_.block(Graph::root).declared);
        if (!graph_.output())
            text_ += " @no_return";
        endLine({});
        writeNodes(Graph::root, 0);
        return std::move(text_);
    }

private:
    std::vector<Tensor>* held() const { return links_ != nullptr ? &links_->held : nullptr; }

    void endLine(NodeId id)
    {
        text_ += '\n';
        if (links_ != nullptr)
            links_->lines.push_back(id);
    }

    void annotate(std::string_view key, std::string_view value)
    {
        if (!value.empty())
            text_ += fmt::format(" @{}({})", key, stringLiteral(value));
    }

    void annotate(std::string_view key, const Arguments& arguments, bool evenIfEmpty = false)
    {
        if (arguments.empty() && !evenIfEmpty)
            return;
        text_ += fmt::format(" @{}(", key);
        AttributeWriter{text_, {}, held()}.arguments(arguments);
        text_ += ')';
    }

    void writeReference(ValueId id)
    {
        const std::string& name = graph_.value(id).name;
        text_ += '%';
        text_ += isBareName(name) ? name : stringLiteral(name);
        if (numbers_[id.index] > 0)
            text_ += fmt::format("~{}", numbers_[id.index]);
    }

    void writeDefinition(ValueId id)
    {
        const Value& value = graph_.value(id);
        writeReference(id);
        if (value.type != Type())
            text_ += ": " + flgText(value.type);
        if (value.printedUses) {
            Arguments uses;
            for (const PrintedUse& use : *value.printedUses)
                uses.push_back({{}, Attribute::tuple({Attribute::text(use.user), Attribute::integer(use.slot)})});
            annotate("uses", uses, true);
        }
        annotate("declared", value.declared);
    }

    void writeDangling(const Node& node, std::size_t indent)
    {
        for (const ValueId operand : node.operands) {
            const Value& value = graph_.value(operand);
            if (graph_.producer(operand) || described_[operand.index] || value == Value{value.name})
                continue;
            described_[operand.index] = true;
            text_.append(indent, ' ').append(danglingKeyword).append(" ");
            writeDefinition(operand);
            endLine({});
        }
    }

    void writeCall(const Node& node)
    {
        const AttributeWriter attributes{text_, [&](std::uint32_t slot) { writeReference(node.operands.at(slot)); },
                                         held()};
        if (node.kind == NodeKind::Output) {
            text_ += node.arguments.empty() ? "return" : "return ";
            attributes.arguments(node.arguments);
            annotate("op", node.op.view());
            return;
        }
        const auto* const keyword = std::ranges::find_if(keywords, [&](const Keyword& each) {
            return each.kind == node.kind && (node.kind != NodeKind::Call || each.form == node.form);
        });
        const std::string_view op = node.op.view();
        const bool bare = isBareWord(op) && op != danglingKeyword
            && std::ranges::find(keywords, op, &Keyword::word) == keywords.end();
        if (keyword != keywords.end())
            text_.append(keyword->word).append(op.empty() ? "" : " ");
        if (keyword == keywords.end() || !op.empty())
            text_ += bare ? std::string(op) : stringLiteral(op);
        if (node.kind == NodeKind::Call || !node.arguments.empty()) {
            text_ += '(';
            attributes.arguments(node.arguments);
            text_ += ')';
        }
    }

    void writeAnnotations(const Node& node)
    {
        annotate("name", node.name);
        if (node.lifted)
            text_ += " @lifted";
        if (node.stage > 0)
            text_ += fmt::format(" @stage({})", node.stage);
        if (const auto& module = node.module)
            annotate("class", {{{}, literalOf(*module)}});
        annotate("scope", node.scope.view());
        annotate("source", node.source.view());
        annotate("declared", node.declared);
    }

    void writeNodes(BlockId block, std::size_t indent)
    {
        for (const NodeId id : graph_.nodes(block)) {
            progress_.report(written_++, graph_.nodeCount());
            const Node& node = graph_.node(id);
            writeDangling(node, indent);
            text_.append(indent, ' ');
            for (const ValueId& result : node.results) {
                writeDefinition(result);
                text_ += &result == &node.results.back() ? " = " : ", ";
            }
            writeCall(node);
            writeAnnotations(node);
            for (const BlockId body : node.bodies) {
                text_ += graph_.block(body).isolated ? " {" : " { @captures";
                annotate("name", graph_.block(body).name.view());
                annotate("declared", graph_.block(body).declared);
                endLine(id);
                writeNodes(body, indent + 2);
                text_.append(indent, ' ').append("}");
            }
            endLine(id);
        }
    }

    const Graph& graph_;
    FlgLinks* links_;
    const Progress& progress_;
    std::vector<std::uint32_t> numbers_;
    std::vector<bool> described_;
    std::size_t written_ = 0;
    std::string text_;
};

} // namespace

std::string writeFlg(const Graph& graph, const Progress& progress)
{
    return Writer(graph, nullptr, progress).write();
}

std::string writeFlg(const Graph& graph, FlgLinks& links, const Progress& progress)
{
    links = {};
    return Writer(graph, &links, progress).write();
}

} // namespace fuselens::formats
