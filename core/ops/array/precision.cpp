#include "core/ops/array/precision.h"

#include <utility>

namespace fuselens::ops {

namespace {

thread_local bool on = false;

} // namespace

ExactFloats::ExactFloats() : wereOn_(std::exchange(on, true)) {}

ExactFloats::~ExactFloats()
{
    on = wereOn_;
}

bool ExactFloats::areOn()
{
    return on;
}

} // namespace fuselens::ops
