#pragma once

namespace fuselens::ui {

class MainWindow;

/// Search, and the commands for finding one's way about the canvas.
void installExplore(MainWindow& window);

} // namespace fuselens::ui
