#include "ui/explore/install.h"

namespace fuselens::ui {

void installExplore(MainWindow&) {}

} // namespace fuselens::ui
