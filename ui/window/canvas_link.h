#pragma once

namespace fuselens::ui {

class MainWindow;

/// Keeps the canvas on the Document's position and selection, and adds Side by side, Before, After and Flip.
void installCanvas(MainWindow& window);

} // namespace fuselens::ui
