#pragma once

#include "app/command.h"

namespace fuselens::app {

Command windowCommand();

Command infoCommand();
Command convertCommand();
Command kernelsCommand();
Command lintCommand();
Command runCommand();
Command evalCommand();
Command costCommand();
Command renderCommand();
Command diffCommand();
Command bisectCommand();
Command accuracyCommand();
Command reduceCommand();
Command reportCommand();
Command dtypesCommand();
Command passesCommand();
Command helpCommand();

/// The subcommands, in the order in which help lists them.
const std::vector<Command>& allCommands();
/// Null if there is none.
const Command* findCommand(std::string_view name);
/// The error for a word that is not a command.
[[noreturn]] void throwUnknownCommand(std::string_view name);

/// Prints the usage and options of a command; for the window's, also the list of subcommands.
void printHelp(const Command& command);

} // namespace fuselens::app
