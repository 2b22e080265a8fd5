#pragma once

namespace fuselens::ui {

class MainWindow;

/// The Pipeline panel, the Step's sentence, and the commands that move from Step to Step.
void installPipeline(MainWindow& window);

} // namespace fuselens::ui
