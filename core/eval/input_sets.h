#pragma once

#include <string>
#include <vector>

namespace fuselens::eval {

/// The folders that each hold one set of inputs: `folder` itself if it has tensors, or else those of its subfolders
/// that do, by name. With neither it is `folder`, for loadInputs to deal with.
std::vector<std::string> inputSetsIn(const std::string& folder);

} // namespace fuselens::eval
