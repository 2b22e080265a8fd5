#include "core/formats/mlir/mlir.h"
#include "tests/fuzz/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    using namespace fuselens;
    return fuzzing::exercise(data, size,
                             [](std::string_view bytes) { return fuzzing::readText(bytes, {formats::mlir::read}); });
}
