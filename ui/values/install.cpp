#include "ui/values/install.h"

namespace fuselens::ui {

void installValues(MainWindow&) {}

} // namespace fuselens::ui
