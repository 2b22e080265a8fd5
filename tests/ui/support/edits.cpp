#include "tests/ui/support/edits.h"

#include "core/ir/names.h"
#include "ui/editing/graph_edits.h"

namespace fuselens::testing {

void act(const ShownWindow& shown, Qt::Key key, Qt::KeyboardModifiers modifiers)
{
    shown.press(key, modifiers);
    shown.settle();
}

void bypass(const ShownWindow& shown, std::string_view name)
{
    ui::editNodes(shown.document(), "Bypass %1", {nodeNamed(shown.document().graph(), name)},
                  {trace::EditCommand::Verb::Bypass});
    shown.settle();
}

} // namespace fuselens::testing
