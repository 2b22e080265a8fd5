#include "core/formats/onnx_text/messages.h"

#include "core/formats/cells.h"

#include <QFloat16>

#include <algorithm>
#include <cctype>

namespace fuselens::formats::onnx_text {

namespace {

using Proto = onnx::AttributeProto;

/// In the order of their codes, from 1.
constexpr std::string_view dataTypes =
    "float uint8 int8 uint16 int16 int32 int64 string bool float16 double uint32 uint64 complex64 complex128 bfloat16 "
    "float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz uint4 int4 float4e2m1 float8e8m0 uint2 int2";

/// printable_graph writes the float 1.0 as "1", so only its name tells such an attribute from an integer.
constexpr std::string_view floatAttributes =
    "alpha beta gamma epsilon momentum ratio bias lambd scale scales min max low high mean seed value value_float "
    "value_floats cubic_coeff_a extrapolation_value spatial_scale clip activation_alpha activation_beta softcap "
    "activation_params height_scale width_scale mask_filter_value";

std::optional<std::string> halfBytes(const Tensor::Extents& shape, const std::vector<std::string_view>& words)
{
    if (Tensor::elided(DType::F16, shape).cellCount() != std::ssize(words))
        return std::nullopt;
    std::string bytes;
    for (const std::string_view word : words) {
        const auto number = parseReal(word);
        if (!number)
            return std::nullopt;
        const qfloat16 half(static_cast<float>(*number));
        bytes.append(reinterpret_cast<const char*>(&half), sizeof half);
    }
    return bytes;
}

} // namespace

int dataTypeNamed(std::string_view name)
{
    static const std::vector<std::string_view> names = split(dataTypes, ' ');
    const auto found = std::ranges::find_if(names, [&](std::string_view known) {
        return std::ranges::equal(known, name, {}, {}, [](unsigned char c) { return std::tolower(c); });
    });
    return found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

void addDimension(onnx::TensorShapeProto& shape, std::string_view text)
{
    auto& dimension = *shape.add_dim();
    if (text.size() > 1 && text.starts_with('"') && text.ends_with('"'))
        dimension.set_dim_param(std::string(text.substr(1, text.size() - 2)));
    else if (const auto number = parseInteger(text))
        dimension.set_dim_value(*number);
    else if (!text.empty() && text != "?" && text != "None")
        dimension.set_dim_param(std::string(text));
}

void setShape(onnx::TypeProto::Tensor& type, std::string_view text)
{
    auto& shape = *type.mutable_shape();
    for (const std::string_view dimension : splitItems(text))
        addDimension(shape, dimension);
}

void setType(onnx::TensorProto& tensor, const onnx::TypeProto& type)
{
    tensor.set_data_type(type.tensor_type().elem_type());
    for (const auto& dimension : type.tensor_type().shape().dim())
        tensor.add_dims(dimension.dim_value());
}

void setElements(onnx::TensorProto& tensor, std::string_view text)
{
    const DType dtype = dtypeOfOnnxCode(tensor.data_type()).value_or(DType::Unknown);
    const Tensor::Extents shape(tensor.dims().begin(), tensor.dims().end());
    const std::vector<std::string_view> words = wordsIn(text, "[], \t\n");
    if (const auto bytes = dtype == DType::F16 ? halfBytes(shape, words) : std::nullopt)
        tensor.set_raw_data(*bytes);
    else if (const auto elements = tensorOfWords(dtype, shape, words))
        tensor.set_raw_data(std::string(elements->bytes()));
}

void setValue(Proto& attribute, const Attribute& value)
{
    const Arguments items = value.isSequence() ? value.items() : Arguments{{{}, value}};
    const auto all = [&](auto test) {
        return std::ranges::all_of(items, [&](const Argument& item) { return test(item.value).has_value(); });
    };
    const bool isList = value.isSequence();
    if (all(std::mem_fn(&Attribute::asInt)) && !isOneOf(attribute.name(), floatAttributes)) {
        attribute.set_type(isList ? Proto::INTS : Proto::INT);
        for (const Argument& item : items) {
            const std::int64_t integer = item.value.asInt().value_or(0);
            isList ? attribute.add_ints(integer) : attribute.set_i(integer);
        }
    } else if (all(std::mem_fn(&Attribute::asNumber))) {
        attribute.set_type(isList ? Proto::FLOATS : Proto::FLOAT);
        for (const Argument& item : items) {
            const auto real = static_cast<float>(item.value.asNumber().value_or(0));
            isList ? attribute.add_floats(real) : attribute.set_f(real);
        }
    } else {
        attribute.set_type(isList ? Proto::STRINGS : Proto::STRING);
        for (const Argument& item : items) {
            const auto given = item.value.asText();
            const std::string text = given ? std::string(*given) : toString(item.value);
            isList ? attribute.add_strings(text) : attribute.set_s(text);
        }
    }
}

void addNewField(Message& message, NewField field, const std::string& content)
{
    message.GetReflection()->MutableUnknownFields(&message)->AddLengthDelimited(static_cast<int>(field), content);
}

void forEachNode(const google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes,
                 const std::function<void(const onnx::NodeProto&)>& visit)
{
    for (const onnx::NodeProto& node : nodes) {
        visit(node);
        for (const Proto& attribute : node.attribute()) {
            forEachNode(attribute.g().node(), visit);
            for (const onnx::GraphProto& body : attribute.graphs())
                forEachNode(body.node(), visit);
        }
    }
}

} // namespace fuselens::formats::onnx_text
