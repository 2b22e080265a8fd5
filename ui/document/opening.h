#pragma once

#include "ui/document/document.h"

namespace fuselens::ui {

/// trace::open, with the `default` passes for a lone graph if the request names none. Throws Error.
std::pair<Source, trace::Pipeline> readRequest(const trace::Request& request, const Progress& progress);

std::vector<trace::Stage> defaultStages();

} // namespace fuselens::ui
