#include "app/commands/commands.h"
#include "app/terminal.h"

#include <fmt/core.h>

namespace fuselens::app {

namespace {

constexpr std::string_view exitCodes =
    "0 nothing is wrong; 1 a finding; 2 bad usage or unreadable input; 3 something could not be evaluated";

std::string spelling(const Option& option)
{
    const std::string letter = option.letter != 0 ? fmt::format("-{}, ", option.letter) : "";
    return fmt::format("{}--{}{}{}", letter, option.name, option.valueName.empty() ? "" : " ", option.valueName);
}

std::string usage(const Command& command)
{
    std::string line = "fuselens";
    for (const std::string_view part : {command.name, command.operands}) {
        if (!part.empty())
            line += fmt::format(" {}", part);
    }
    for (const Option& option : command.options) {
        if (option.required)
            line += fmt::format(
                " {} {}", option.letter != 0 ? fmt::format("-{}", option.letter) : fmt::format("--{}", option.name),
                option.valueName);
    }
    return line + " [OPTION...]";
}

Options optionsOf(const Command& command)
{
    const Option last = command.name.empty() ? Option{"version", "", "Print the version"}
                                             : Option{"json", "", "Print the report as one JSON object"};
    return command.options + Options{last, {"help", "", "Print this help", 'h'}};
}

std::string roff(std::string_view text)
{
    std::string escaped = "\\&";
    for (const char c : text)
        escaped += c == '-' ? "\\-" : c == '\\' ? "\\e" : std::string(1, c);
    return escaped;
}

void printManualPage()
{
    const auto describe = [](const Command& command) {
        printLine(fmt::format(".SS \"{}\"\n{}.", roff(usage(command)), roff(command.summary)));
        for (const Option& option : optionsOf(command))
            printLine(fmt::format(".TP\n.B \"{}\"\n{}.", roff(spelling(option)), roff(option.help)));
    };
    printLine(".TH FUSELENS 1 \"\" \"Fuselens " FUSELENS_VERSION
              "\"\n.SH NAME\nfuselens \\- a debugger for tensor-compiler graphs");
    printLine(".SH SYNOPSIS\n.B fuselens\n[PATH...] [OPTION...]\n.br\n.B fuselens\nCOMMAND [OPERAND...] [OPTION...]");
    printLine(".SH THE WINDOW");
    describe(windowCommand());
    printLine(".SH COMMANDS");
    for (const Command& command : allCommands())
        describe(command);
    printLine(fmt::format(".SH EXIT STATUS\n{}.\n.SH SEE ALSO\nThe manual in /usr/share/doc/fuselens.", exitCodes));
}

Exit help(const Invocation& call)
{
    if (call.has("man")) {
        printManualPage();
    } else if (call.operands().empty()) {
        printHelp(windowCommand());
    } else if (const Command* command = findCommand(call.operands().front())) {
        printHelp(*command);
    } else {
        throwUnknownCommand(call.operands().front());
    }
    return Exit::Fine;
}

} // namespace

void printHelp(const Command& command)
{
    printLine(fmt::format("Usage: {}\n\n{}.\n\nOptions:", usage(command), command.summary));
    for (const Option& option : optionsOf(command))
        printLine(fmt::format("  {:<26} {}", spelling(option), option.help));
    if (!command.name.empty())
        return;
    printLine("\nCommands, which need no display ('fuselens COMMAND --help' tells more):");
    for (const Command& each : allCommands())
        printLine(fmt::format("  {:<9} {}", each.name, each.summary));
    printLine(fmt::format("\nExit codes: {}.", exitCodes));
}

Command helpCommand()
{
    return {.name = "help",
            .operands = "[COMMAND]",
            .leastOperands = 0,
            .summary = "Describe a command",
            .options = {{"man", "", "Print the manual page, in roff"}},
            .run = help};
}

} // namespace fuselens::app
