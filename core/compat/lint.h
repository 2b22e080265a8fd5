#pragma once

#include "core/base/yaml_document.h"

/// Released names of what has left core/lint.
namespace fuselens::lint {

using fuselens::YamlDocument;

} // namespace fuselens::lint
