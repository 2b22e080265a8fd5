#include "ui/lessons/shelf.h"

#include <QDir>
#include <QSettings>
#include <QUrl>

namespace fuselens::ui::lessons {

namespace {

const QString foldersKey = QStringLiteral("lessons/folders");
const QString progressGroup = QStringLiteral("lessons/progress");
constexpr int mostFolders = 10;

/// Pages go by their headings, so progress outlasts a teacher's adding one.
QString keyOf(const QString& folder, const QString& field)
{
    return progressGroup + '/' + QUrl::toPercentEncoding(QDir(folder).absolutePath()) + '/' + field;
}

QStringList solvedIn(const QString& folder)
{
    return QSettings().value(keyOf(folder, "solved")).toStringList();
}

} // namespace

QString titleOf(Shelf shelf)
{
    return shelf == Shelf::Course ? "Lessons" : shelf == Shelf::Gallery ? "Broken pipelines" : "Your lessons";
}

std::vector<Cover> coversOn(Shelf shelf)
{
    if (shelf != Shelf::Own)
        return coversIn(shelf == Shelf::Course ? ":/lessons/course" : ":/lessons/gallery");
    std::vector<Cover> covers;
    for (const QString& folder : QSettings().value(foldersKey).toStringList()) {
        for (Cover& cover : coversIn(folder)) {
            if (std::ranges::count(covers, cover.folder, &Cover::folder) == 0)
                covers.push_back(std::move(cover));
        }
    }
    return covers;
}

void shelve(const QString& folder)
{
    QSettings settings;
    QStringList folders = QStringList(folder) + settings.value(foldersKey).toStringList();
    folders.removeDuplicates();
    settings.setValue(foldersKey, folders.mid(0, mostFolders));
}

void clearOwnShelf()
{
    QSettings().remove(foldersKey);
}

std::optional<Cover> coverAfter(const QString& folder)
{
    for (const Shelf shelf : shelves) {
        const std::vector<Cover> covers = coversOn(shelf);
        if (auto found = std::ranges::find(covers, folder, &Cover::folder); found != covers.end())
            return ++found == covers.end() ? std::nullopt : std::optional(*found);
    }
    return std::nullopt;
}

std::size_t bookmarkIn(const Lesson& lesson)
{
    const QString title = QSettings().value(keyOf(lesson.cover.folder, "page")).toString();
    const auto found = std::ranges::find(lesson.pages, title, &Page::title);
    return found == lesson.pages.end() ? 0 : static_cast<std::size_t>(found - lesson.pages.begin());
}

void setBookmark(const Lesson& lesson, std::size_t page)
{
    QSettings settings;
    settings.setValue(keyOf(lesson.cover.folder, "page"), lesson.pages[page].title);
    QStringList challenges;
    for (const Page& each : lesson.pages) {
        if (each.challenge)
            challenges << each.title;
    }
    settings.setValue(keyOf(lesson.cover.folder, "challenges"), challenges);
}

bool isSolved(const Lesson& lesson, const Page& page)
{
    return solvedIn(lesson.cover.folder).contains(page.title);
}

void setSolved(const Lesson& lesson, const Page& page)
{
    if (!isSolved(lesson, page))
        QSettings().setValue(keyOf(lesson.cover.folder, "solved"), solvedIn(lesson.cover.folder) << page.title);
}

void forgetProgress()
{
    QSettings().remove(progressGroup);
}

QString labelOf(const Cover& cover)
{
    const QStringList challenges = QSettings().value(keyOf(cover.folder, "challenges")).toStringList();
    const QStringList solved = solvedIn(cover.folder);
    const auto count = std::ranges::count_if(challenges, [&](const QString& title) { return solved.contains(title); });
    QString title = cover.number > 0 ? QString("%1. %2").arg(cover.number).arg(cover.title) : cover.title;
    if (count == 0)
        return title;
    return count == challenges.size() ? "✓ " + title : title + QString(" (%1 of %2)").arg(count).arg(challenges.size());
}

} // namespace fuselens::ui::lessons
