#include "tests/support/data.h"

#include <filesystem>

namespace fuselens::testing {

std::string dataPath(const std::string& relative)
{
    const auto build = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
    return std::filesystem::canonical(build / "test-data") / relative;
}

} // namespace fuselens::testing
