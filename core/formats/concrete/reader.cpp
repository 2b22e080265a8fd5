#include "core/formats/cells.h"
#include "core/formats/concrete/concrete.h"
#include "core/formats/fx/annotations.h"
#include "core/formats/text/literal_parser.h"

#include <algorithm>
#include <map>

namespace fuselens::formats::concrete {

namespace {

bool opensGraph(Scanner scanner)
{
    const std::string_view line = scanner.line();
    if (!line.starts_with("%0 = ") || (!contains(line, "# Encrypted") && !contains(line, "# Clear")))
        return false;
    // A subgraph's own %0 comes below its heading.
    for (int distance = 0; distance < 3 && scanner.previousLine(); ++distance) {
        if (const std::string_view above = scanner.line(); !above.empty())
            return !(above.starts_with('%') && above.ends_with("):"));
    }
    return true;
}

/// A number, or an array of them as NumPy prints it.
bool isNumeric(std::string_view text)
{
    return contains(text, " ... ")
        ? text.starts_with('[') && text.ends_with(']')
        : !text.empty() && std::ranges::all_of(wordsIn(text, "[], "), [](std::string_view word) {
              return parseReal(word) || isOneOf(word, "True False");
          });
}

/// EncryptedTensor<uint3, shape=(2, 2)>
Type readType(Scanner& line)
{
    Type type = Type::tensor(DType::Unknown, Shape());
    type.encrypted = line.eat("Encrypted");
    if (!type.encrypted && !line.eat("Clear"))
        line.fail("a type such as EncryptedScalar<uint3>");
    const bool isTensor = line.name() == "Tensor";
    line.expect("<");
    const std::string_view dtype = line.expectName("a dtype");
    if (const auto bits = parseInteger(after(dtype, "int"))) {
        type.dtype = DType::I64;
        type.unsignedBits = dtype.starts_with('u');
        type.bits = static_cast<std::uint8_t>(std::min<std::int64_t>(*bits, UINT8_MAX));
    } else {
        type.dtype = dtypeNamed(dtype).value_or(DType::Unknown);
    }
    if (line.eat(", shape=(")) {
        for (const std::string_view extent : splitItems(line.balanced({})))
            type.shape->push_back(fx::extentOf(extent));
        line.expect(")");
    } else if (isTensor) {
        type.shape.reset();
    }
    line.expect(">");
    return type;
}

class Reader {
public:
    Reader(TextDump& dump, Scanner& scanner) : dump_(dump), scanner_(scanner) {}

    Graph read() &&
    {
        try {
            readBlock(Graph::root, 0);
        } catch (const SyntaxError& error) {
            dump_.acceptAsCutShort(error, opensGraph, builder_);
        }
        return std::move(builder_).finish();
    }

private:
    /// The calls that wait for their part of "Subgraphs:", by their first result.
    using Callers = std::multimap<std::string_view, NodeId>;

    void readBlock(BlockId block, std::size_t depth)
    {
        scanner_.requireDepth(depth);
        ValueTable values(builder_);
        Callers callers;
        for (; !builder_.graph().output(block); scanner_.nextLine()) {
            dump_.report(scanner_);
            scanner_.skipSpace();
            Scanner line = scanner_.within(scanner_.line());
            if (line.eatWord("return"))
                readReturn(line, values, block);
            else if (!line.sees("^") && !pointsAtLineAbove(line))
                readNode(line, values, block, callers);
        }
        if (callers.empty())
            return;
        scanner_.skipSpace();
        scanner_.expect("Subgraphs:");
        while (!callers.empty())
            readSubgraph(callers, depth);
    }

    /// Concrete's error messages put carets and a reason under a node, and then the place in the user's program.
    bool pointsAtLineAbove(Scanner line) const
    {
        Scanner above = scanner_;
        return !line.atEnd() && !line.sees("%") && above.previousLine() && above.sees("^");
    }

    void readSubgraph(Callers& callers, std::size_t depth)
    {
        scanner_.skipSpace();
        Scanner heading = scanner_;
        const auto found = heading.eat("%") ? callers.find(heading.name(".")) : callers.end();
        if (found == callers.end() || !heading.line().ends_with("):"))
            scanner_.fail("the heading of a subgraph, such as '%1 = subgraph(%0):'");
        scanner_.nextLine();

        Node node = builder_.graph().node(found->second);
        const std::string_view op = node.op.view();
        node.form = op == "subgraph" ? Form::Lookup : op == "fused.group" ? Form::Group : Form::Pattern;
        if (node.form != Form::Lookup)
            node.op = Symbol(node.form == Form::Group ? "fusion_group" : after(op, "fused.pattern."));
        const BlockId body = builder_.addBlock({{}, true});
        node.bodies = {body};
        builder_.update(found->second, std::move(node));
        callers.erase(found);
        readBlock(body, depth + 1);
    }

    void readReturn(Scanner& line, ValueTable& values, BlockId block)
    {
        Node node{.kind = NodeKind::Output};
        const bool bracketed = line.eat("(");
        while (line.eat("%")) {
            node.addPositional(values.use(line.expectName("a value's name", ".")));
            line.eat(",");
        }
        if (bracketed)
            line.expect(")");
        else if (node.operands.empty())
            line.fail("what the graph returns");
        line.endLine();
        builder_.append(std::move(node), block);
    }

    void readNode(Scanner& line, ValueTable& values, BlockId block, Callers& callers)
    {
        std::vector<std::string_view> names;
        do {
            if (!line.eat("%"))
                line.fail("a node ('%1 = ...') or 'return'");
            names.push_back(line.expectName("the node's number", "."));
        } while (line.eat(","));
        line.expect("=");
        const std::string_view expression = line.balanced("#");
        line.expect("#");
        std::vector<Type> types;
        for (; types.size() < names.size(); line.eat(","))
            types.push_back(readType(line));

        Node node = readExpression(line.within(expression), values, types.front());
        readRemarks(line.rest(), node);
        for (std::size_t i = 0; i < names.size(); ++i)
            node.results.push_back(values.define(names[i], std::move(types[i])));
        const bool callsBody = node.op == "subgraph" || node.op.view().starts_with("fused.");
        const NodeId id = builder_.append(std::move(node), block);
        if (callsBody)
            callers.emplace(names.front(), id);
    }

    /// Later versions go on after the type: "∈ [0, 7]  @ tag  model.py:12".
    static void readRemarks(std::string_view remarks, Node& node)
    {
        if (trimmed(remarks).empty())
            return;
        node.declared.push_back({Symbol("remarks"), Attribute::text(std::string(trimmed(remarks)))});
        node.scope = Symbol(before(after(remarks, "@ "), " "));
        if (const std::string_view last = remarks.substr(remarks.rfind(' ') + 1); isDigits(after(last, ":")))
            node.source = Symbol(last);
    }

    static Node readExpression(Scanner text, ValueTable& values, const Type& type)
    {
        Node node;
        LiteralParser parser(text, LiteralParser::Style::Percent, values, node);
        const std::string_view whole = text.rest();
        if (const bool assigns = text.eat("("); text.sees("%")) {
            node.op = Symbol(assigns ? "assign.static" : "index.static");
            node.arguments.push_back({{}, parser.atom()});
            text.expect("[");
            node.arguments.push_back({{}, parser.subscript()});
            if (assigns) {
                text.expect("=");
                node.arguments.push_back({{}, parser.item()});
                text.expect(")");
            }
        } else if (isIdentifier(whole) && !isOneOf(whole, "True False inf nan")) {
            return {.kind = NodeKind::Input, .name = std::string(whole)};
        } else if (isIdentifier(whole.substr(0, 1)) && whole.ends_with(')')) {
            node.op = Symbol(text.balanced("("));
            text.expect("(");
            parser.items(node.arguments, ")");
        } else {
            if (!isNumeric(whole) || !type.staticShape())
                text.fail("an input, a constant of known shape or a call");
            return {.kind = NodeKind::Constant,
                    .arguments = {{Symbol("value"), Attribute::tensor(constantOf(whole, type))}},
                    .declared = {{Symbol(printedKey), Attribute::text(std::string(whole))}}};
        }
        text.endLine();
        return node;
    }

    TextDump& dump_;
    Scanner& scanner_;
    GraphBuilder builder_{GraphInfo{Dialect::Concrete}};
};

} // namespace

Tensor constantOf(std::string_view text, const Type& type)
{
    const Tensor::Extents shape = type.staticShape().value_or(Tensor::Extents());
    const auto tensor = contains(text, "...") ? std::nullopt : tensorOfWords(type.dtype, shape, wordsIn(text, "[], "));
    return tensor ? *tensor : Tensor::elided(type.dtype, shape);
}

void read(TextDump& dump)
{
    dump.readEach("%0 = ", opensGraph, [&](Scanner& scanner) { return Reader(dump, scanner).read(); });
}

} // namespace fuselens::formats::concrete
