#include "core/formats/onnx/tensors.h"

#include "core/base/error.h"
#include "core/base/file_system.h"
#include "core/base/files.h"
#include "core/base/output_file.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/text/strings.h"
#include "core/ir/tensor_data.h"
#include "core/ir/traversal.h"

#include <fmt/core.h>

#include <cstring>

namespace fuselens::formats {

namespace {

namespace fs = std::filesystem;
using onnx::TensorProto;

/// Calls `visit` on the typed field that ONNX uses for `dtype`, with the bytes of cell data that each entry carries.
template <typename Visit> void withTypedField(TensorProto& proto, DType dtype, Visit visit)
{
    const auto width = static_cast<std::size_t>(std::max(infoOf(dtype).bits / 8, 1));
    if (dtype == DType::F32 || dtype == DType::C64)
        visit(*proto.mutable_float_data(), sizeof(float));
    else if (dtype == DType::F64 || dtype == DType::C128)
        visit(*proto.mutable_double_data(), sizeof(double));
    else if (dtype == DType::I64)
        visit(*proto.mutable_int64_data(), width);
    else if (dtype == DType::U32 || dtype == DType::U64)
        visit(*proto.mutable_uint64_data(), width);
    else
        visit(*proto.mutable_int32_data(), width);
}

std::string typedCells(TensorProto& proto, DType dtype)
{
    std::string bytes;
    withTypedField(proto, dtype, [&](const auto& field, std::size_t width) {
        for (const auto& entry : field)
            bytes.append(reinterpret_cast<const char*>(&entry), width);
    });
    return bytes;
}

void fillTypedField(TensorProto& proto, const Tensor& tensor)
{
    const std::string_view bytes = tensor.bytes();
    withTypedField(proto, tensor.dtype(), [&](auto& field, std::size_t width) {
        using Entry = typename std::remove_reference_t<decltype(field)>::value_type;
        for (std::size_t at = 0; at + width <= bytes.size(); at += width) {
            const bool negative =
                (tensor.dtype() == DType::I8 || tensor.dtype() == DType::I16) && (bytes[at + width - 1] & 0x80) != 0;
            auto entry = static_cast<Entry>(negative ? -1 : 0);
            std::memcpy(&entry, bytes.data() + at, width);
            field.Add(entry);
        }
    });
}

std::string_view externalEntry(const TensorProto& proto, std::string_view key)
{
    for (const auto& entry : proto.external_data()) {
        if (entry.key() == key)
            return entry.value();
    }
    return {};
}

fs::path realPath(const fs::path& path)
{
    std::error_code ignored;
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

bool climbsOut(const fs::path& relative)
{
    return relative.empty() || relative.is_absolute() || *relative.lexically_normal().begin() == "..";
}

} // namespace

Tensor TensorReader::take(TensorProto& proto)
{
    const DType dtype = dtypeOfOnnxCode(proto.data_type()).value_or(DType::Unknown);
    const Tensor::Extents shape(proto.dims().begin(), proto.dims().end());
    Tensor tensor = Tensor::elided(dtype, shape);
    if (infoOf(dtype).bits == 0 || proto.has_segment())
        return tensor;

    const std::uint64_t length = byteCountOf(tensor);
    if (proto.data_location() == TensorProto::EXTERNAL) {
        std::optional<FileRange> range = locate(proto, length);
        if (!range)
            return tensor;
        tensor = Tensor(dtype, shape, std::move(*range));
        proto.clear_data_type();
    } else if (proto.has_raw_data() && proto.raw_data().size() == length) {
        tensor = Tensor(dtype, shape, std::move(*proto.mutable_raw_data()));
        proto.clear_raw_data();
        proto.clear_data_type();
    } else if (std::string cells = typedCells(proto, dtype); cells.size() == length && !proto.has_raw_data()) {
        tensor = Tensor(dtype, shape, std::move(cells));
        withTypedField(proto, dtype, [](auto& field, std::size_t) { field.Clear(); });
    } else {
        notices_.insert(
            fmt::format("The data of '{}' does not fit its type, {}.", proto.name(), toString(tensor.type())));
        return tensor;
    }
    proto.clear_dims();
    return tensor;
}

std::optional<FileRange> TensorReader::locate(const TensorProto& proto, std::uint64_t length)
{
    const std::string location(externalEntry(proto, "location"));
    if (climbsOut(location) || location.find('\0') != nowhere)
        throw Error(
            fmt::format("the external data of '{}' is at '{}', outside the model's folder", proto.name(), location));
    const std::string& path = resolve(location);
    const std::string_view offsetText = externalEntry(proto, "offset");
    const std::int64_t offset = offsetText.empty() ? 0 : parseInteger(offsetText).value_or(-1);
    if (offset < 0)
        throw Error(fmt::format("the external data of '{}' has the offset '{}'", proto.name(), offsetText));
    if (path.empty())
        return std::nullopt;
    return FileRange{path, static_cast<std::uint64_t>(offset), length};
}

const std::string& TensorReader::resolve(const std::string& location)
{
    const auto [entry, isNew] = resolved_.try_emplace(location);
    if (!isNew)
        return entry->second;
    const fs::path folder = modelPath_.parent_path() / ".";
    const fs::path path = realPath(folder / location);
    std::error_code ignored;
    if (modelPath_.empty() || !fs::is_regular_file(path, ignored)) {
        notices_.insert(fmt::format("The weights in '{}' are missing.", location));
        return entry->second;
    }
    // In a download cache the model and its data are both links into one other folder.
    if (climbsOut(path.lexically_relative(realPath(folder)))
        && path.parent_path() != realPath(modelPath_).parent_path())
        throw Error(fmt::format("the external data '{}' is a link that leads outside the model's folder", location));
    return entry->second = path.string();
}

TensorWriter::TensorWriter(const Graph& graph, fs::path modelPath) : modelPath_(std::move(modelPath))
{
    // The new data file must not replace one that this graph reads.
    std::set<std::string> sources;
    for (const NodeId id : allNodes(graph)) {
        for (const Argument& argument : graph.node(id).arguments) {
            if (const Tensor* tensor = argument.value.asTensor(); tensor != nullptr && tensor->fileRange())
                sources.insert(tensor->fileRange()->path);
        }
    }
    // Nor one that is there without its model, which has been renamed and still reads it.
    std::error_code ignored;
    const bool replacesModel = fs::exists(modelPath_, ignored);
    const auto isTaken = [&] {
        return sources.contains(realPath(dataPath_).string()) || (!replacesModel && fs::exists(dataPath_, ignored));
    };
    // A model names its data in UTF-8.
    const std::string stem = (modelPath_.parent_path() / escapedPath(modelPath_.filename().string())).string();
    dataPath_ = stem + ".data";
    for (int number = 1; isTaken(); ++number)
        dataPath_ = fmt::format("{}.{}.data", stem, number);
}

void TensorWriter::fill(const Tensor& tensor, TensorProto& proto)
{
    constexpr std::uint64_t mostInline = std::uint64_t{3} << 29;
    const bool typed = proto.has_data_type();
    if (infoOf(tensor.dtype()).onnxCode < 0)
        throw Error(fmt::format("ONNX has no type for a {} constant", toString(tensor.type())));
    if (!tensor.hasData() && typed)
        return;
    proto.set_data_type(infoOf(tensor.dtype()).onnxCode);
    proto.mutable_dims()->Assign(tensor.shape().begin(), tensor.shape().end());
    if (!tensor.hasData() || staysInPlace(tensor, proto))
        return;

    if (proto.data_location() == TensorProto::EXTERNAL) {
        proto.clear_data_location();
        proto.clear_external_data();
    }
    if (!modelPath_.empty() && (tensor.fileRange() || inlineSize_ + byteCountOf(tensor) > mostInline))
        return moveOut(tensor, proto);
    inlineSize_ += byteCountOf(tensor);
    if (typed) {
        withTypedField(proto, tensor.dtype(), [](auto& field, std::size_t) { field.Clear(); });
        fillTypedField(proto, tensor);
    } else {
        proto.set_raw_data(std::string(inMemory(tensor).bytes()));
    }
}

bool TensorWriter::staysInPlace(const Tensor& tensor, const TensorProto& proto) const
{
    const auto& range = tensor.fileRange();
    return range && !modelPath_.empty() && proto.data_location() == TensorProto::EXTERNAL
        && static_cast<std::uint64_t>(parseInteger(externalEntry(proto, "offset")).value_or(0)) == range->offset
        && realPath(modelPath_.parent_path() / externalEntry(proto, "location")) == range->path;
}

void TensorWriter::moveOut(const Tensor& tensor, TensorProto& proto)
{
    // Runtimes map large tensors into memory, which needs them on a page's edge.
    constexpr std::uint64_t page = 1 << 16;
    const std::uint64_t length = byteCountOf(tensor);
    const std::uint64_t offset = length > 16 * page ? (dataSize_ + page - 1) / page * page : dataSize_;
    moved_.emplace_back(offset, tensor);
    dataSize_ = offset + length;

    const auto add = [&](const char* key, const std::string& value) {
        auto& entry = *proto.add_external_data();
        entry.set_key(key);
        entry.set_value(value);
    };
    proto.set_data_location(TensorProto::EXTERNAL);
    add("location", dataPath_.filename().string());
    add("offset", std::to_string(offset));
    add("length", std::to_string(length));
}

void TensorWriter::saveData() const
{
    if (moved_.empty())
        return;
    OutputFile file(dataPath_.string());
    for (const auto& [offset, tensor] : moved_) {
        file.write(std::string(offset - file.size(), '\0'));
        forEachPiece(tensor, [&](std::string_view piece) { file.write(piece); });
    }
    file.commit();
}

std::optional<Tensor> tensorOfShorthand(const onnx::AttributeProto& attribute)
{
    const std::string& name = attribute.name();
    if (name == "value_float")
        return Tensor::of(DType::F32, {}, std::vector{attribute.f()});
    if (name == "value_int")
        return Tensor::of(DType::I64, {}, std::vector{attribute.i()});
    if (name == "value_floats")
        return Tensor::of(DType::F32, {attribute.floats_size()},
                          std::vector<float>(attribute.floats().begin(), attribute.floats().end()));
    if (name == "value_ints")
        return Tensor::of(DType::I64, {attribute.ints_size()},
                          std::vector<std::int64_t>(attribute.ints().begin(), attribute.ints().end()));
    return std::nullopt;
}

NamedTensor readTensorProto(const std::string& path)
{
    TensorProto proto;
    if (!parseMessage(readFile(path), proto) || !proto.has_data_type())
        throw Error({path}, "this is not an ONNX tensor");
    try {
        return {proto.name(), TensorReader(path).take(proto)};
    } catch (const Error& error) {
        throw Error({path}, error.cause());
    }
}

} // namespace fuselens::formats
