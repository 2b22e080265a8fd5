#pragma once

namespace fuselens::ui {

class MainWindow;

/// The Chart panel, with the charts of cost. Later features add theirs to `window.part<PlotsPanel>()`.
void installPlots(MainWindow& window);

} // namespace fuselens::ui
