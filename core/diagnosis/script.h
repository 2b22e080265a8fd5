#pragma once

#include "core/diagnosis/reduce.h"
#include "core/sources/weights.h"

/// A failure as a Python script that needs no Fuselens, to attach to a bug report.
namespace fuselens::trace {

struct Script {
    std::string text;
    /// The tensors that are too large to be in the text. The script reads each from `data/NAME.npy` beside itself, and
    /// where that is missing draws seeded numbers in the same range, which may not show the fault.
    Tensors largeTensors{};
};

/// What a script for this failure would run on: "PyTorch" or "onnxruntime". Empty if there can be none: for other
/// dialects, for a pass that crashed, and for findings that no runtime objects to.
std::string_view scriptRuntimeOf(const Graph& graph, const BadStep& bad);

/// The script runs both graphs on the witness. It exits with 1 while their outputs or their writes to inputs and state
/// differ, or the later one raises; with 0 once they agree; and with 2 if the earlier one raises. Throws Error if
/// scriptRuntimeOf() is empty.
Script scriptFor(const Reduction& reduction);

} // namespace fuselens::trace
