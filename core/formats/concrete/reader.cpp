#include "core/formats/concrete/concrete.h"
#include "core/formats/concrete/expression.h"
#include "core/formats/fx/annotations.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

namespace fuselens::formats::concrete {

namespace {

/// Where the type begins in a line, or else the bounds, the tag or the source, which stand apart from the expression.
std::size_t lengthOfExpression(std::string_view text)
{
    if (const std::size_t type = std::min(text.find("# Encrypted"), text.find("# Clear")); type != nowhere)
        return type;
    const std::size_t limit = std::min({text.find('#'), text.find("∈"), text.find(" @ "), text.size()});
    const std::size_t bracket = text.substr(0, limit).find_last_of(")]");
    return std::min(limit, text.find("  ", bracket == nowhere ? 0 : bracket));
}

/// With no types to go by, the first node must be one that Concrete could print first, above another or `return`.
bool opensUntypedGraph(Scanner scanner)
{
    const std::string_view rest = after(scanner.line(), " = ");
    if (!needsNoOperands(trimmed(rest.substr(0, lengthOfExpression(rest)))))
        return false;
    scanner.nextLine();
    scanner.skipSpace();
    return scanner.sees("%1 = ") || scanner.sees("return %") || scanner.sees("^");
}

bool opensGraph(Scanner scanner)
{
    const std::string_view line = scanner.line();
    if (!line.starts_with("%0 = ")
        || (!contains(line, "# Encrypted") && !contains(line, "# Clear") && !opensUntypedGraph(scanner)))
        return false;
    // A subgraph's own %0 comes below its heading.
    for (int distance = 0; distance < 3 && scanner.previousLine(); ++distance) {
        if (const std::string_view above = scanner.line(); !above.empty())
            return !(above.starts_with('%') && above.ends_with("):"));
    }
    return true;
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
        bool inHighlight = false;
        for (; !builder_.graph().output(block); scanner_.nextLine()) {
            dump_.report(scanner_);
            scanner_.skipSpace();
            Scanner line = scanner_.within(scanner_.line());
            // Concrete's error messages put carets and reasons under a node, and then the place in the user's program.
            inHighlight = line.sees("^") || (inHighlight && !line.atEnd() && !line.sees("%") && !line.sees("return"));
            if (line.eatWord("return"))
                readReturn(line, values, block);
            else if (!inHighlight)
                readNode(line, values, block, callers);
        }
        if (callers.empty())
            return;
        if (scanner_.sees("^")) {
            while (!scanner_.line().empty())
                scanner_.nextLine();
        }
        scanner_.skipSpace();
        scanner_.expect("Subgraphs:");
        while (!callers.empty())
            readSubgraph(callers, depth);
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
        line.skipBlanks();
        const std::size_t length = lengthOfExpression(line.rest());
        const std::string_view expression = trimmed(line.rest().substr(0, length));
        line.skip(length);
        std::vector<Type> types;
        for (const bool isTyped = line.eat("#"); isTyped && types.size() < names.size(); line.eat(","))
            types.push_back(readType(line));
        types.resize(names.size());

        Node node = readExpression(line.within(expression), values, types.front());
        if (findArgument(node.declared, shortenedKey) != nullptr) {
            eraseArgument(node.declared, shortenedKey);
            setArgument(node.arguments, shortenedKey, Attribute::integer(shortened_[expression]++));
            if (node.op == "array")
                dump_.addNotice(fmt::format("The text leaves out operands of %{}, so their edges are missing. A larger "
                                            "maximum_constant_length prints them.",
                                            names.front()));
        }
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

    TextDump& dump_;
    Scanner& scanner_;
    GraphBuilder builder_{GraphInfo{Dialect::Concrete}};
    std::map<std::string_view, std::int64_t> shortened_; ///< How often each shortened expression has been met.
};

} // namespace

void read(TextDump& dump)
{
    dump.readEach("%0 = ", opensGraph, [&](Scanner& scanner) { return Reader(dump, scanner).read(); });
}

} // namespace fuselens::formats::concrete
