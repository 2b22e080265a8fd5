#pragma once

#include "core/ops/table.h"

namespace fuselens::ops {

/// What a spelling says before any argument is looked at.
struct Spelling {
    Signatures candidates{}; ///< The first that fits the arguments is the one.
    bool inPlace = false;    ///< relu_, operator.iadd
    bool copies = false;     ///< view_copy and its kin, which are no views.
    bool aten = false;       ///< Named by ATen's conventions, even if unknown.
    /// The candidates may lack an overload, so that arguments which fit none of them need not be wrong.
    bool partial = false;
    std::string shortName{}; ///< Without namespace or overload.
};

/// For a Form::Module, `op` is the class. The result is cached for the life of the thread.
const Spelling& resolveSpelling(Symbol op, Form form, Dialect dialect);

/// TorchScript gives its lists, strings and numbers many functions under the names of tensor operators.
bool isScriptBuiltin(const Graph& graph, const Node& node);

/// The version of the default ONNX domain.
std::int64_t opsetOf(const Graph& graph);

} // namespace fuselens::ops
