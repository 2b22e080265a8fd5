#pragma once

namespace fuselens::ui {

class MainWindow;

/// The Learn menu and its panel, presenting, and slides.
void installLessons(MainWindow& window);

} // namespace fuselens::ui
