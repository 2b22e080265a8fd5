#pragma once

namespace fuselens::ui {

class MainWindow;

/// File > Export picture and Edit > Copy picture.
void installExport(MainWindow& window);

} // namespace fuselens::ui
