#pragma once

#include "core/eval/inputs.h"
#include "core/eval/statistics.h"
#include "ui/values/cells_model.h"
#include "ui/widgets/plot.h"

namespace fuselens::ui {

/// One tensor or number that a node made, ready to be shown.
struct Reading {
    QString name; ///< "relu", "var_mean[1]"
    Type type;
    Tensor::Extents shape;
    CellsModel::Cells cells;
    eval::Statistics statistics;
    Plot histogram;
};

/// Evaluates a node's results, or what an Output returns. For any thread. Throws Unevaluable.
std::vector<Reading> readNode(const Graph& graph, NodeId node, const eval::Inputs& inputs, const Progress& progress);

} // namespace fuselens::ui
