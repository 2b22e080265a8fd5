#pragma once

#include "core/ir/graph_builder.h"

#include <unordered_map>

/// What makes loops on memory readable.
namespace fuselens::formats::mlir {

/// What a loop nest or a linalg operation computes, and over what ranges: "subf, exp over 1×4×4".
std::string summaryOf(const Graph& graph, const Node& node);

/// Follows the buffers of one function, so that an operation which reads one is joined to the one that last wrote it.
class BufferVersions {
public:
    explicit BufferVersions(GraphBuilder& builder) : builder_(builder) {}

    /// For each operation of the function's own block, in order, before it is appended. Gives it a result for each
    /// buffer that it writes, and returns the values that those results replace from then on.
    std::vector<ValueId> note(Node& node, BlockId function);

private:
    ValueId storageOf(ValueId value) const;
    void collect(const Node& node, std::vector<ValueId>& touched, std::vector<ValueId>& written);

    GraphBuilder& builder_;
    std::unordered_map<ValueId, ValueId> viewed_; ///< The buffer that a view or a version belongs to.
    std::unordered_map<ValueId, ValueId> latest_; ///< By buffer.
    std::size_t versions_ = 0;
};

} // namespace fuselens::formats::mlir
