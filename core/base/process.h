#pragma once

#include "core/base/progress.h"

#include <chrono>
#include <string>
#include <vector>

/// Running another program, with no shell.
namespace fuselens {

/// Blanks separate words. Quotes of either kind and a backslash protect them, and nothing is expanded. Throws Error.
std::vector<std::string> splitCommand(const std::string& command);

/// The files of a program's standard streams; the null device where empty.
struct Streams {
    std::string input{}, output{}, error{};
};

/// Throws Error unless the program ends well and in time. Whatever it started is stopped with it.
void runProgram(const std::vector<std::string>& words, const Streams& streams, std::chrono::seconds timeout,
                const Progress& progress);

/// `cause`, followed by the end of a file of standard error, where a traceback has its cause.
std::string withStandardError(const std::string& cause, const std::string& path);

} // namespace fuselens
