#pragma once

#include "ui/document/document.h"

namespace fuselens::ui {

/// "resnet18.onnx", "3 files", "Pasted text"
QString titleOf(const trace::Request& request);

/// trace::open, with the `default` passes for a lone graph if the request names none. Throws Error.
std::pair<Source, trace::Pipeline> readRequest(const trace::Request& request, const Progress& progress);

std::vector<trace::Stage> defaultStages();

} // namespace fuselens::ui
