#pragma once

#include "core/sources/request.h"

#include <optional>
#include <span>
#include <string>

namespace fuselens::ui {

class MainWindow;

/// What to give a MainWindow.
std::span<void (*const)(MainWindow&)> allFeatures();

/// Makes the QApplication and runs the window, with the request open at `step`, or the welcome page if the request is
/// empty. Returns the exit code.
///
/// Given a `screenshot` path, it needs no display: it saves the window once that is fully drawn, and returns. If the
/// request cannot be opened or the picture cannot be saved, it says why on standard error and returns 2.
int launch(int argc, char** argv, const trace::Request& request, std::optional<std::size_t> step,
           const std::string& screenshot);

} // namespace fuselens::ui
