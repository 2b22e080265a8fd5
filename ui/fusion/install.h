#pragma once

namespace fuselens::ui {

class MainWindow;

/// "Why not fused?", guards, lookup tables and dtype tables.
void installFusion(MainWindow& window);

} // namespace fuselens::ui
