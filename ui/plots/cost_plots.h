#pragma once

#include "ui/plots/plot.h"

namespace fuselens::ui {

/// Each cost by Step, live memory, operator counts, and a roofline.
std::vector<PlotKind> costPlots();

} // namespace fuselens::ui
