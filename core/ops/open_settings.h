#pragma once

#include "core/ops/args.h"

/// print(module) leaves out some settings whatever their values, so a signature gives those the default '?'.
namespace fuselens::ops {

bool isOpen(const Args& args, std::string_view setting);

/// For a result that depends on `setting`: in evaluation, throws Unevaluable if it is open.
void requireShown(const Args& args, std::string_view setting);

} // namespace fuselens::ops
