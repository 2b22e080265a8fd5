// onnx.helper.printable_graph. Each body is printed below the graph that holds it.
//
//     graph tiny (
//       %u[FLOAT, batchx3]
//     ) initializers (
//       %w[FLOAT, 3x2]
//     ) {
//       %v = Gemm[alpha = 1](%u, %w)
//       return %v
//     }

#include "core/formats/onnx_text/messages.h"
#include "core/formats/text/literal_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <deque>
#include <set>

namespace fuselens::formats::onnx_text {

namespace {

using Proto = onnx::AttributeProto;

bool opensGraph(Scanner scanner)
{
    if (!scanner.eat("graph "))
        return false;
    const std::string_view heading = scanner.line();
    scanner.nextLine();
    scanner.skipSpace();
    return (heading.ends_with('(') || heading.ends_with('{')) && (scanner.sees("%") || scanner.sees("return %"));
}

/// An 'x' parts the dimensions, but may also be a letter in the name of one.
bool isLetterOfName(std::string_view shape, std::size_t start, std::size_t at)
{
    if (at == start || at + 1 == shape.size() || (shape[at + 1] == '_' && !isDigits(shape.substr(start, at - start))))
        return true;
    for (const std::string_view word : split("max softmax argmax index idx axis axes box bbox text context ctx next "
                                             "pixel voxel vertex expand expert example aux prefix onnx",
                                             ' ')) {
        const std::size_t lead = word.find('x');
        if (at < start + lead)
            continue;
        const std::size_t first = at - lead;
        const bool beginsWord = first == start || std::isalpha(static_cast<unsigned char>(shape[first - 1])) == 0
            || std::isupper(static_cast<unsigned char>(shape[first])) != 0;
        if (beginsWord && std::ranges::equal(word, shape.substr(first, word.size()), {}, {}, [](unsigned char c) {
                return std::tolower(c);
            }))
            return true;
    }
    return false;
}

/// "FLOAT, 4x3", "INT64, scalar" or "FLOAT".
onnx::TypeProto typeIn(std::string_view text)
{
    onnx::TypeProto type;
    const int code = dataTypeNamed(before(text, ","));
    if (code == 0)
        return type;
    type.mutable_tensor_type()->set_elem_type(code);
    const std::string_view extents = trimmed(after(text, ","));
    if (extents.empty())
        return type;
    auto& shape = *type.mutable_tensor_type()->mutable_shape();
    if (extents == "scalar")
        return type;
    std::size_t start = 0;
    for (std::size_t at = extents.find('x'); at != nowhere; at = extents.find('x', at + 1)) {
        if (isLetterOfName(extents, start, at))
            continue;
        addDimension(shape, extents.substr(start, at - start));
        start = at + 1;
    }
    addDimension(shape, extents.substr(start));
    return type;
}

/// "%a, %, %b". A name may hold any character.
std::vector<std::string> namesIn(Scanner text)
{
    std::vector<std::string> names;
    if (text.peek() == '\n')
        return names;
    text.expect("%");
    for (std::string_view rest = text.rest();; rest = after(rest, ", %")) {
        names.emplace_back(before(rest, ", %"));
        if (names.back().size() == rest.size())
            return names;
    }
}

/// A node's domain is not printed, but these names are only onnxruntime's.
bool isRuntimeOperator(const onnx::NodeProto& node)
{
    const std::string& op = node.op_type();
    if (op == "Attention")
        return std::ranges::count(node.attribute(), "num_heads", &Proto::name) > 0;
    return (op.starts_with("QLinear") && !isOneOf(op, "QLinearConv QLinearMatMul"))
        || isOneOf(op,
                   "BiasGelu FastGelu QuickGelu FusedConv FusedGemm FusedMatMul TransposeMatMul MatMulNBits QGemm "
                   "MatMulIntegerToFloat DynamicQuantizeMatMul EmbedLayerNormalization QEmbedLayerNormalization "
                   "SkipLayerNormalization SkipSimplifiedLayerNormalization MultiHeadAttention GroupQueryAttention "
                   "QAttention GatherBlockQuantized");
}

class Parser {
public:
    Parser(TextDump& dump, Scanner& scanner) : dump_(dump), scanner_(scanner) {}

    void read(onnx::GraphProto& graph)
    {
        readGraph(graph, 0);
        declareUnprintedInitializers(graph);
    }

private:
    Scanner nextLine()
    {
        dump_.report(scanner_);
        scanner_.skipSpace();
        Scanner line = scanner_.within(scanner_.line());
        scanner_.nextLine();
        hasDoubles_ = hasDoubles_ || contains(line.rest(), "[DOUBLE") || contains(line.rest(), "[to = 11]");
        return line;
    }

    void readGraph(onnx::GraphProto& graph, std::size_t depth)
    {
        scanner_.requireDepth(depth);
        Scanner line = nextLine();
        line.expect("graph");
        graph.set_name(std::string(nameInHeading(line.rest())));
        for (std::string_view heading = line.rest(); !heading.ends_with('{'); heading = line.rest()) {
            for (line = nextLine(); !line.sees(")"); line = nextLine())
                readDeclaration(line, heading, graph);
        }
        std::vector<onnx::GraphProto*> bodies;
        for (line = nextLine(); !line.eatWord("return"); line = nextLine()) {
            onnx::NodeProto node = readNode(line);
            findBodies(*graph.add_node() = std::move(node), bodies);
        }
        for (const std::string& name : namesIn(line))
            graph.add_output()->set_name(name);
        scanner_.skipSpace();
        scanner_.eat("}");

        // They come in the order of each node's attributes, which the node's own line has sorted.
        for (auto next = bodies.begin(); next != bodies.end(); ++next) {
            scanner_.skipSpace();
            const std::string_view name = nameInHeading(after(scanner_.line(), "graph"));
            const auto found = std::find_if(next, bodies.end(), [&](auto* body) { return body->name() == name; });
            if (found == bodies.end() || !scanner_.sees("graph "))
                scanner_.fail(fmt::format("the graph '{}'", oneLine((*next)->name())));
            std::rotate(next, found, found + 1);
            readGraph(**next, depth + 1);
        }
    }

    static std::string_view nameInHeading(std::string_view rest)
    {
        return trimmed(before(rest.substr(0, std::max<std::size_t>(rest.size(), 1) - 1), " ( ) "));
    }

    void findBodies(onnx::NodeProto& node, std::vector<onnx::GraphProto*>& bodies)
    {
        const std::size_t first = bodies.size();
        for (Proto& attribute : *node.mutable_attribute()) {
            if (attribute.has_g())
                bodies.push_back(attribute.mutable_g());
            for (onnx::GraphProto& body : *attribute.mutable_graphs())
                bodies.push_back(&body);
        }
        if (bodies.size() == first + 2 && bodies[first]->name() == bodies[first + 1]->name())
            dump_.addNotice(
                fmt::format("Two graphs of one {} are called '{}', so the text does not say which is which.",
                            node.op_type(), bodies[first]->name()));
    }

    static void readDeclaration(Scanner line, std::string_view heading, onnx::GraphProto& graph)
    {
        const std::size_t open = line.rest().rfind('[');
        if (!line.sees("%") || open == nowhere || !line.rest().ends_with(']'))
            line.fail("a value ('%name[FLOAT, 2x3]') or ')'");
        const std::string name(line.rest().substr(1, open - 1));
        const onnx::TypeProto type = typeIn(before(line.rest().substr(open + 1), "]"));
        const bool isInitializer = heading.ends_with("initializers (");
        if (!isInitializer || heading.ends_with("matching initializers (")) {
            onnx::ValueInfoProto& input = *graph.add_input();
            input.set_name(name);
            *input.mutable_type() = type;
        }
        if (isInitializer) {
            onnx::TensorProto& tensor = *graph.add_initializer();
            tensor.set_name(name);
            setType(tensor, type);
        }
    }

    onnx::NodeProto readNode(Scanner line)
    {
        onnx::NodeProto node;
        if (line.sees("%")) {
            const std::string_view results = before(line.rest(), " = ");
            for (const std::string& name : namesIn(line.within(results)))
                node.add_output(name);
            line.skip(results.size());
            line.expect("=");
        }
        node.set_op_type(std::string(line.expectName("a node ('%name = Op(...)') or 'return'", ".:")));
        for (bool more = line.eat("["); more; more = line.eat(","))
            readAttribute(line, *node.add_attribute());
        if (node.attribute_size() > 0)
            line.expect("]");
        line.expect("(");
        const std::string_view operands = line.rest();
        if (!operands.ends_with(')')) {
            line.skip(operands.size());
            line.fail("')'");
        }
        for (const std::string& name : namesIn(line.within(operands.substr(0, operands.size() - 1))))
            node.add_input(name);
        if (isRuntimeOperator(node))
            node.set_domain("com.microsoft");
        return node;
    }

    void readAttribute(Scanner& line, Proto& attribute)
    {
        attribute.set_name(std::string(line.expectName("an attribute's name", ".")));
        line.expect("=");
        if (line.eat("<graph")) {
            attribute.set_type(Proto::GRAPH);
            attribute.mutable_g()->set_name(std::string(angled(line)));
        } else if (line.eat("[ <graph")) {
            attribute.set_type(Proto::GRAPHS);
            do
                attribute.add_graphs()->set_name(std::string(angled(line)));
            while (line.eat(", <graph"));
            line.expect("]");
        } else if (line.eat("<Tensor>")) {
            attribute.set_type(Proto::TENSOR);
            attribute.mutable_t()->set_data_type(0);
        } else if (line.eat("<Scalar Tensor")) {
            attribute.set_type(Proto::TENSOR);
            readScalar(angled(line), *attribute.mutable_t());
        } else if (line.eat("<Unknown>")) {
            setValue(attribute, Attribute::list({})); // It is how an empty list prints.
        } else {
            setValue(attribute, LiteralParser(line).item());
        }
    }

    static std::string_view angled(Scanner& line)
    {
        const std::string_view inside = before(line.rest(), ">");
        line.skip(inside.size());
        line.expect(">");
        return trimmed(inside);
    }

    /// The dtype is not printed. An integer may stand for a boolean or for the bits of a half, so it tells nothing.
    void readScalar(std::string_view text, onnx::TensorProto& tensor) const
    {
        const bool isFloat = text.find_first_of(".en") != nowhere && !contains(text, "'") && !hasDoubles_;
        tensor.set_data_type(isFloat ? onnx::TensorProto::FLOAT : 0);
        setElements(tensor, text);
    }

    /// The initializers of a graph that has no inputs are not printed.
    void declareUnprintedInitializers(onnx::GraphProto& graph)
    {
        std::set<std::string>& defined = scopes_.emplace_back();
        for (const auto& input : graph.input())
            defined.insert(input.name());
        for (const auto& tensor : graph.initializer())
            defined.insert(tensor.name());
        for (const auto& node : graph.node())
            defined.insert(node.output().begin(), node.output().end());
        const auto declare = [&](const std::string& name) {
            if (graph.input().empty() && !name.empty()
                && std::ranges::none_of(scopes_, [&](const auto& names) { return names.contains(name); })) {
                defined.insert(name);
                graph.add_initializer()->set_name(name);
            }
        };
        for (const auto& output : graph.output())
            declare(output.name());
        for (onnx::NodeProto& node : *graph.mutable_node()) {
            std::ranges::for_each(node.input(), declare);
            for (Proto& attribute : *node.mutable_attribute()) {
                if (attribute.has_g())
                    declareUnprintedInitializers(*attribute.mutable_g());
            }
        }
        scopes_.pop_back();
    }

    TextDump& dump_;
    Scanner& scanner_;
    bool hasDoubles_ = false;                  ///< In the lines so far.
    std::deque<std::set<std::string>> scopes_; ///< The names of each graph around the one in hand.
};

} // namespace

const Syntax printableGraph{opensGraph, [](TextDump& dump, Scanner& scanner, onnx::ModelProto& model) {
                                Parser(dump, scanner).read(*model.mutable_graph());
                            }};

} // namespace fuselens::formats::onnx_text
