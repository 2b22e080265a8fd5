#pragma once

#include <string>

namespace fuselens::testing {

/// The full path of a file under tests/data.
std::string dataPath(const std::string& relative);

} // namespace fuselens::testing
