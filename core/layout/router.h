#pragma once

#include "core/layout/drawing.h"

#include <optional>
#include <span>
#include <vector>

/// Finds room in a drawing that is already laid out, without moving anything in it.
namespace fuselens::layout {

/// A place where a line could well pass: one that a box or another line has just left, or that dot set aside.
struct Hint {
    std::size_t band = 0;
    int row = 0; ///< Within the band.
    float across = 0;
    BoxKey source{}; ///< The box whose lines it suits, if any.
};

/// The lanes for a line from `source` to a place in a later row. They miss every box, and cross and bend little.
std::vector<float> route(const Drawing& drawing, BoxKey source, const Place& from, const Place& to,
                         std::span<const Hint> hints);

/// The place in a row nearest to `across`, and within `reach` of it, where a box would touch no other and no line.
std::optional<float> freePlace(const Drawing& drawing, int row, float across, float reach);

} // namespace fuselens::layout
