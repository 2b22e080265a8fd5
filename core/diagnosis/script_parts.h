#pragma once

#include "core/diagnosis/script.h"
#include "core/ops/array/symbols.h"

#include <array>

/// What the scripts for PyTorch and for onnxruntime have in common.
namespace fuselens::trace {

/// The entries of a script's `tensors()`.
class ScriptTensors {
public:
    ScriptTensors(const Graph& first, const eval::Inputs& inputs);

    /// Enters what feeds an Input or Parameter node, and returns its key: `name`, or "after:" and that if the earlier
    /// graph has other values under the name.
    std::string add(const std::string& name, const Graph& graph, NodeId node);
    std::string add(const std::string& name, const Tensor& tensor);
    /// The key of each input of the earlier graph, or of the later, which gets the same under a new name.
    std::vector<std::string> addInputs(const Graph& graph);

    const eval::Inputs& inputs() const { return inputs_; }
    /// The Python function.
    std::string definition() const;
    const Tensors& large() const { return large_; }

    static bool isLarge(const Tensor& tensor);

private:
    std::string expressionOf(const std::string& key, const Tensor& tensor);

    const eval::Inputs& inputs_;
    ops::SymbolValues sizes_;
    std::vector<std::string> firstInputs_;
    std::vector<std::pair<std::string, std::string>> entries_; ///< A key and its Python expression.
    Tensors known_, large_;
    std::size_t embedded_ = 0; ///< Bytes so far.
};

struct ScriptBody {
    std::string imports; ///< Lines.
    std::string graphs;  ///< Defines `before` and `after`.
    /// Defines `tensor(dtype, shape, elements)` and `run(graph)`, which gives what it observed by name.
    std::string runner;
};

ScriptBody torchScriptBody(const std::array<const Graph*, 2>& graphs, ScriptTensors& tensors, bool observesLayout);
ScriptBody onnxScriptBody(const std::array<const Graph*, 2>& graphs, ScriptTensors& tensors);

/// As a Python string over as many lines as it needs, each indented.
std::string base64Literal(std::string_view bytes, std::size_t indent);
/// "['x', 'y']"
std::string listLiteral(const std::vector<std::string>& texts);

} // namespace fuselens::trace
