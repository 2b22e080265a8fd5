#pragma once

#include "ui/widgets/plot.h"

namespace fuselens::ui {

/// Each cost by Step, live memory, operator counts, and a roofline.
std::vector<PlotKind> costPlots();

} // namespace fuselens::ui
