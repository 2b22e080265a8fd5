#include "app/terminal.h"

#include "core/base/files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <string>

namespace fuselens::app {

namespace {

std::mutex terminal;
bool progressShown = false;

std::string plain(std::string_view text)
{
    std::string safe;
    for (const char c : text) {
        const auto code = static_cast<unsigned char>(c);
        safe += (code < 0x20 && c != '\n' && c != '\t') || code == 0x7F ? fmt::format("\\x{:02x}", code)
                                                                        : std::string(1, c);
    }
    return safe;
}

void clearProgress()
{
    if (progressShown)
        std::fputs("\r\033[K", stderr);
    progressShown = false;
}

void showProgress(const std::stop_token& stop, const Progress& progress)
{
    std::condition_variable_any never;
    std::unique_lock lock(terminal);
    while (!never.wait_for(lock, stop, std::chrono::milliseconds(200), [&] { return stop.stop_requested(); })) {
        clearProgress();
        const double fraction = progress.fraction();
        std::fputs((fraction < 0 ? "Working" : fmt::format("Working: {:.0f}%", 100 * fraction)).c_str(), stderr);
        progressShown = true;
    }
    clearProgress();
}

} // namespace

void printLine(std::string_view line)
{
    const std::lock_guard lock(terminal);
    clearProgress();
    writeFile("-", plain(line) + "\n");
}

void printMessage(std::string_view message)
{
    const std::lock_guard lock(terminal);
    clearProgress();
    std::fputs(("fuselens: " + plain(message) + "\n").c_str(), stderr);
}

ProgressLine::ProgressLine(const Progress& progress)
{
    if (isatty(STDERR_FILENO) != 0)
        thread_ = std::jthread(showProgress, progress);
}

} // namespace fuselens::app
