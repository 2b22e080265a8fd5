#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace fuselens {

enum class DType : std::uint8_t {
    Unknown,
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F16,
    BF16,
    F32,
    F64,
    C32,
    C64,
    C128,
    F8E4M3FN,
    F8E4M3FNUZ,
    F8E5M2,
    F8E5M2FNUZ,
    U4,
    I4,
    QI8,
    QU8,
    QI32,
    String,
};

enum class DTypeClass : std::uint8_t { Other, Bool, Unsigned, Signed, Float, Complex };

/// A dtype and what each dialect calls it.
struct DTypeInfo {
    DType dtype;
    DTypeClass category;
    int bits;                    ///< Of one cell; 0 where that is not fixed.
    std::string_view name;       ///< "f32", as print_readable() spells it.
    std::string_view torchName;  ///< "float32", as it follows "torch."; NumPy's name too.
    std::string_view scalarType; ///< "Float", as TorchScript and edge.yaml spell it.
    int scalarTypeCode;          ///< The integer that stands for it in TorchScript; -1 if none.
    int onnxCode;                ///< TensorProto.DataType; -1 if none.
};

/// Every dtype but Unknown.
std::span<const DTypeInfo> dtypes();
const DTypeInfo& infoOf(DType dtype);

/// From any name in DTypeInfo, or one of torch's aliases ("half", "long"), with or without "torch.".
std::optional<DType> dtypeNamed(std::string_view name);
std::optional<DType> dtypeOfScalarTypeCode(std::int64_t code);
std::optional<DType> dtypeOfOnnxCode(std::int64_t code);

bool isFloat(DType dtype);
bool isInteger(DType dtype); ///< Signed or unsigned; not Bool.

} // namespace fuselens
