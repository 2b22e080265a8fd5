#pragma once

#include "ui/scene/scene.h"

/// Work out the states of a scene's boxes. Its graph and drawing must be in place.
namespace fuselens::ui {

/// For the scene before a Step, and for the one after it.
void highlightConsumed(Scene& scene, const Step& step);
void highlightProduced(Scene& scene, const Step& step);

void highlightErrors(Scene& scene, const std::vector<lint::Finding>& findings);
void sampleRemarks(Scene& scene);

} // namespace fuselens::ui
