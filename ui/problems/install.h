#pragma once

namespace fuselens::ui {

class MainWindow;

/// The Problems and Not fused tabs. Later features offer their fixes to `window.part<ProblemsPanel>()`.
void installProblems(MainWindow& window);

} // namespace fuselens::ui
