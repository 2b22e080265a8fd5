#pragma once

#include "core/base/progress.h"

#include <string_view>
#include <thread>

/// All that the commands print. Control characters from a file never reach the terminal.
namespace fuselens::app {

/// One line of a report, on standard output. Throws Error if that cannot be written.
void printLine(std::string_view line);
/// "fuselens: message", on standard error.
void printMessage(std::string_view message);

/// While it lives, shows how far a slow job is on standard error, if that is a terminal.
class ProgressLine {
public:
    explicit ProgressLine(const Progress& progress);

private:
    std::jthread thread_;
};

} // namespace fuselens::app
