#pragma once

#include "core/formats/onnx/remainder.h"

#include <filesystem>
#include <map>
#include <optional>
#include <set>

/// TensorProto both ways. A remainder keeps its `data_type` if the cells were in typed fields rather than `raw_data`,
/// and keeps everything if the cells are of a kind that a Tensor cannot hold.
namespace fuselens::formats {

class TensorReader {
public:
    /// With no `modelPath`, external data is left unread.
    explicit TensorReader(std::filesystem::path modelPath) : modelPath_(std::move(modelPath)) {}

    /// Leaves the remainder in `proto`. Throws Error if external data lies outside the model's folder.
    Tensor take(onnx::TensorProto& proto);
    std::vector<std::string> notices() const { return {notices_.begin(), notices_.end()}; }

private:
    std::optional<FileRange> locate(const onnx::TensorProto& proto, std::uint64_t length);
    const std::string& resolve(const std::string& location);

    std::filesystem::path modelPath_;
    std::map<std::string, std::string> resolved_;
    std::set<std::string> notices_;
};

class TensorWriter {
public:
    /// With no `modelPath`, every tensor goes into the model.
    TensorWriter(const Graph& graph, std::filesystem::path modelPath);

    /// `proto` holds the remainder, if there is one.
    void fill(const Tensor& tensor, onnx::TensorProto& proto);
    /// Writes the external data that had to move, if any did.
    void saveData() const;

private:
    bool staysInPlace(const Tensor& tensor, const onnx::TensorProto& proto) const;
    void moveOut(const Tensor& tensor, onnx::TensorProto& proto);

    std::filesystem::path modelPath_, dataPath_;
    std::vector<std::pair<std::uint64_t, Tensor>> moved_; ///< With their offsets.
    std::uint64_t dataSize_ = 0, inlineSize_ = 0;
};

/// The tensor that a Constant's `value_float`, `value_ints` and so on stand for; nothing for any other attribute.
std::optional<Tensor> tensorOfShorthand(const onnx::AttributeProto& attribute);

} // namespace fuselens::formats
