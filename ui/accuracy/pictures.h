#pragma once

#include "core/diagnosis/accuracy.h"
#include "ui/scene/colouring.h"
#include "ui/widgets/plot.h"

namespace fuselens::ui {

/// SQNR along the model: of each layer's result, and of the outputs if only that layer were lossy.
Plot depthPlot(const accuracy::Report& report);

/// A tensor before and after, with the ends of its range. `zoomed` leaves out the farthest tenth of the elements.
Plot histogramPlot(const accuracy::Distribution& distribution, bool zoomed);

/// Colours the nodes of both graphs by what their layer costs the outputs.
Colouring colouringByLoss(const accuracy::Report& report);

} // namespace fuselens::ui
