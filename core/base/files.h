#pragma once

#include <string>
#include <string_view>

namespace fuselens {

/// The bytes of a file, of a bundled resource (":/..."), or of standard input ("-"). Throws Error.
std::string readFile(const std::string& path);

/// Replaces the file whole or not at all; "-" is standard output. Throws Error, saying why.
void writeFile(const std::string& path, std::string_view bytes);

/// Makes a folder and its parents. Throws Error.
void makeFolder(const std::string& path);

} // namespace fuselens
