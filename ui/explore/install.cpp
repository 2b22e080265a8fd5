#include "ui/explore/install.h"

#include "ui/explore/explorer.h"
#include "ui/window/main_window.h"

namespace fuselens::ui {

void installExplore(MainWindow& window)
{
    new Explorer(window);
}

} // namespace fuselens::ui
