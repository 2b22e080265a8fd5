#pragma once

namespace fuselens::ui {

class MainWindow;

/// The Summary view, which comes to the centre when a pass is selected and leaves it when a Step is.
void installSummary(MainWindow& window);

} // namespace fuselens::ui
