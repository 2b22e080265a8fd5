#pragma once

#include "core/base/progress.h"
#include "core/layout/diagram.h"

#include <string>

namespace fuselens::layout {

class Engine;

/// What one piece of layout work runs with.
struct Job {
    Progress progress{};
    Engine* engine = nullptr; ///< Null means Engine::shared().
    std::string notice{};     ///< Set to a sentence for the user if Graphviz fails.

    Engine& solver() const;
};

/// A fresh drawing. It works on any graph, however broken, and throws only Cancelled.
Drawing layOut(const Diagram& diagram, Grid grid, Job& job);

} // namespace fuselens::layout
