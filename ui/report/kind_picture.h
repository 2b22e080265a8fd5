#pragma once

#include "core/trace/pass_summary.h"
#include "ui/theme/theme.h"

class QPainter;

namespace fuselens::ui {

/// The height that the picture of a kind needs, in the painter's font.
int heightOfPicture(const trace::PassSummary::Kind& kind, const QFont& font);

/// The chief operators of a kind's first rewrite, an arrow, and what they became.
void paintKind(QPainter& painter, const QRectF& room, const trace::PassSummary::Kind& kind,
               const theme::Colours& colours);

/// "In layer.0 to layer.11  ·  −216 kernels  ·  25 small operators not drawn"
QString captionOfKind(const trace::PassSummary::Kind& kind);

/// The picture as an <svg> element, in the light colours.
std::string svgOfKind(const trace::PassSummary::Kind& kind);

} // namespace fuselens::ui
