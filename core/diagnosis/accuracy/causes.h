#pragma once

#include "core/diagnosis/accuracy/observations.h"

namespace fuselens::accuracy {

/// Fills in the layer's distributions, and the causes of loss that they show. `pairs` are the layer's own.
void explain(Layer& layer, const std::vector<const Pair*>& pairs, const Subject& subject, const Observations& seen);

} // namespace fuselens::accuracy
