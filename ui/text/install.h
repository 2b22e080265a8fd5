#pragma once

namespace fuselens::ui {

class MainWindow;

/// The Text view, which takes the canvas's place.
void installText(MainWindow& window);

} // namespace fuselens::ui
