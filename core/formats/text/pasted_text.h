#pragma once

#include <string>

namespace fuselens::formats {

/// UTF-8 with plain line ends and blanks, and no byte-order mark or terminal colours. Lines keep their numbers.
std::string plainText(std::string bytes);

/// Overwrites with blanks what a logger, a quoting mail program or a pager put before each line of a dump, so that
/// columns stay true. A prefix is whatever precedes a dump's first line and, but for its numbers, the next line too.
void blankLinePrefixes(std::string& text);

} // namespace fuselens::formats
