// str() of a model or a graph of onnx_ir, which is what print(onnx_program.model) shows.
//
//     graph(
//         name=tiny,
//         inputs=(
//             %"u"<FLOAT,[4,3]>
//         ),
//         outputs=(
//             %"v"<FLOAT,[4,3]>
//         ),
//     ) {
//         0 |  # node_elu
//              %"v"<FLOAT,[4,3]> ⬅️ ::Elu(%"u") {alpha=1.0}
//         return %"v"<FLOAT,[4,3]>
//     }

#include "core/formats/onnx_text/messages.h"
#include "core/formats/text/literal_parser.h"

#include <algorithm>
#include <map>

namespace fuselens::formats::onnx_text {

namespace {

using Proto = onnx::AttributeProto;
using ValueInfos = google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>;

/// Passes "<", the header's lines and ">". Returns the lines, or nothing if there is no header here.
std::vector<Scanner> readHeader(Scanner& scanner)
{
    constexpr std::size_t mostLines = 16;
    Scanner ahead = scanner;
    std::vector<Scanner> lines;
    ahead.eat("<");
    for (ahead.skipSpace(); !ahead.eat(">"); ahead.nextLine(), ahead.skipSpace()) {
        lines.push_back(ahead.within(ahead.line()));
        if (ahead.name().empty() || !ahead.sees("=") || lines.size() > mostLines)
            return {};
    }
    ahead.skipSpace();
    if (!lines.empty())
        scanner = ahead;
    return lines;
}

bool opensListing(Scanner scanner)
{
    if (scanner.sees("<") || scanner.sees("ir_version="))
        readHeader(scanner);
    if (!scanner.eat("graph(") || scanner.peek() != '\n')
        return false;
    scanner.skipSpace();
    return scanner.sees("name=");
}

/// "FLOAT", "?" or "Sequence(Tensor(FLOAT))", with "[2,s0]" or "?".
onnx::TypeProto typeIn(std::string_view kind, std::string_view shape)
{
    onnx::TypeProto type;
    onnx::TypeProto* inner = &type;
    for (; contains(kind, "("); kind = after(kind, "(")) {
        if (kind.starts_with("Sequence"))
            inner = inner->mutable_sequence_type()->mutable_elem_type();
        else if (kind.starts_with("Optional"))
            inner = inner->mutable_optional_type()->mutable_elem_type();
    }
    const int code = dataTypeNamed(before(kind, ")"));
    if (code == 0 && shape == "?")
        return type;
    inner->mutable_tensor_type()->set_elem_type(code);
    if (shape.starts_with('[') && shape.ends_with(']'))
        setShape(*inner->mutable_tensor_type(), shape.substr(1, shape.size() - 2));
    return type;
}

/// From "Tensor<FLOAT,[2]>(array([1., 2.], dtype=float32), name='w')". torch's own repr has too few digits to be of
/// use.
void setElementsOfRepr(onnx::TensorProto& tensor, std::string_view repr)
{
    Scanner data(after(repr, ">("));
    if ((data.sees("array(") || data.sees("np.")) && !data.name(".").empty() && data.eat("("))
        setElements(tensor, data.balanced(","));
}

class Parser {
public:
    Parser(TextDump& dump, Scanner& scanner) : dump_(dump), scanner_(scanner) {}

    void readModel(onnx::ModelProto& model)
    {
        applyHeader(readHeader(scanner_), model);
        expect("graph(");
        readGraph(*model.mutable_graph());
        while (true) {
            Scanner ahead = scanner_;
            ahead.skipSpace();
            const std::vector<Scanner> header = readHeader(ahead);
            if (header.empty() || !ahead.eatWord("def"))
                return;
            scanner_ = ahead;
            readFunction(header, *model.add_functions());
        }
    }

private:
    bool eat(std::string_view token)
    {
        scanner_.skipSpace();
        return scanner_.eat(token);
    }

    void expect(std::string_view token)
    {
        scanner_.skipSpace();
        scanner_.expect(token);
    }

    static void applyHeader(const std::vector<Scanner>& lines, onnx::ModelProto& model)
    {
        for (Scanner line : lines) {
            const std::string_view field = line.name();
            line.expect("=");
            const Attribute value = LiteralParser(line).item();
            if (field == "ir_version")
                model.set_ir_version(value.asInt().value_or(0));
            else if (field == "producer_name" && value.asText())
                model.set_producer_name(std::string(*value.asText()));
            else if (field == "producer_version" && value.asText())
                model.set_producer_version(std::string(*value.asText()));
            const Arguments& items = value.items();
            for (std::size_t i = 0; field == "opset_imports" && i + 1 < items.size(); i += 2) {
                auto& opset = *model.add_opset_import();
                opset.set_domain(std::string(items[i].value.asText().value_or("")));
                opset.set_version(items[i + 1].value.asInt().value_or(0));
            }
        }
    }

    /// %"name", with no escapes in it, or %anonymous:140178.
    std::string readName()
    {
        expect("%");
        if (!scanner_.eat("\""))
            return std::string(scanner_.expectName("a value's name", ":"));
        const std::string_view rest = scanner_.rest();
        const std::string_view name = rest.substr(0, rest.find_first_of("\"\n"));
        scanner_.skip(name.size());
        scanner_.expect("\"");
        return std::string(name);
    }

    onnx::TypeProto readType()
    {
        scanner_.expect("<");
        const std::string_view kind = scanner_.balanced(",>");
        scanner_.expect(",");
        const std::string_view shape = scanner_.balanced(">", {});
        scanner_.expect(">");
        return typeIn(kind, shape);
    }

    /// What stands in braces right after a constant value.
    std::string_view readContent()
    {
        if (!scanner_.rest().starts_with('{'))
            return {};
        scanner_.skip(1);
        const std::string_view content = scanner_.balanced({});
        scanner_.expect("}");
        return content;
    }

    std::string_view readValue(onnx::ValueInfoProto& info)
    {
        info.set_name(readName());
        if (onnx::TypeProto type = readType(); type.value_case() != onnx::TypeProto::VALUE_NOT_SET)
            *info.mutable_type() = std::move(type);
        return readContent();
    }

    void readValues(ValueInfos& infos)
    {
        for (; !eat(")"); eat(","))
            readValue(*infos.Add());
    }

    /// After "graph(" or a function's name.
    void readGraph(onnx::GraphProto& graph, onnx::FunctionProto* function = nullptr)
    {
        initializers_.emplace_back();
        scanner_.requireDepth(initializers_.size());
        for (; !eat(")"); eat(",")) {
            if (eat("name=")) {
                const std::string_view line = scanner_.line();
                graph.set_name(std::string(line.substr(0, line.rfind(','))));
                scanner_.nextLine();
            } else if (eat("inputs=(")) {
                readValues(*graph.mutable_input());
            } else if (eat("outputs=(")) {
                readValues(*graph.mutable_output());
            } else if (function != nullptr && eat("attributes={")) {
                readParameters(*function);
            } else {
                expect("initializers=(");
                readInitializers(graph);
            }
        }
        expect("{");
        while (scanner_.skipSpace(), !scanner_.eatWord("return")) {
            dump_.report(scanner_);
            onnx::NodeProto node = readNode(graph);
            *graph.add_node() = std::move(node);
        }
        scanner_.nextLine();
        eat("}");
        initializers_.pop_back();
    }

    void readInitializers(onnx::GraphProto& graph)
    {
        for (; !eat(")"); eat(",")) {
            onnx::ValueInfoProto info;
            const std::string_view repr = readValue(info);
            onnx::TensorProto& tensor = *graph.add_initializer();
            tensor.set_name(info.name());
            // A value whose own type is not set still shows that of its tensor.
            Scanner inside = scanner_.within(repr.empty() ? scanner_.rest().substr(0, 0) : repr);
            const bool showsType = !inside.name().empty() && inside.sees("<");
            const onnx::TypeProto type = showsType ? Parser(dump_, inside).readType() : info.type();
            if (type.tensor_type().has_shape())
                setType(tensor, type);
            setElementsOfRepr(tensor, repr);
            initializers_.back()[info.name()] = &tensor;
        }
    }

    onnx::NodeProto readNode(onnx::GraphProto& graph)
    {
        onnx::NodeProto node;
        if (!isDigits(scanner_.name()) || !scanner_.eat("|") || !scanner_.eat("#"))
            scanner_.fail("a node ('0 |  # name') or 'return'");
        if (!scanner_.sees(":anonymous_node:"))
            node.set_name(std::string(scanner_.line()));
        scanner_.nextLine();
        for (scanner_.skipSpace(); scanner_.sees("%"); scanner_.eat(",")) {
            onnx::ValueInfoProto info;
            readValue(info);
            node.add_output(info.name());
            if (info.has_type() && !info.name().empty())
                *graph.add_value_info() = std::move(info);
        }
        // A console that lacks the arrow prints something else for it.
        scanner_.expectName("an arrow", "?<-\\");
        const std::string_view call = scanner_.expectName("an operator", ".:-");
        const std::string_view op = after(call, "::");
        if (op.empty())
            scanner_.within(call).fail("an operator such as '::Add'");
        node.set_op_type(std::string(before(op, ":")));
        if (!call.starts_with(':'))
            node.set_domain(std::string(before(call, "::")));
        if (contains(op, ":"))
            addNewField(node, NewField::NodeOverload, std::string(after(op, ":")));
        for (scanner_.expect("("); !scanner_.eat(")"); scanner_.eat(","))
            node.add_input(scanner_.eatWord("None") ? "" : readOperand());
        for (bool more = scanner_.eat("{"); more; more = scanner_.eat(",")) {
            Proto& attribute = *node.add_attribute();
            attribute.set_name(std::string(scanner_.expectName("an attribute's name", ".")));
            scanner_.expect("=");
            readAttribute(attribute);
        }
        if (node.attribute_size() > 0)
            scanner_.expect("}");
        return node;
    }

    /// A small initializer is printed in full where it is used.
    std::string readOperand()
    {
        std::string name = readName();
        const std::string_view content = readContent();
        for (auto scope = initializers_.rbegin(); !content.empty() && scope != initializers_.rend(); ++scope) {
            if (const auto found = scope->find(name); found != scope->end()) {
                setElements(*found->second, content);
                break;
            }
        }
        return name;
    }

    void readAttribute(Proto& attribute)
    {
        Scanner ahead = scanner_;
        if (scanner_.peek() == '\n') {
            expect("graph(");
            attribute.set_type(Proto::GRAPH);
            readGraph(*attribute.mutable_g());
        } else if (scanner_.eat("@")) {
            attribute.set_ref_attr_name(std::string(scanner_.expectName("an attribute's name")));
        } else if (ahead.name().ends_with("Tensor") && ahead.sees("<")) {
            const std::size_t start = scanner_.offset();
            scanner_ = ahead;
            attribute.set_type(Proto::TENSOR);
            setType(*attribute.mutable_t(), readType());
            scanner_.balanced(",");
            setElementsOfRepr(*attribute.mutable_t(), scanner_.since(start));
        } else {
            if (scanner_.sees("b'"))
                scanner_.skip(1);
            setValue(attribute, LiteralParser(scanner_).item());
        }
    }

    /// "factor: FLOAT = 0.5", one to a line.
    void readParameters(onnx::FunctionProto& function)
    {
        for (; !eat("}"); eat(",")) {
            Proto fallback;
            fallback.set_name(std::string(scanner_.expectName("an attribute's name")));
            scanner_.expect(":");
            const bool isReal = scanner_.name() == "FLOAT";
            if (!scanner_.eat("=")) {
                function.add_attribute(fallback.name());
                continue;
            }
            if (scanner_.peek() == '\n' || scanner_.sees(","))
                setValue(fallback, Attribute::text({}));
            else
                readAttribute(fallback);
            if (isReal && fallback.has_i())
                setValue(fallback, Attribute::real(static_cast<double>(fallback.i())));
            addNewField(function, NewField::FunctionDefaults, fallback.SerializeAsString());
        }
    }

    /// After "def": "domain::Name:overload(".
    void readFunction(const std::vector<Scanner>& headerLines, onnx::FunctionProto& function)
    {
        onnx::ModelProto header;
        applyHeader(headerLines, header);
        *function.mutable_opset_import() = header.opset_import();
        const std::string_view call = scanner_.expectName("the function's name", ".:-");
        const std::string_view name = after(call, "::");
        function.set_domain(std::string(before(call, "::")));
        function.set_name(std::string(before(name, ":")));
        if (contains(name, ":"))
            addNewField(function, NewField::FunctionOverload, std::string(after(name, ":")));
        scanner_.expect("(");
        onnx::GraphProto body;
        readGraph(body, &function);
        for (const auto& input : body.input())
            function.add_input(input.name());
        for (const auto& output : body.output())
            function.add_output(output.name());
        function.mutable_node()->Swap(body.mutable_node());
    }

    TextDump& dump_;
    Scanner& scanner_;
    std::vector<std::map<std::string, onnx::TensorProto*>> initializers_; ///< Of each open graph, outermost first.
};

} // namespace

const Syntax irListing{opensListing, [](TextDump& dump, Scanner& scanner, onnx::ModelProto& model) {
                           Parser(dump, scanner).readModel(model);
                       }};

} // namespace fuselens::formats::onnx_text
