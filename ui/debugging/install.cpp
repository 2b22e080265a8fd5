#include "ui/debugging/install.h"

namespace fuselens::ui {

void installDebugging(MainWindow&) {}

} // namespace fuselens::ui
