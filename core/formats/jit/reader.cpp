#include "core/formats/jit/hidden_ids.h"
#include "core/formats/jit/jit.h"
#include "core/formats/jit/syntax.h"
#include "core/formats/onnx_text/opsets.h"
#include "core/formats/value_table.h"
#include "core/ir/traversal.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace fuselens::formats::jit {

namespace {

/// The ONNX exporter names values "/conv1/Conv_output_0" and "onnx::Conv_12".
constexpr std::string_view nameMarks = "./:-";

bool opensGraph(Scanner scanner)
{
    if (!scanner.eat("graph("))
        return false;
    if (!scanner.eat(")"))
        return scanner.sees("%");
    scanner.nextLine();
    scanner.skipSpace();
    const std::string_view line = scanner.line();
    if (line.starts_with("return"))
        return contains(line, "%");
    return (line.starts_with('%') || line.starts_with('=')) && !contains(line, "[target=") && !contains(line, "users=");
}

/// Text of 2017 has braces and use lists. The versions up to 1.0 have the braces alone.
Dialect dialectAt(Scanner scanner)
{
    const auto advance = [&] {
        scanner.nextLine();
        scanner.skipSpace();
        return scanner.line();
    };
    std::string_view line = scanner.line();
    while (!line.ends_with('{') && !line.ends_with("):")) {
        line = advance();
        if (!line.starts_with('%') && !line.starts_with("--"))
            return Dialect::TorchScript;
    }
    if (!line.ends_with('{'))
        return Dialect::TorchScript;
    line = advance();
    return contains(line, "::") && !contains(line, ", uses = [") ? Dialect::TorchScript : Dialect::Jit2017;
}

/// "prim::TensorExprGroup_0" without its number; empty for an operator that no `with` defines.
std::string_view groupStem(std::string_view op)
{
    const std::size_t last = op.rfind('_');
    const bool numbered = last != nowhere && isDigits(op.substr(last + 1));
    return op.substr(0, numbered && (op.starts_with("prim::") || op.starts_with("fusion_group_")) ? last : 0);
}

void keepText(Node& node, std::string_view key, std::string_view printed, const std::string& implied)
{
    if (printed != implied)
        node.declared.push_back({Symbol(key), Attribute::text(std::string(printed))});
}

struct Context {
    TextDump& dump;
    Scanner& scanner;
    GraphBuilder builder;
    std::unordered_map<std::string_view, Type> types{}; ///< Most types repeat.
};

/// Reads one `graph(`, with the blocks inside it and the `with` graphs after it.
class GraphReader {
public:
    GraphReader(Context& context, BlockId block, std::size_t depth) : context_(context), top_(block), depth_(depth) {}

    void read()
    {
        scanner_.expect("graph");
        try {
            readBlock(top_, "return");
        } catch (const SyntaxError&) {
            recoverHiddenIds(builder_, values_, top_, tuples_);
            throw;
        }
        recoverHiddenIds(builder_, values_, top_, tuples_);
        while (!groups_.empty())
            readGroup();
    }

private:
    struct Result {
        std::string_view name;
        Type type;
    };

    bool is2017() const { return builder_.graph().dialect() == Dialect::Jit2017; }

    void readBlock(BlockId block, std::string_view ending)
    {
        scanner_.requireDepth(depth_++);
        readInputs(block);
        stage_ = 0;
        while (skipStageLines(), !scanner_.eat(ending)) {
            context_.dump.report(scanner_);
            readNode(block);
        }
        Node output{.kind = NodeKind::Output, .stage = lastStage_, .name = is2017() ? "0" : ""};
        readOperands(output);
        builder_.append(std::move(output), block);
        scanner_.nextLine();
        scanner_.skipSpace();
        scanner_.eat("}");
        --depth_;
    }

    void readInputs(BlockId block)
    {
        scanner_.expect("(");
        while (skipStageLines(), !scanner_.eat(")")) {
            Result input = readResult();
            builder_.append({.kind = NodeKind::Input,
                             .stage = stage_,
                             .results = {values_.define(input.name, std::move(input.type))}},
                            block);
            scanner_.eat(",");
        }
        if (!scanner_.eat("{"))
            scanner_.expect(":");
    }

    /// "-------- stage 1 --------"
    void skipStageLines()
    {
        for (scanner_.skipSpace(); scanner_.sees("--"); scanner_.skipSpace()) {
            scanner_.name("-");
            scanner_.expect("stage");
            const Scanner start = scanner_;
            const auto stage = parseInteger(scanner_.name());
            if (!stage || *stage > UINT16_MAX)
                start.fail("the number of a stage, below 65536");
            stage_ = static_cast<std::uint16_t>(*stage);
            lastStage_ = std::max(lastStage_, stage_);
            scanner_.name("-");
        }
    }

    Result readResult()
    {
        if (!scanner_.eat("%"))
            scanner_.fail("a value ('%name : type') or 'return'");
        Result result{scanner_.expectName("a value's name", nameMarks), {}};
        if (result.name.ends_with(':') && result.name.size() > 1)
            result.name.remove_suffix(1);
        else if (!scanner_.eat(":"))
            return result;
        const std::string_view text = scanner_.balanced(",=%", {});
        if (text.empty())
            scanner_.fail("a type");
        const auto [known, isNew] = context_.types.try_emplace(text);
        if (isNew)
            known->second = typeOf(text);
        result.type = known->second;
        return result;
    }

    void readOperands(Node& node)
    {
        scanner_.expect("(");
        while (!scanner_.eat(")")) {
            if (!node.operands.empty() && !scanner_.eat(","))
                scanner_.fail("',' or ')'");
            scanner_.expect("%");
            node.addPositional(values_.use(scanner_.expectName("a value's name", nameMarks)));
        }
    }

    void readNode(BlockId block)
    {
        std::vector<Result> results;
        if (!scanner_.sees("=")) {
            do
                results.push_back(readResult());
            while (scanner_.eat(","));
        }
        scanner_.expect("=");
        Node node{.stage = stage_};
        readCall(node, results.empty() ? Type() : results.front().type);
        std::vector<std::vector<PrintedUse>> uses;
        const bool isTuple = scanner_.eat(", uses = [") && readUses(uses, results.size());
        readPlace(node);

        for (std::size_t i = 0; i < results.size(); ++i) {
            node.results.push_back(values_.define(results[i].name, std::move(results[i].type)));
            if (i < uses.size()) {
                Value value = builder_.graph().value(node.results.back());
                value.printedUses = std::move(uses[i]);
                builder_.update(node.results.back(), std::move(value));
            }
        }
        const std::string_view op = node.op.view();
        const NodeId id = builder_.append(std::move(node), block);
        if (isTuple)
            tuples_.push_back(id);
        if (!groupStem(op).empty())
            groups_.emplace(op, id);
        readBlocksOf(id);
    }

    /// op[attributes](operands), where op may be ^Name(scalars) or CppOp[Name].
    void readCall(Node& node, const Type& type)
    {
        scanner_.skipBlanks();
        const std::size_t start = scanner_.offset();
        const bool isPython = scanner_.eat("^");
        if (scanner_.expectName("an operator", isPython ? ".<>" : ":.") == "CppOp" && scanner_.eat("["))
            bracketed("]");
        node.op = Symbol(scanner_.since(start));
        if (node.op == "prim::Constant" || node.op == "Constant" || node.op == "onnx::Constant")
            node.kind = NodeKind::Constant;

        std::optional<Scanner> scalars;
        Scanner attributes = scanner_.within(scanner_.rest().substr(0, 0));
        if (scanner_.eat("["))
            attributes = bracketed("]");
        if (isPython && scanner_.eat("("))
            scalars = bracketed(")");
        if (isPython && attributes.atEnd() && scanner_.eat("["))
            attributes = bracketed("]");
        readOperands(node);

        for (Argument& attribute : attributesOf(attributes, node, type))
            node.arguments.push_back(std::move(attribute));
        if (!attributes.atEnd())
            keepText(node, printedAttributesKey, attributes.rest(), attributesText(node));
        if (scalars) {
            node.arguments.push_back({Symbol(scalarsKey), scalarsOf(*scalars)});
            keepText(node, printedScalarsKey, scalars->rest(), scalarsText(node.arguments.back().value));
        }
    }

    /// What lies before the closing bracket, which is passed too.
    Scanner bracketed(std::string_view close)
    {
        const std::size_t start = scanner_.offset();
        scanner_.balanced({}, "\"");
        const Scanner inside = scanner_.within(scanner_.since(start));
        scanner_.expect(close);
        return inside;
    }

    /// After the opening bracket. Returns whether it is a list of lists, as a tuple-valued node has.
    bool readUses(std::vector<std::vector<PrintedUse>>& uses, std::size_t resultCount)
    {
        const Scanner start = scanner_;
        const bool isTuple = scanner_.sees("[") || resultCount == 0;
        if (!isTuple)
            uses.push_back(readUseList());
        for (; isTuple && scanner_.eat("["); scanner_.eat(","))
            uses.push_back(readUseList());
        if (isTuple)
            scanner_.expect("]");
        if (uses.size() != resultCount)
            start.fail(fmt::format("{} use lists, one for each result", resultCount));
        return isTuple;
    }

    std::vector<PrintedUse> readUseList()
    {
        std::vector<PrintedUse> uses;
        for (; !scanner_.eat("]"); scanner_.eat(",")) {
            const Scanner start = scanner_;
            const std::string_view text = scanner_.eat("%") ? scanner_.name(".") : "";
            const std::size_t dot = text.rfind(".i");
            const auto slot = dot == nowhere ? std::nullopt : parseInteger(text.substr(dot + 2));
            if (!slot || *slot > UINT32_MAX)
                start.fail("a use such as %5.i0");
            uses.push_back({std::string(text.substr(0, dot)), static_cast<std::uint32_t>(*slot)});
        }
        return uses;
    }

    /// ", scope: __module.a # model.py:3:4"
    void readPlace(Node& node)
    {
        if (scanner_.eat(", scope:")) {
            const std::string_view scope = trimmed(before(before(scanner_.line(), "#"), ";"));
            node.scope = scopeOf(scope);
            keepText(node, printedScopeKey, scope, scopeText(node.scope));
            scanner_.skipBlanks();
            scanner_.skip(scope.size());
        }
        scanner_.eat(";");
        if (scanner_.eat("#"))
            node.source = Symbol(scanner_.line());
        else if (scanner_.peek() != '\n')
            scanner_.fail("the end of the line");
        scanner_.nextLine();
    }

    void readBlocksOf(NodeId owner)
    {
        while (scanner_.skipSpace(), scanner_.sees("block")) {
            const BlockId body = builder_.addBlock({Symbol(scanner_.name())});
            Node node = builder_.graph().node(owner);
            scanner_.requireDepth(node.bodies.size());
            node.bodies.push_back(body);
            builder_.update(owner, std::move(node));
            readBlock(body, "->");
        }
    }

    void readGroup()
    {
        scanner_.skipSpace();
        Scanner heading = scanner_;
        const auto found = heading.eatWord("with") ? groups_.find(heading.name(":.")) : groups_.end();
        if (found == groups_.end())
            scanner_.fail(fmt::format("'with {} = graph('", groups_.begin()->first));
        scanner_ = heading;
        scanner_.expect("=");

        Node node = builder_.graph().node(found->second);
        const BlockId body = builder_.addBlock({Symbol(node.op.view().substr(node.op.view().rfind(':') + 1)), true});
        node.bodies = {body};
        node.form = Form::Group;
        node.op = Symbol(groupStem(node.op.view()));
        for (const auto& [key, form] : {std::pair("pattern", Form::Pattern), std::pair("lookup", Form::Lookup)}) {
            if (const Attribute* name = findArgument(node.arguments, key); name != nullptr && name->asText()) {
                node.form = form;
                node.op = Symbol(*name->asText());
                eraseArgument(node.arguments, key);
            }
        }
        builder_.update(found->second, std::move(node));
        groups_.erase(found);
        GraphReader(context_, body, depth_ + 1).read();
    }

    Context& context_;
    Scanner& scanner_ = context_.scanner;
    GraphBuilder& builder_ = context_.builder;
    BlockId top_;
    std::size_t depth_;
    ValueTable values_{builder_};
    std::multimap<std::string_view, NodeId> groups_; ///< Those that wait for their `with`.
    std::vector<NodeId> tuples_;
    std::uint16_t stage_ = 0, lastStage_ = 0;
};

/// The ONNX exporter's graphs do not say for which opset they are.
void inferOpset(GraphBuilder& builder)
{
    std::int64_t opset = onnx_text::assumedOpset;
    for (const NodeId id : allNodes(builder.graph())) {
        const Node& node = builder.graph().node(id);
        if (node.op.view().starts_with("onnx::"))
            opset = std::min(
                opset,
                onnx_text::lastOpsetOf(after(node.op.view(), "::"), node.operands.size(), [&](std::string_view name) {
                    return findArgument(node.arguments, name) != nullptr;
                }));
    }
    if (opset == onnx_text::assumedOpset)
        return;
    GraphInfo info = builder.graph().info();
    setArgument(info.opsets, "ai.onnx", Attribute::integer(opset));
    builder.setInfo(std::move(info));
}

} // namespace

void read(TextDump& dump)
{
    dump.readEach("graph(", opensGraph, [&](Scanner& scanner) {
        Context context{dump, scanner, GraphBuilder(GraphInfo{dialectAt(scanner)})};
        try {
            GraphReader(context, Graph::root, 0).read();
        } catch (const SyntaxError& error) {
            dump.acceptAsCutShort(error, opensGraph, context.builder);
        }
        inferOpset(context.builder);
        return std::move(context.builder).finish();
    });
}

} // namespace fuselens::formats::jit
