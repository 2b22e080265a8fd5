#include "ui/export/install.h"

namespace fuselens::ui {

void installExport(MainWindow&) {}

} // namespace fuselens::ui
