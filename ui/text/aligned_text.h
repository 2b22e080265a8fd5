#pragma once

#include "core/trace/cursor.h"
#include "ui/widgets/code_editor.h"

namespace fuselens::ui {

/// One side of the Text view.
struct TextSide {
    QString text{};
    std::vector<NodeId> nodes{};           ///< For each line.
    std::vector<CodeEditor::Tint> tints{}; ///< For each line.
};

/// The graphs at two positions in their own dialect. Blank lines keep what they share on the same rows.
std::array<TextSide, 2> alignedText(const std::shared_ptr<const trace::Trace>& trace, std::size_t begin,
                                    std::size_t end, const Progress& progress);

} // namespace fuselens::ui
