#include "ui/fusion/install.h"

namespace fuselens::ui {

void installFusion(MainWindow&) {}

} // namespace fuselens::ui
