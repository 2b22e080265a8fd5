#include "tests/bench/memory.h"

#include <mimalloc.h>

#include <fstream>
#include <string>

namespace fuselens::bench {

namespace {

double statusBytes(std::string_view field)
{
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != field) {
    }
    double kibibytes = 0;
    status >> kibibytes;
    return kibibytes * 1024;
}

} // namespace

double residentBytes()
{
    mi_collect(true);
    std::ofstream("/proc/self/clear_refs") << "5"; // Resets the high-water mark; see proc(5).
    return statusBytes("VmRSS:");
}

double peakResidentBytes()
{
    return statusBytes("VmHWM:");
}

} // namespace fuselens::bench
