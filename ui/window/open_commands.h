#pragma once

#include "ui/window/main_window.h"

class QMimeData;

namespace fuselens::ui {

/// Open, Open folder, recent files and examples, in the File menu and on the welcome page.
void installOpening(MainWindow& window);

/// For what was dropped or pasted: files and folders, a path written out, or the text of a dump.
std::optional<trace::Request> requestFor(const QMimeData& data);

} // namespace fuselens::ui
