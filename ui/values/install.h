#pragma once

namespace fuselens::ui {

class MainWindow;

/// The Values panel, and the commands that set input types and load inputs.
void installValues(MainWindow& window);

} // namespace fuselens::ui
