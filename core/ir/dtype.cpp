#include "core/ir/dtype.h"

#include <algorithm>
#include <array>
#include <utility>

namespace fuselens {

namespace {

using enum DTypeClass;

/// In the order of DType.
constexpr auto table = std::to_array<DTypeInfo>({
    {DType::Unknown, Other, 0, "tensor", "", "Tensor", -1, 0},
    {DType::Bool, Bool, 8, "b8", "bool", "Bool", 11, 9},
    {DType::U8, Unsigned, 8, "u8", "uint8", "Byte", 0, 2},
    {DType::U16, Unsigned, 16, "u16", "uint16", "UInt16", 27, 4},
    {DType::U32, Unsigned, 32, "u32", "uint32", "UInt32", 28, 12},
    {DType::U64, Unsigned, 64, "u64", "uint64", "UInt64", 29, 13},
    {DType::I8, Signed, 8, "i8", "int8", "Char", 1, 3},
    {DType::I16, Signed, 16, "i16", "int16", "Short", 2, 5},
    {DType::I32, Signed, 32, "i32", "int32", "Int", 3, 6},
    {DType::I64, Signed, 64, "i64", "int64", "Long", 4, 7},
    {DType::F16, Float, 16, "f16", "float16", "Half", 5, 10},
    {DType::BF16, Float, 16, "bf16", "bfloat16", "BFloat16", 15, 16},
    {DType::F32, Float, 32, "f32", "float32", "Float", 6, 1},
    {DType::F64, Float, 64, "f64", "float64", "Double", 7, 11},
    {DType::C32, Complex, 32, "c32", "complex32", "ComplexHalf", 8, -1},
    {DType::C64, Complex, 64, "c64", "complex64", "ComplexFloat", 9, 14},
    {DType::C128, Complex, 128, "c128", "complex128", "ComplexDouble", 10, 15},
    {DType::F8E4M3FN, Float, 8, "f8e4m3fn", "float8_e4m3fn", "Float8_e4m3fn", 24, 17},
    {DType::F8E4M3FNUZ, Float, 8, "f8e4m3fnuz", "float8_e4m3fnuz", "Float8_e4m3fnuz", 26, 18},
    {DType::F8E5M2, Float, 8, "f8e5m2", "float8_e5m2", "Float8_e5m2", 23, 19},
    {DType::F8E5M2FNUZ, Float, 8, "f8e5m2fnuz", "float8_e5m2fnuz", "Float8_e5m2fnuz", 25, 20},
    {DType::U4, Unsigned, 4, "u4", "uint4", "UInt4", 33, 21},
    {DType::I4, Signed, 4, "i4", "int4", "Int4", 40, 22},
    {DType::QI8, Other, 8, "qi8", "qint8", "QInt8", 12, -1},
    {DType::QU8, Other, 8, "qu8", "quint8", "QUInt8", 13, -1},
    {DType::QI32, Other, 32, "qi32", "qint32", "QInt32", 14, -1},
    {DType::String, Other, 0, "string", "string", "String", -1, 8},
});

constexpr auto torchAliases = std::to_array<std::pair<std::string_view, DType>>({
    {"half", DType::F16},
    {"float", DType::F32},
    {"double", DType::F64},
    {"short", DType::I16},
    {"int", DType::I32},
    {"long", DType::I64},
    {"chalf", DType::C32},
    {"cfloat", DType::C64},
    {"cdouble", DType::C128},
});

template <typename Predicate> std::optional<DType> firstWhere(Predicate fits)
{
    const auto known = dtypes();
    const auto found = std::find_if(known.begin(), known.end(), fits);
    return found == known.end() ? std::nullopt : std::optional(found->dtype);
}

} // namespace

std::span<const DTypeInfo> dtypes()
{
    return std::span(table).subspan(1);
}

const DTypeInfo& infoOf(DType dtype)
{
    return table.at(static_cast<std::size_t>(dtype));
}

std::optional<DType> dtypeNamed(std::string_view name)
{
    constexpr std::string_view prefix = "torch.";
    if (name.starts_with(prefix))
        name.remove_prefix(prefix.size());
    for (const auto& [alias, dtype] : torchAliases) {
        if (alias == name)
            return dtype;
    }
    return firstWhere(
        [&](const DTypeInfo& info) { return info.name == name || info.torchName == name || info.scalarType == name; });
}

std::optional<DType> dtypeOfScalarTypeCode(std::int64_t code)
{
    return firstWhere([&](const DTypeInfo& info) { return code >= 0 && info.scalarTypeCode == code; });
}

std::optional<DType> dtypeOfOnnxCode(std::int64_t code)
{
    return firstWhere([&](const DTypeInfo& info) { return code >= 0 && info.onnxCode == code; });
}

bool isFloat(DType dtype)
{
    return infoOf(dtype).category == Float;
}

bool isInteger(DType dtype)
{
    return infoOf(dtype).category == Signed || infoOf(dtype).category == Unsigned;
}

} // namespace fuselens
