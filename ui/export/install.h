#pragma once

namespace fuselens::ui {

class MainWindow;

/// File > Export Picture and Edit > Copy Picture.
void installExport(MainWindow& window);

} // namespace fuselens::ui
