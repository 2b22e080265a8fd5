#pragma once

namespace fuselens::ui {

class MainWindow;

/// The Debug menu.
void installDebugging(MainWindow& window);

} // namespace fuselens::ui
