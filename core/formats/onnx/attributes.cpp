#include "core/formats/onnx/attributes.h"

#include "core/base/error.h"

#include <fmt/core.h>

#include <algorithm>

#include <QCryptographicHash>

namespace fuselens::formats {

namespace {

using Proto = onnx::AttributeProto;
using Kind = Attribute::Kind;

/// Before IR version 2 an attribute did not state its type.
Proto::AttributeType statedOrEvidentType(const Proto& proto)
{
    if (proto.type() != Proto::UNDEFINED)
        return proto.type();
    const std::pair<bool, Proto::AttributeType> evidence[] = {{proto.has_f(), Proto::FLOAT},
                                                              {proto.has_i(), Proto::INT},
                                                              {proto.has_s(), Proto::STRING},
                                                              {proto.has_t(), Proto::TENSOR},
                                                              {proto.ints_size() > 0, Proto::INTS},
                                                              {proto.floats_size() > 0, Proto::FLOATS},
                                                              {proto.strings_size() > 0, Proto::STRINGS}};
    for (const auto& [present, type] : evidence) {
        if (present)
            return type;
    }
    return Proto::UNDEFINED;
}

Proto::AttributeType typeFor(const Attribute& value)
{
    const auto has = [&](Kind kind) {
        return std::ranges::any_of(value.items(), [&](const Argument& item) { return item.value.kind() == kind; });
    };
    if (value.isSequence())
        return has(Kind::Text) || has(Kind::Word) ? Proto::STRINGS : has(Kind::Float) ? Proto::FLOATS : Proto::INTS;
    if (value.asInt())
        return Proto::INT;
    if (value.asNumber())
        return Proto::FLOAT;
    if (value.asText())
        return Proto::STRING;
    return value.asTensor() != nullptr ? Proto::TENSOR : Proto::UNDEFINED;
}

template <typename Field, typename Make> Attribute takeList(Field& field, Make make)
{
    std::vector<Attribute> items;
    for (const auto& entry : field)
        items.push_back(make(entry));
    field.Clear();
    return Attribute::list(std::move(items));
}

/// The stated type holds where the value allows it: an empty list of floats, or a float that the user typed as 2.
bool allows(Proto::AttributeType stated, const Attribute& value)
{
    const Proto::AttributeType natural = typeFor(value);
    return (stated == Proto::FLOAT && natural == Proto::INT) || (stated == Proto::FLOATS && natural == Proto::INTS)
        || (stated == Proto::STRINGS && value.isSequence() && value.items().empty());
}

} // namespace

bool holdsGraphs(const Proto& proto)
{
    return proto.has_g() || proto.graphs_size() > 0;
}

Attribute takeAttribute(Proto& proto, TensorReader& tensors)
{
    Attribute value;
    switch (proto.has_ref_attr_name() ? Proto::UNDEFINED : statedOrEvidentType(proto)) {
    case Proto::FLOAT:
        value = Attribute::real(proto.f());
        proto.clear_f();
        return value;
    case Proto::INT:
        value = Attribute::integer(proto.i());
        proto.clear_i();
        return value;
    case Proto::STRING:
        value = Attribute::text(proto.s());
        proto.clear_s();
        return value;
    case Proto::TENSOR:
        value = Attribute::tensor(tensors.take(*proto.mutable_t()));
        if (proto.t().ByteSizeLong() == 0)
            proto.clear_t();
        return value;
    case Proto::FLOATS:
        return takeList(*proto.mutable_floats(), Attribute::real);
    case Proto::INTS:
        return takeList(*proto.mutable_ints(), Attribute::integer);
    case Proto::STRINGS:
        return takeList(*proto.mutable_strings(), Attribute::text);
    default:
        // The digest keeps two nodes that differ only here from looking alike.
        return Attribute::word(
            Proto::AttributeType_Name(proto.type()) + "_"
            + QCryptographicHash::hash(QByteArray::fromStdString(proto.SerializeAsString()), QCryptographicHash::Sha256)
                  .toHex()
                  .toStdString());
    }
}

bool isImplied(const Proto& proto, const Attribute& value)
{
    Proto plain;
    plain.set_name(proto.name());
    plain.set_type(typeFor(value));
    return proto.type() == plain.type() && proto.ByteSizeLong() == plain.ByteSizeLong();
}

void fillAttribute(const Attribute& value, Proto& proto, TensorWriter& tensors)
{
    if (value.kind() == Kind::Word && value.word().view().starts_with(Proto::AttributeType_Name(proto.type()) + "_"))
        return;
    if (!allows(proto.type(), value))
        proto.set_type(typeFor(value));
    if (proto.type() == Proto::UNDEFINED)
        throw Error(fmt::format("ONNX cannot express the attribute {}={}", proto.name(), toString(value)));
    if (proto.type() == Proto::FLOAT)
        proto.set_f(static_cast<float>(value.asNumber().value_or(0)));
    else if (proto.type() == Proto::INT)
        proto.set_i(value.asInt().value_or(0));
    else if (proto.type() == Proto::STRING)
        proto.set_s(std::string(value.asText().value_or("")));
    else if (proto.type() == Proto::TENSOR)
        tensors.fill(*value.asTensor(), *proto.mutable_t());

    for (const Argument& item : value.items()) {
        if (proto.type() == Proto::STRINGS && item.value.asText())
            proto.add_strings(std::string(*item.value.asText()));
        else if (proto.type() == Proto::FLOATS && item.value.asNumber())
            proto.add_floats(static_cast<float>(*item.value.asNumber()));
        else if (proto.type() == Proto::INTS && item.value.asInt())
            proto.add_ints(*item.value.asInt());
        else
            throw Error(fmt::format("ONNX cannot express the attribute {}={}", proto.name(), toString(value)));
    }
}

Attribute asTensor(const Attribute& value)
{
    const Arguments cells = value.isSequence() ? value.items() : Arguments{{{}, value}};
    const Tensor::Extents shape(value.isSequence() ? 1 : 0, static_cast<std::int64_t>(cells.size()));
    std::vector<std::int64_t> integers;
    std::vector<float> reals;
    for (const Argument& cell : cells) {
        if (!cell.value.asNumber())
            return value;
        reals.push_back(static_cast<float>(*cell.value.asNumber()));
        if (const auto integer = cell.value.asInt())
            integers.push_back(*integer);
    }
    return Attribute::tensor(integers.size() == reals.size() ? Tensor::of(DType::I64, shape, integers)
                                                             : Tensor::of(DType::F32, shape, reals));
}

} // namespace fuselens::formats
