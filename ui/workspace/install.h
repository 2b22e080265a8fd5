#pragma once

namespace fuselens::ui {

class MainWindow;

/// Saving, opening workspaces, and the recovery copy.
void installWorkspace(MainWindow& window);

} // namespace fuselens::ui
