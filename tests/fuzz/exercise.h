#pragma once

#include "core/formats/text/text_dump.h"

#include <initializer_list>

namespace fuselens::fuzzing {

using Reader = formats::Dump (*)(std::string_view bytes);

/// The body of a fuzz target. `read` may throw Error and nothing else. What it reads must be written in every format,
/// come back from `.flg` unchanged, and read back from its own dialect.
int exercise(const std::uint8_t* data, std::size_t size, Reader read);

formats::Dump readText(std::string_view text, std::initializer_list<void (*)(formats::TextDump&)> readers);
formats::Dump dumpOf(Graph graph);

} // namespace fuselens::fuzzing
