#pragma once

namespace fuselens::ui {

class MainWindow;

/// The commands that save or copy a picture.
void installExport(MainWindow& window);

} // namespace fuselens::ui
