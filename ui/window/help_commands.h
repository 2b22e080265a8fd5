#pragma once

namespace fuselens::ui {

class MainWindow;

/// The Help menu: the keys, what the marks mean, and About.
void installHelp(MainWindow& window);

} // namespace fuselens::ui
