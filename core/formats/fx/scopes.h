#pragma once

#include "core/ir/graph_builder.h"

#include <string_view>

namespace fuselens::formats::fx {

/// The key in an Input's `declared` list of its path in the model, "layer1.0.conv1.weight".
inline constexpr std::string_view pathKey = "path";

/// Whether torch.export or Dynamo would give this name to a lifted parameter, buffer or constant.
bool namesParameter(std::string_view inputName);

/// Gives scopes to the top-level nodes. A module call lies in the module's parent, and so does an operator that reads
/// the module's parameter. Any other operator lies in the scope shared by the nearest such nodes before and after it.
void assignScopes(GraphBuilder& builder);

} // namespace fuselens::formats::fx
