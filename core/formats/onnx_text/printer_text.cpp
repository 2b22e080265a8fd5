// ONNX's own textual syntax, which onnx.printer writes and onnx.parser reads. Line ends mean nothing in it.
//
//     <ir_version: 8, opset_import: ["" : 18]>
//     tiny (float[N,3] u) => (float[N,2] v) <float[3,2] w = {1,1,1,1,1,1}> {
//        [gemm] v = Gemm <alpha: float = 1> (u, w)
//     }

#include "core/formats/onnx_text/messages.h"
#include "core/formats/onnx_text/unprinted_defaults.h"

#include <algorithm>
#include <cctype>

namespace fuselens::formats::onnx_text {

namespace {

using Proto = onnx::AttributeProto;

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;
using Opsets = google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>;

class Parser {
public:
    explicit Parser(Scanner& scanner, TextDump* dump = nullptr) : scanner_(scanner), dump_(dump) {}

    /// Whether a heading is here, perhaps below a header, with a body after it.
    bool seesGraph()
    {
        onnx::ModelProto model;
        if (seesHeader())
            readHeader(model);
        readSignature(*model.mutable_graph());
        return sees("{") || sees("<");
    }

    void readModel(onnx::ModelProto& model)
    {
        if (seesHeader())
            readHeader(model);
        readGraph(*model.mutable_graph());
        while (seesFunction())
            readFunction(*model.add_functions());
        dropFunctionsWithoutDefaults(model, *dump_);
    }

private:
    char peek()
    {
        for (scanner_.skipSpace(); scanner_.peek() == '#'; scanner_.skipSpace())
            scanner_.nextLine();
        return scanner_.peek();
    }
    bool sees(std::string_view token) { return peek() == token.front() && scanner_.sees(token); }
    bool eat(std::string_view token) { return sees(token) && scanner_.eat(token); }
    void expect(std::string_view token)
    {
        peek();
        scanner_.expect(token);
    }

    /// Items between commas, up to and including `close`.
    template <typename Read> void readList(std::string_view close, Read readItem)
    {
        if (eat(close))
            return;
        do
            readItem();
        while (eat(","));
        expect(close);
    }

    /// It may run over lines, and a backslash only protects the character after it.
    std::string quoted()
    {
        expect("\"");
        const std::string_view rest = scanner_.rest();
        std::string text;
        std::size_t at = 0;
        for (; at < rest.size() && rest[at] != '"'; ++at)
            text += rest[rest[at] == '\\' && at + 1 < rest.size() ? ++at : at];
        if (at == rest.size())
            scanner_.fail("a string with a closing quote");
        scanner_.skip(at + 1);
        return text;
    }

    /// May be empty. Older printers put no quotes around names such as /fc/Gemm_output_0.
    std::string_view word(std::string_view stops = " \t\n,()<>={}[]\"#")
    {
        peek();
        std::string_view text = scanner_.rest().substr(0, scanner_.rest().find_first_of(stops));
        if (text.ends_with("..."))
            text.remove_suffix(3);
        scanner_.skip(text.size());
        return text;
    }
    std::string name() { return peek() == '"' ? quoted() : std::string(word()); }
    std::string_view key() { return peek(), scanner_.expectName("a name"); }

    std::int64_t integer()
    {
        const Scanner start = (peek(), scanner_);
        const auto number = parseInteger(word());
        if (!number)
            start.fail("an integer");
        return *number;
    }

    bool seesHeader()
    {
        Scanner ahead = scanner_;
        ahead.eat("<");
        ahead.skipSpace();
        return isOneOf(ahead.name(), "ir_version opset_import domain producer_name") && ahead.eat(":");
    }

    bool seesFunction()
    {
        Scanner ahead = scanner_;
        ahead.skipSpace();
        if (!ahead.eat("<"))
            return false;
        ahead.skipSpace();
        if (!isOneOf(ahead.name(), "domain opset_import overload doc_string") || !ahead.eat(":"))
            return false;
        onnx::ModelProto header;
        ahead = scanner_;
        Parser(ahead).readHeader(header);
        return !header.has_ir_version();
    }

    /// Returns the overload, which only a function has.
    std::string readHeader(onnx::ModelProto& model)
    {
        std::string overload;
        eat("<");
        readList(">", [&] {
            const std::string_view field = key();
            expect(":");
            if (field == "ir_version")
                model.set_ir_version(integer());
            else if (field == "model_version")
                model.set_model_version(integer());
            else if (field == "opset_import")
                readOpsets(*model.mutable_opset_import());
            else if (field == "metadata_props")
                readEntries(*model.mutable_metadata_props());
            else if (field == "producer_name")
                model.set_producer_name(quoted());
            else if (field == "producer_version")
                model.set_producer_version(quoted());
            else if (field == "domain")
                model.set_domain(quoted());
            else if (field == "overload")
                overload = quoted();
            else
                model.set_doc_string(quoted());
        });
        return overload;
    }

    void readOpsets(Opsets& opsets)
    {
        expect("[");
        readList("]", [&] {
            auto& opset = *opsets.Add();
            opset.set_domain(quoted());
            expect(":");
            opset.set_version(integer());
        });
    }

    void readEntries(google::protobuf::RepeatedPtrField<onnx::StringStringEntryProto>& entries)
    {
        expect("[");
        readList("]", [&] {
            auto& entry = *entries.Add();
            entry.set_key(quoted());
            expect(":");
            entry.set_value(quoted());
        });
    }

    /// A value may have no type, and may be called "float".
    bool seesType()
    {
        Scanner ahead = (peek(), scanner_);
        const std::string_view head = ahead.name();
        if (isOneOf(head, "seq map optional sparse_tensor"))
            return ahead.sees("(");
        const bool isApart = ahead.rest().starts_with(' ');
        const char next = ahead.peek();
        return (dataTypeNamed(head) != 0 || head == "undefined")
            && (next == '[' || next == '{' || ahead.sees("...") || (isApart && !contains(",)>=", {&next, 1})));
    }

    void readType(onnx::TypeProto& type)
    {
        scanner_.requireDepth(++depth_);
        const std::string_view head = key();
        if (isOneOf(head, "seq map optional sparse_tensor")) {
            expect("(");
            if (head == "map") {
                type.mutable_map_type()->set_key_type(dataTypeNamed(key()));
                expect(",");
            }
            onnx::TypeProto inner;
            readType(inner);
            expect(")");
            if (head == "seq")
                *type.mutable_sequence_type()->mutable_elem_type() = std::move(inner);
            else if (head == "map")
                *type.mutable_map_type()->mutable_value_type() = std::move(inner);
            else if (head == "optional")
                *type.mutable_optional_type()->mutable_elem_type() = std::move(inner);
            else
                type.mutable_sparse_tensor_type()->set_elem_type(inner.tensor_type().elem_type());
        } else {
            // "float" is a scalar, and "float[]" has no known rank.
            type.mutable_tensor_type()->set_elem_type(dataTypeNamed(head));
            const bool hasBrackets = !scanner_.sees("[\"location") && scanner_.eat("[");
            const std::string_view extents = hasBrackets ? scanner_.balanced({}, "\"") : "";
            if (hasBrackets)
                scanner_.expect("]");
            if (!hasBrackets || !extents.empty())
                setShape(*type.mutable_tensor_type(), extents);
        }
        --depth_;
    }

    /// The printer gives "..." or nothing at all for the dtypes that it cannot print.
    void readElements(onnx::TensorProto& tensor)
    {
        if (sees("[")) {
            onnx::TensorProto external;
            readEntries(*external.mutable_external_data());
        } else if (!eat("...") && eat("{")) {
            if (tensor.data_type() == onnx::TensorProto::STRING)
                return readList("}", [&] { tensor.add_string_data(quoted()); });
            const std::string_view text = before(scanner_.rest(), "}");
            scanner_.skip(text.size());
            expect("}");
            // Halves are written as the integers that hold their bits.
            const int dataType = tensor.data_type();
            if (dataType == onnx::TensorProto::FLOAT16 || dataType == onnx::TensorProto::BFLOAT16)
                tensor.set_data_type(onnx::TensorProto::UINT16);
            setElements(tensor, text);
            tensor.set_data_type(dataType);
        }
    }

    /// "float[2] x", with "= {1, 2}" if it has an initializer, which this adds to `graph`. Returns whether it has.
    bool readDeclaration(onnx::ValueInfoProto& info, onnx::GraphProto& graph)
    {
        if (seesType())
            readType(*info.mutable_type());
        const Scanner start = (peek(), scanner_);
        info.set_name(name());
        if (scanner_.offset() == start.offset())
            start.fail("a value's name");
        if (!eat("="))
            return false;
        onnx::TensorProto& tensor = *graph.add_initializer();
        tensor.set_name(info.name());
        setType(tensor, info.type());
        readElements(tensor);
        return true;
    }

    void readSignature(onnx::GraphProto& graph)
    {
        graph.set_name(name());
        expect("(");
        readList(")", [&] { readDeclaration(*graph.add_input(), graph); });
        expect("=>");
        expect("(");
        readList(")", [&] { readDeclaration(*graph.add_output(), graph); });
    }

    void readLocals(onnx::GraphProto& graph)
    {
        if (!eat("<"))
            return;
        readList(">", [&] {
            if (onnx::ValueInfoProto info; !readDeclaration(info, graph))
                *graph.add_value_info() = std::move(info);
        });
    }

    void readGraph(onnx::GraphProto& graph)
    {
        scanner_.requireDepth(++depth_);
        readSignature(graph);
        readLocals(graph);
        readNodes(*graph.mutable_node());
        --depth_;
    }

    void readNodes(Nodes& nodes)
    {
        expect("{");
        while (!eat("}")) {
            dump_->report(scanner_);
            onnx::NodeProto node = readNode();
            *nodes.Add() = std::move(node);
        }
    }

    onnx::NodeProto readNode()
    {
        onnx::NodeProto node;
        if (eat("[")) {
            node.set_name(peek() == '"' ? quoted() : std::string(word("]\n")));
            expect("]");
        }
        readList("=", [&] { node.add_output(name()); });
        peek();
        const std::string_view op = scanner_.expectName("an operator", ".-");
        const std::size_t dot = op.rfind('.');
        node.set_op_type(std::string(op.substr(dot + 1)));
        if (dot != nowhere)
            node.set_domain(std::string(op.substr(0, dot)));
        if (scanner_.eat(":"))
            addNewField(node, NewField::NodeOverload, name());
        const auto readAttributes = [&] {
            if (eat("<"))
                readList(">", [&] { readAttribute(key(), *node.add_attribute()); });
        };
        readAttributes();
        expect("(");
        readList(")", [&] { node.add_input(name()); });
        readAttributes();
        return node;
    }

    /// After its name: ": ints = [1, 2]". People may leave out the type.
    void readAttribute(std::string_view attributeName, Proto& attribute)
    {
        attribute.set_name(std::string(attributeName));
        std::string stated(eat(":") ? key() : "");
        std::ranges::transform(stated, stated.begin(), [](unsigned char c) { return std::toupper(c); });
        expect("=");
        if (Proto::AttributeType type{}; Proto::AttributeType_Parse(stated, &type))
            attribute.set_type(type);
        if (eat("@"))
            return attribute.set_ref_attr_name(name());
        if (sees(",") || sees(">"))
            return; // A sparse tensor is not printed.
        const bool isList = eat("[");
        std::vector<Attribute> literals;
        const auto readItem = [&] { readAttributeItem(attribute, isList, literals); };
        isList ? readList("]", readItem) : readItem();
        if (literals.empty() && (attribute.has_type() || !isList))
            return;
        // An attribute's name is a hint of its type only where that is not stated.
        const bool isStatedInteger = attribute.type() == Proto::INT || attribute.type() == Proto::INTS;
        if (isStatedInteger)
            attribute.clear_name();
        setValue(attribute, isList ? Attribute::list(literals) : literals.front());
        attribute.set_name(std::string(attributeName));
    }

    void readAttributeItem(Proto& attribute, bool isList, std::vector<Attribute>& literals)
    {
        const Proto::AttributeType stated = attribute.type();
        const bool isUnstated = stated == Proto::UNDEFINED;
        if (stated == Proto::TYPE_PROTO || stated == Proto::TYPE_PROTOS)
            return readType(isList ? *attribute.add_type_protos() : *attribute.mutable_tp());
        if (stated == Proto::TENSOR || stated == Proto::TENSORS || (isUnstated && seesType())) {
            onnx::TensorProto& tensor = isList ? *attribute.add_tensors() : *attribute.mutable_t();
            onnx::TypeProto type;
            readType(type);
            setType(tensor, type);
            if (const std::string tensorName = name(); !tensorName.empty())
                tensor.set_name(tensorName);
            eat("=");
            readElements(tensor);
            return attribute.set_type(isList ? Proto::TENSORS : Proto::TENSOR);
        }
        const Scanner start = (peek(), scanner_);
        const bool isQuoted = peek() == '"';
        const std::string text = name();
        if (sees("(")) {
            scanner_ = start;
            attribute.set_type(isList ? Proto::GRAPHS : Proto::GRAPH);
            return readGraph(isList ? *attribute.add_graphs() : *attribute.mutable_g());
        }
        const auto whole = stated == Proto::FLOAT || stated == Proto::FLOATS ? std::nullopt : parseInteger(text);
        const auto real = parseReal(text);
        if (!isQuoted && !real)
            start.fail("the attribute's value");
        literals.push_back(isQuoted    ? Attribute::text(text)
                               : whole ? Attribute::integer(*whole)
                                       : Attribute::real(real.value_or(0)));
    }

    void readFunction(onnx::FunctionProto& function)
    {
        onnx::ModelProto header;
        if (const std::string overload = readHeader(header); !overload.empty())
            addNewField(function, NewField::FunctionOverload, overload);
        function.set_domain(header.domain());
        *function.mutable_opset_import() = header.opset_import();
        function.set_name(name());
        if (eat("<")) {
            readList(">", [&] {
                const std::string_view attributeName = key();
                if (!sees(":") && !sees("="))
                    return function.add_attribute(std::string(attributeName));
                Proto fallback;
                readAttribute(attributeName, fallback);
                addNewField(function, NewField::FunctionDefaults, fallback.SerializeAsString());
            });
        }
        onnx::GraphProto signature;
        readSignature(signature);
        readLocals(signature);
        for (const auto& input : signature.input())
            function.add_input(input.name());
        for (const auto& output : signature.output())
            function.add_output(output.name());
        readNodes(*function.mutable_node());
    }

    Scanner& scanner_;
    TextDump* dump_; ///< Null while only looking ahead.
    std::size_t depth_ = 0;
};

bool opensModel(Scanner scanner)
try {
    // Most lines of a file are no heading, and an exception for each would be slow.
    Scanner ahead = scanner;
    const bool isHeader =
        ahead.sees("ir_version:") || (ahead.eat("<") && (ahead.skipSpace(), contains(ahead.line(), ":")));
    if (!isHeader && (scanner.sees("#") || !contains(scanner.line(), ") => (")))
        return false;
    return Parser(scanner).seesGraph();
} catch (const SyntaxError&) {
    return false;
}

} // namespace

const Syntax printerText{opensModel, [](TextDump& dump, Scanner& scanner, onnx::ModelProto& model) {
                             Parser(scanner, &dump).readModel(model);
                         }};

} // namespace fuselens::formats::onnx_text
