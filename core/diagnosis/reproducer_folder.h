#pragma once

#include <string>
#include <string_view>

namespace fuselens::trace {

inline constexpr std::string_view reproducerScriptName = "reproduce.sh";

/// Saves the files below `draft` in `folder`, all or none, with a script that runs `command`, in which $here is the
/// folder. The script lists them, so that a later reproducer can take their place. Throws Error, without writing, if
/// the folder has dumps, inputs or a script that are not listed there, or that have been changed.
void installReproducer(const std::string& draft, const std::string& command, const std::string& folder);

} // namespace fuselens::trace
