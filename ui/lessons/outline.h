#pragma once

#include "core/base/error.h"

#include <QString>

#include <optional>
#include <vector>

/// The parts of a lesson.md, before any of them is given a meaning.
namespace fuselens::ui::lessons {

/// One `key: value` of a block.
struct Field {
    int line = 0;
    QString key, value;
};

/// A fenced block that is an instruction, and not code to show.
struct FieldBlock {
    int line = 0;
    QString kind; ///< "lesson", "show", "predict" or "task".
    std::vector<Field> fields{};

    /// Null if there is none.
    const Field* find(const QString& key) const;
};

/// A heading and what stands under it. Blocks leave blank lines behind, so the Markdown keeps its line numbers.
struct Section {
    int line = 0;
    QString title;
    std::optional<FieldBlock> settings{};  ///< A `lesson` or `show` block.
    std::optional<FieldBlock> challenge{}; ///< A `predict` or `task` block.
    QString before{}, after{};             ///< The Markdown on either side of the challenge.
    int afterLine = 0;                     ///< Where `after` begins.
};

/// The title's section, and then one for each page. Throws Error.
std::vector<Section> readOutline(const QString& path);

Error errorAt(const QString& path, int line, const QString& cause);

} // namespace fuselens::ui::lessons
