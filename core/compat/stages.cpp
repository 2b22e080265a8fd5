#include "core/compat/stages.h"

#include "core/base/error.h"

namespace fuselens::trace {

Graph dumpOf(const Stage& stage, const Progress& progress)
{
    if (std::optional<Graph> dump = stage.behaviour()->fixedResult(progress))
        return std::move(*dump);
    throw Error("the stage " + stage.name + " is not a dump");
}

std::optional<std::string> commandOf(const Stage& stage)
{
    return stage.behaviour()->commandLine();
}

Stage renewed(Stage stage)
{
    if (auto action = stage.behaviour()->renewed())
        stage.action = std::move(action);
    return stage;
}

const EditCommand* editCommandOf(const Action& action)
{
    return action.editCommand();
}

} // namespace fuselens::trace
