#pragma once

#include "core/lint/rules.h"

namespace fuselens::lint {

/// invalid-model and fixed-size. Not asked at a node that has an error.
void checkModel(const Subject& subject, NodeId id, std::vector<Finding>& found);

inline constexpr std::string_view invalidModelRule = "invalid-model";

} // namespace fuselens::lint
