#pragma once

#include "core/formats/onnx/remainder.h"

#include <map>

namespace fuselens::formats {

/// With the default domain by its name.
std::string_view domainOf(const onnx::OperatorSetIdProto& opset);

/// Keeps the imports of a model that is being written in step with its nodes.
class OpsetImports {
public:
    /// Imports the graph's opsets into `model`, which holds its remainder, but for those of its functions alone.
    OpsetImports(const Graph& graph, onnx::ModelProto& model);

    /// For the domain of each node that is written.
    void use(std::string_view domain);
    /// For a function that stands for `node`'s body. One that the model defined keeps the imports that it had.
    void fill(onnx::FunctionProto& function, const Node& node);
    /// The model's own function that `node` calls, or null.
    const onnx::FunctionProto* definitionOf(const Node& node) const;

private:
    const Graph& graph_;
    onnx::ModelProto& model_;
    std::map<std::string, std::int64_t, std::less<>> ofFunctions_;
};

} // namespace fuselens::formats
