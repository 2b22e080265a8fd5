#pragma once

#include "ui/document/document.h"
#include "ui/widgets/passage.h"

/// Whether the graph is still right after a Step or a stage, as the panels put it.
namespace fuselens::ui {

/// From best to worst, so that a stage stands as its worst Step does.
enum class Standing : std::uint8_t {
    Sound,     ///< No new lint error, and the same values.
    Edited,    ///< The user's own Step, which may change the values, with no new lint error.
    Caveat,    ///< Only an edge shows a difference, or the user has accepted it.
    Unchecked, ///< No new lint error, but the values could not be compared.
    Pending,
    Broken, ///< A new lint error, or different values.
};

Standing standingOfStep(const Document& document, std::size_t index);
/// A glyph of its own for each, in its colour.
Span markOf(Standing standing);

/// The stage that took the Step.
const trace::StageRun& runOfStep(const Document& document, std::size_t index);
/// The position at which a Step is judged: its own, or the last of a stage that is judged as a whole.
std::size_t judgedPosition(const Document& document, std::size_t index);

/// "✓ lint clean", "✕ 2 new errors"
Span lintVerdictAt(const Document& document, std::size_t position);
/// "✓ same values (within 2e-07)", "○ values not checked: ..."
Span valueVerdictOf(const Document& document, std::size_t index);

/// The verdict on the Step at the cursor if that is a difference or a caveat; otherwise null.
const eval::Comparison* findingOnScreen(const Document& document);

/// "4,008"
QString grouped(double number);
/// "−22", "+3", "±0"
QString signedCount(double number);

} // namespace fuselens::ui
