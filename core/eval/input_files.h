#pragma once

#include "core/eval/inputs.h"

#include <vector>

namespace fuselens::eval {

struct InputFiles {
    Inputs inputs;
    std::vector<std::string> unmatched; ///< The files, and arrays of an .npz, that nothing in the graph reads.
};

/// What loadInputs() does. `path` is a folder, or one .npy or .npz file.
InputFiles readInputFiles(const std::string& path, const Graph& graph);

/// A sentence that names the unmatched files and the inputs that got no value; empty if every file matched.
std::string unmatchedNotice(const InputFiles& files, const Graph& graph);

/// As readNpy(), from the bytes of the file called `name`.
Tensor parseNpy(std::string bytes, const std::string& name);

} // namespace fuselens::eval
