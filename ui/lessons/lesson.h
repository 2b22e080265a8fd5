#pragma once

#include "core/trace/pipeline.h"
#include "ui/scene/view_options.h"

#include <QImage>
#include <QMap>

#include <limits>

/// Lessons as data. docs/lessons.md describes the files that they are read from.
namespace fuselens::ui::lessons {

struct Measure;
struct Topic;

inline constexpr std::size_t lastStep = std::numeric_limits<std::size_t>::max();

/// What a page puts in the window.
struct Setup {
    QString graphFile{};
    trace::Pipeline pipeline{};
    std::optional<std::size_t> step{};
    Sides sides = Sides::Both;
    QString panel{}, chart{};
};

struct Goal {
    enum class Kind : std::uint8_t { Fused, LintClean, SameValues, AtMost, Forced, FaultSelected };

    Kind kind = Kind::LintClean;
    std::vector<std::string> nodes{};         ///< Of Fused.
    std::shared_ptr<const Graph> reference{}; ///< Of SameValues.
    double limit = 0;                         ///< Of AtMost, as is `measure`.
    const Measure* measure = nullptr;
    passes::IgnoredGuard guard{}; ///< Of Forced.
};

/// A prediction if it has a topic, and otherwise a task.
struct Challenge {
    int line = 0;
    QString ask{}, hint{}; ///< Markdown.
    std::shared_ptr<const Topic> topic{};
    std::vector<Goal> goals{};
    trace::Pipeline solution{}; ///< One way to meet the goals.
};

/// A link to nodes, kept to be checked once the passes have run.
struct NodeLink {
    int line = 0;
    std::string name;
};

struct Page {
    int line = 0;
    QString title{};
    QString text{};        ///< Markdown.
    QString explanation{}; ///< Markdown, held back until the challenge is over.
    Setup setup{};
    std::optional<Challenge> challenge{};
    std::vector<NodeLink> links{};

    bool isPrediction() const { return challenge && challenge->topic != nullptr; }
};

/// Enough of a lesson to list it.
struct Cover {
    QString folder{};
    QString title{}, summary{}; ///< Plain text.
    int number = 0;             ///< Its place in a course, from 1; 0 for a lesson on its own.
};

struct Lesson {
    Cover cover;
    std::vector<Page> pages{};      ///< Never empty.
    QMap<QString, QImage> images{}; ///< By their addresses in the Markdown.
};

/// "FOLDER/lesson.md"
QString lessonFileIn(const QString& folder);

/// The lesson in a folder, or else those in its subfolders, in natural order. One that cannot be read is listed under
/// its folder's name, so that opening it says why.
std::vector<Cover> coversIn(const QString& folder);

/// Reads nothing outside the folder. Then rehearses each page on the real passes: links must find their nodes,
/// predictions must have an answer, and a task's goals must be met by its solution and not before.
/// Throws an Error with the file, line and cause.
Lesson readLesson(const QString& folder, const Progress& progress = {});

} // namespace fuselens::ui::lessons
