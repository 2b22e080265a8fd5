#pragma once

namespace fuselens::ui {

class MainWindow;

/// The Accuracy tab, the tolerances of passes, and the definitions of unknown operators.
void installAccuracy(MainWindow& window);

} // namespace fuselens::ui
