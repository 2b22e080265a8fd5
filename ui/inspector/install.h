#pragma once

namespace fuselens::ui {

class MainWindow;

/// The Node panel. Later features add their sections to `window.part<Inspector>()`.
void installInspector(MainWindow& window);

} // namespace fuselens::ui
