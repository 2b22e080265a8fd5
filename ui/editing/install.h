#pragma once

class QAction;

namespace fuselens::ui {

class Inspector;
class MainWindow;

/// The Edit menu, wiring on the canvas, the inspector's form, fixes for findings, and the Text and Rules panels.
/// Returns the command that starts an empty graph.
QAction* installEditing(MainWindow& window, Inspector& inspector);

} // namespace fuselens::ui
