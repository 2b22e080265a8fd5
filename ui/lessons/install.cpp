#include "ui/lessons/install.h"

namespace fuselens::ui {

void installLessons(MainWindow&) {}

} // namespace fuselens::ui
