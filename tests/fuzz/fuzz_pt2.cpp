#include "core/formats/pt2/pt2.h"
#include "tests/fuzz/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    using namespace fuselens;
    return fuzzing::exercise(data, size, [](std::string_view bytes) {
        return formats::looksLikeZip(bytes) ? formats::readPt2(bytes)
                                            : fuzzing::dumpOf(formats::readExportedJson(bytes));
    });
}
