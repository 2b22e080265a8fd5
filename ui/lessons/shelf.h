#pragma once

#include "ui/lessons/lesson.h"

/// Which lessons there are, and how far the user has come in each. Both are kept in QSettings.
namespace fuselens::ui::lessons {

enum class Shelf : std::uint8_t { Course, Gallery, Own };
inline constexpr std::array shelves{Shelf::Course, Shelf::Gallery, Shelf::Own};

QString titleOf(Shelf shelf);
std::vector<Cover> coversOn(Shelf shelf);
/// Puts a folder of one lesson, or of several, on the user's own shelf.
void shelve(const QString& folder);
void clearOwnShelf();
/// The lesson that follows on the same shelf.
std::optional<Cover> coverAfter(const QString& folder);

/// Where the user left off: an index into the pages.
std::size_t bookmarkIn(const Lesson& lesson);
void setBookmark(const Lesson& lesson, std::size_t page);
bool isSolved(const Lesson& lesson, const Page& page);
void setSolved(const Lesson& lesson, const Page& page);
void forgetProgress();

/// The title and how far the user is: "1. Why fuse", "1. Why fuse (1 of 3)", "✓ 1. Why fuse".
QString labelOf(const Cover& cover);

} // namespace fuselens::ui::lessons
