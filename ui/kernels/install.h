#pragma once

namespace fuselens::ui {

class MainWindow;

/// The Kernels and Graph breaks tabs, and a node's kernel in the inspector.
void installKernels(MainWindow& window);

} // namespace fuselens::ui
