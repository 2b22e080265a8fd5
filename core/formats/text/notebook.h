#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace fuselens::formats {

/// What the cells of a Jupyter notebook printed, returned and raised, in order. Nothing if `text` is no notebook.
/// Throws Error for one that is damaged.
std::optional<std::string> notebookOutputs(std::string_view text);

} // namespace fuselens::formats
