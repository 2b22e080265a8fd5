#pragma once

#include "core/formats/inductor/schedule.h"

namespace fuselens::formats {

/// The calls that output_code.py makes, in order, each with its C++ or Triton, or with its own line if it calls a
/// library. Their FX nodes come from `provenance`, or else from the graph fragment above a Triton kernel.
std::vector<Schedule::Call> callsOfWrapper(std::string_view code, std::string_view provenance);

} // namespace fuselens::formats
