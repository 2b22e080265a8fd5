#include "core/formats/onnx/remainder.h"

#include "core/base/limits.h"
#include "core/formats/flg/flg.h"
#include "core/ir/traversal.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/stubs/logging.h>

namespace fuselens::formats {

namespace {

constexpr std::string_view remainderKey = "onnx";

Type tensorTypeOf(const onnx::TypeProto::Tensor& proto)
{
    Type type = Type::tensor(dtypeOfOnnxCode(proto.elem_type()).value_or(DType::Unknown));
    if (!proto.has_shape())
        return type;
    type.shape.emplace();
    for (const auto& dimension : proto.shape().dim())
        type.shape->push_back(dimension.has_dim_value() ? Extent(dimension.dim_value())
                                                        : Extent(Symbol(dimension.dim_param())));
    return type;
}

} // namespace

void keepRemainder(const Message& message, Arguments& declared)
{
    if (std::string bytes = message.SerializeAsString(); !bytes.empty())
        setArgument(declared, remainderKey, Attribute::text(std::move(bytes)));
}

void restoreRemainder(const Arguments& declared, Message& message)
{
    const Attribute* kept = findArgument(declared, remainderKey);
    if (kept != nullptr && !parseMessage(kept->asText().value_or(""), message))
        message.Clear();
}

bool parseMessage(std::string_view bytes, Message& message)
{
    // A nested graph is three messages deep: graph, node, attribute.
    constexpr int deepest = 3 * (limits::nesting + 10);
    const google::protobuf::LogSilencer silence;
    google::protobuf::io::CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                  static_cast<int>(bytes.size()));
    stream.SetRecursionLimit(deepest);
    return message.ParseFromCodedStream(&stream) && stream.ConsumedEntireMessage();
}

std::string listingOf(const Graph& graph, BlockId body)
{
    std::string listing;
    const auto add = [&](std::string_view text) { ((listing += std::to_string(text.size())) += ':') += text; };
    for (const NodeId id : allNodes(graph, body)) {
        const Node& node = graph.node(id);
        add(node.name);
        add(node.op.view());
        add(std::to_string(node.bodies.size()));
        for (const Argument& argument : node.arguments) {
            add(argument.name.view());
            add(flgText(argument.value.withOperands(
                [&](std::uint32_t slot) { return Attribute::text("%" + graph.value(node.operands[slot]).name); })));
        }
        listing += '=';
        for (const ValueId result : node.results)
            add(graph.value(result).name);
        listing += ';';
    }
    return listing;
}

std::int64_t fingerprint(const Graph& graph, BlockId body)
{
    std::size_t hash = 0;
    const auto add = [&](std::string_view text) { hash = mixHash(hash, TextHash{}(text)); };
    for (const NodeId id : allNodes(graph, body)) {
        const Node& node = graph.node(id);
        add(node.name);
        add(node.op.view());
        for (const Argument& argument : node.arguments) {
            add(argument.name.view());
            const Tensor* tensor = argument.value.asTensor();
            if (tensor != nullptr && tensor->hasData() && !tensor->fileRange())
                add(tensor->bytes());
            hash = mixHash(hash, argument.value.hash());
        }
        for (const auto* values : {&node.operands, &node.results}) {
            for (const ValueId value : *values)
                add(graph.value(value).name);
        }
    }
    return static_cast<std::int64_t>(hash >> 1U);
}

std::vector<std::string_view> newFields(const Message& message, NewField field)
{
    std::vector<std::string_view> contents;
    const auto& unknown = message.GetReflection()->GetUnknownFields(message);
    for (int i = 0; i < unknown.field_count(); ++i) {
        const auto& candidate = unknown.field(i);
        if (candidate.number() == static_cast<int>(field)
            && candidate.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED)
            contents.emplace_back(candidate.length_delimited());
    }
    return contents;
}

void eraseNewField(Message& message, NewField field)
{
    message.GetReflection()->MutableUnknownFields(&message)->DeleteByNumber(static_cast<int>(field));
}

Type typeOf(const onnx::TypeProto& proto)
{
    switch (proto.value_case()) {
    case onnx::TypeProto::VALUE_NOT_SET:
        return {};
    case onnx::TypeProto::kTensorType:
        return tensorTypeOf(proto.tensor_type());
    case onnx::TypeProto::kSequenceType:
        return Type::list(typeOf(proto.sequence_type().elem_type()));
    case onnx::TypeProto::kOptionalType:
        return Type::other(Symbol("optional"));
    case onnx::TypeProto::kMapType:
        return Type::other(Symbol("map"));
    case onnx::TypeProto::kSparseTensorType:
        return Type::other(Symbol("sparse_tensor"));
    default:
        return Type::other(Symbol("opaque"));
    }
}

onnx::TypeProto protoOf(const Type& type)
{
    onnx::TypeProto proto;
    if (type.kind == Type::Kind::List && type.elements.size() == 1)
        *proto.mutable_sequence_type()->mutable_elem_type() = protoOf(type.elements.front());
    const int code = infoOf(type.dtype).onnxCode;
    if (!type.isTensor() || code <= 0)
        return proto;
    proto.mutable_tensor_type()->set_elem_type(code);
    if (!type.shape)
        return proto;
    auto& shape = *proto.mutable_tensor_type()->mutable_shape();
    for (const Extent& extent : *type.shape) {
        auto& dimension = *shape.add_dim();
        if (extent.isNumber())
            dimension.set_dim_value(extent.number());
        else if (extent.isSymbolic())
            dimension.set_dim_param(extent.expression().str());
    }
    return proto;
}

} // namespace fuselens::formats
