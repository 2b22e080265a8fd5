#pragma once

namespace fuselens::ui {

class MainWindow;

/// The Edit menu, the node form, the Text and Rules tabs, and New graph.
void installEditing(MainWindow& window);

} // namespace fuselens::ui
