#pragma once

namespace fuselens::ui {

class MainWindow;

/// Search, and the commands of the View menu that move about the canvas.
void installExplore(MainWindow& window);

} // namespace fuselens::ui
