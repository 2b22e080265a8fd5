#pragma once

#include "core/ops/table.h"

namespace fuselens::ops {

void enterAssertions(Table& table);

} // namespace fuselens::ops
