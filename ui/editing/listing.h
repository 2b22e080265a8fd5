#pragma once

#include "core/formats/flg/flg.h"
#include "core/trace/cursor.h"
#include "ui/widgets/code_editor.h"

/// The texts of the Text panel. Any thread may make them.
namespace fuselens::ui {

struct Listing {
    QString text{};
    formats::FlgLinks links{};
    std::vector<CodeEditor::Underline> underlines{};
};

/// The graph after the Step, with its lint findings.
Listing listingOf(const trace::State& state, const Progress& progress);
/// The lines that the Step removes and adds, with a few around them.
Listing diffOf(const trace::Cursor& cursor, const Progress& progress);

/// What the user has typed.
struct Draft {
    std::shared_ptr<const Graph> graph{}; ///< Null if the text cannot be read; the one underline then says why.
    std::vector<CodeEditor::Underline> underlines{};
};

Draft readDraft(const QString& text, std::vector<Tensor> held, const lint::Options& options, const Progress& progress);

} // namespace fuselens::ui
