#include "app/commands/commands.h"
#include "app/terminal.h"
#include "core/base/error.h"
#include "core/base/internal_error.h"

#include <QCoreApplication>

#include <algorithm>
#include <cstdio>
#include <new>

namespace fuselens::app {

namespace {

Exit dispatch(std::vector<std::string> words)
{
    const Command window = windowCommand();
    const Command* named = words.empty() ? nullptr : findCommand(words.front());
    if (named != nullptr)
        words.erase(words.begin());
    const Command& command = named != nullptr ? *named : window;

    const auto asksFor = [&](std::string_view flag) {
        return std::find(words.begin(), words.end(), flag) < std::ranges::find(words, "--");
    };
    if (asksFor("--help") || asksFor("-h")) {
        printHelp(command);
        return Exit::Fine;
    }
    if (asksFor("--version")) {
        printLine("fuselens " FUSELENS_VERSION);
        return Exit::Fine;
    }

    const Invocation call(command, words);
    std::optional<ProgressLine> progressLine;
    if (named != nullptr)
        progressLine.emplace(call.progress());
    return command.run(call);
}

Exit runCommandLine(std::vector<std::string> words)
{
    try {
        return dispatch(std::move(words));
    } catch (const Unevaluable& refusal) {
        printMessage(refusal.what());
        return Exit::Unevaluated;
    } catch (const std::exception&) {
        printMessage(messageOfCurrentException());
    }
    return Exit::BadInput;
}

/// For what no caller can catch: a failure in a destructor, or on a thread that has no way to report it.
[[noreturn]] void reportAndEnd()
{
    try {
        if (std::current_exception())
            throw;
    } catch (const std::bad_alloc&) {
        std::fputs("fuselens: there is not enough memory for this input\n", stderr);
        std::_Exit(static_cast<int>(Exit::BadInput));
    } catch (const std::exception& failure) {
        std::fprintf(stderr, "fuselens: %s\n", failure.what());
    }
    std::abort();
}

} // namespace

} // namespace fuselens::app

int main(int argc, char** argv)
{
    std::set_terminate(fuselens::app::reportAndEnd);
    QCoreApplication::setApplicationVersion(FUSELENS_VERSION);
    return static_cast<int>(fuselens::app::runCommandLine({argv + 1, argv + argc}));
}
