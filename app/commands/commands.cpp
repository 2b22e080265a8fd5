#include "app/commands/commands.h"

#include "core/base/error.h"
#include "core/base/wording.h"

#include <algorithm>

namespace fuselens::app {

const std::vector<Command>& allCommands()
{
    static const std::vector<Command> commands{
        infoCommand(),   convertCommand(), lintCommand(),   runCommand(),      evalCommand(),    costCommand(),
        renderCommand(), diffCommand(),    bisectCommand(), accuracyCommand(), kernelsCommand(), reduceCommand(),
        reportCommand(), dtypesCommand(),  passesCommand(), helpCommand(),
    };
    return commands;
}

const Command* findCommand(std::string_view name)
{
    const auto found = std::ranges::find(allCommands(), name, &Command::name);
    return found == allCommands().end() ? nullptr : &*found;
}

void throwUnknownCommand(std::string_view name)
{
    std::vector<std::string> names;
    for (const Command& command : allCommands())
        names.emplace_back(command.name);
    throw Error(unknownName("command", name, names));
}

} // namespace fuselens::app
