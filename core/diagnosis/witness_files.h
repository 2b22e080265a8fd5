#pragma once

#include "core/judge/witness.h"

#include <string>

namespace fuselens::trace {

/// Writes a witness's tensors to `folder` as --inputs reads them. One for a region comes with the region's two graphs,
/// before.flg and after.flg. Returns what to tell the user. Throws Error.
std::string saveWitness(const judge::Witness& witness, const std::string& folder);

} // namespace fuselens::trace
