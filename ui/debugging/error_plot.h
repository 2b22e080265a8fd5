#pragma once

#include "ui/widgets/plot.h"

namespace fuselens::ui {

/// How far the outputs move at each pass, and how far they are from the input's.
PlotKind errorPlot();

} // namespace fuselens::ui
