#include "ui/lessons/lesson.h"

#include "core/base/files.h"
#include "core/base/wording.h"
#include "core/editing/edits.h"
#include "core/formats/flg/flg.h"
#include "core/lint/dtypes/dtype_table.h"
#include "core/sources/request.h"
#include "core/sources/series.h"
#include "ui/lessons/marking.h"
#include "ui/lessons/outline.h"
#include "ui/lessons/prose.h"

#include <QDir>
#include <QImageReader>
#include <QRegularExpression>
#include <QTextBlock>

namespace fuselens::ui::lessons {

namespace {

constexpr int format = 1;

QStringList itemsOf(const QString& list)
{
    QStringList items = list.split(',');
    for (QString& item : items)
        item = item.trimmed();
    items.removeAll({});
    return items;
}

void requireOneOf(const Field& field, const std::vector<std::string>& words)
{
    if (std::ranges::find(words, field.value.toStdString()) == words.end())
        throw Error(unknownName("value", field.value.toStdString(), words));
}

/// The path of a file of the lesson. Links are followed first, so that none leads out of the folder.
std::string pathIn(const QString& folder, const QString& name)
{
    const QString root = QDir(folder).canonicalPath() + '/';
    const QString path = QDir::cleanPath(QDir(root).filePath(name));
    const QFileInfo file(path);
    if (!path.startsWith(root) || name.contains(':') || (file.exists() && !file.canonicalFilePath().startsWith(root)))
        throw Error("'" + name.toStdString() + "' is outside the lesson's folder");
    if (!file.isFile()) {
        std::vector<std::string> names;
        for (const QString& other : QDir(root).entryList(QDir::Files))
            names.push_back(other.toStdString());
        throw Error(unknownName("file", name.toStdString(), names));
    }
    return path.toStdString();
}

std::vector<Section> outlineIn(const QString& folder)
{
    return readOutline(QString::fromStdString(pathIn(folder, "lesson.md")));
}

Cover coverOf(const QString& folder, const Section& front)
{
    return {folder, front.title, Prose(front.before).toPlainText().simplified()};
}

class LessonReader {
public:
    LessonReader(const QString& folder, const Progress& progress)
        : folder_(folder), file_(lessonFileIn(folder)), progress_(progress)
    {
    }

    Lesson read()
    {
        const std::vector<Section> sections = outlineIn(folder_);
        if (const Field* version = sections[0].settings ? sections[0].settings->find("format") : nullptr;
            version != nullptr && version->value != QString::number(format))
            throw errorAt(file_, version->line, QString("this Fuselens reads lessons of format %1").arg(format));
        lesson_.cover = coverOf(folder_, sections[0]);
        for (const Section& section : std::span(sections).subspan(1)) {
            lesson_.pages.push_back(pageOf(section));
            rehearse(lesson_.pages.back(), file_, progress_);
        }
        return std::move(lesson_);
    }

private:
    /// Gives this line to any complaint that has no place of its own.
    void atLine(int line, const std::function<void()>& read) const
    {
        try {
            read();
        } catch (const Error& error) {
            if (error.location().line > 0)
                throw;
            throw Error({file_.toStdString(), line}, error.what());
        }
    }

    const Field& required(const FieldBlock& block, const QString& key) const
    {
        if (const Field* field = block.find(key))
            return *field;
        throw errorAt(file_, block.line, QString("this %1 block needs '%2'").arg(block.kind, key));
    }

    std::shared_ptr<const Graph> graphIn(const QString& name) const
    {
        if (!name.endsWith(".flg"))
            throw Error("a lesson's graphs are .flg files; 'fuselens convert' makes one from any dump");
        const std::string path = pathIn(folder_, name);
        return std::make_shared<const Graph>(formats::readFlg(readFile(path), path, progress_));
    }

    Page pageOf(const Section& section)
    {
        Page page{section.line, section.title, section.before, section.after};
        if (section.settings)
            page.setup = setupOf(*section.settings);
        else if (lesson_.pages.empty())
            throw errorAt(file_, section.line, "the first page needs a show block that names a graph");
        else
            page.setup = lesson_.pages.back().setup;
        scan(section.before, section.line + 1, page);
        scan(section.after, section.afterLine, page);
        if (!section.challenge)
            return page;
        page.challenge = challengeOf(*section.challenge, page.setup.pipeline);
        for (const Field& field : section.challenge->fields) {
            if (field.key == "ask" || field.key == "hint")
                scan(field.value, field.line, page);
        }
        return page;
    }

    Setup setupOf(const FieldBlock& block) const
    {
        Setup setup{.graphFile = required(block, "graph").value};
        for (const Field& field : block.fields)
            atLine(field.line, [&] { apply(field, setup); });
        std::ranges::stable_partition(setup.pipeline.stages, &trace::Stage::judgedAsWhole);
        return setup;
    }

    void apply(const Field& field, Setup& setup) const
    {
        trace::Pipeline& pipeline = setup.pipeline;
        if (field.key == "graph") {
            pipeline.input = graphIn(field.value);
        } else if (field.key == "dumps") {
            for (const QString& name : itemsOf(field.value))
                pipeline.stages.push_back(
                    trace::dumpStage(QFileInfo(name).completeBaseName().toStdString(), graphIn(name)));
        } else if (field.key == "passes") {
            addPasses(field.value, pipeline);
        } else if (field.key == "ignore-guard") {
            for (const QString& guard : itemsOf(field.value))
                pipeline.passOptions.ignoredGuards.push_back(passes::parseIgnoredGuard(guard.toStdString()));
        } else if (field.key == "rules") {
            const std::string path = pathIn(folder_, field.value);
            pipeline.passOptions.rules = passes::parseRules(readFile(path), path);
        } else if (field.key == "dtypes") {
            const std::string path = pathIn(folder_, field.value);
            pipeline.lintOptions.dtypeTable =
                std::make_shared<const lint::DtypeTable>(lint::parseDtypeTable(readFile(path), path));
        } else if (field.key == "step") {
            bool isNumber = false;
            setup.step = field.value == "end" ? lastStep : field.value.toUInt(&isNumber);
            if (!isNumber && setup.step != lastStep)
                throw Error("'step' is a number of Steps, or 'end'");
        } else if (field.key == "sides") {
            requireOneOf(field, {"both", "before", "after"});
            setup.sides = field.value == "both" ? Sides::Both : field.value == "before" ? Sides::Before : Sides::After;
        } else {
            (field.key == "panel" ? setup.panel : setup.chart) = field.value;
        }
    }

    /// Only built-in passes can be named, so a lesson runs no program.
    static void addPasses(const QString& list, trace::Pipeline& pipeline)
    {
        for (trace::Stage& stage : trace::passStagesOf({.passes = list.toStdString()}))
            pipeline.stages.push_back(std::move(stage));
    }

    Challenge challengeOf(const FieldBlock& block, const trace::Pipeline& pipeline) const
    {
        Challenge challenge{.line = block.line, .ask = required(block, "ask").value, .solution = pipeline};
        for (const Field& field : block.fields) {
            atLine(field.line, [&] {
                if (field.key == "hint")
                    challenge.hint = field.value;

                else if (field.key == "solution")
                    solve(field.value, challenge.solution);
                else if (field.key != "ask" && block.kind == "task")
                    challenge.goals.push_back(goalOf(field, pipeline));
            });
        }
        for (const Goal& goal : challenge.goals) {
            if (goal.kind == Goal::Kind::Forced)
                challenge.solution.passOptions.ignoredGuards.push_back(goal.guard);
        }
        if (block.kind == "predict")
            challenge.topic = std::make_shared<const Topic>(topicOf(block, pipeline));
        else if (challenge.goals.empty())
            throw errorAt(file_, block.line, "a task needs a goal: fused, lint, values, at-most, forced or select");
        return challenge;
    }

    Topic topicOf(const FieldBlock& block, const trace::Pipeline& pipeline) const
    {
        QStringList options, right;
        for (const Field& field : block.fields) {
            if (field.key == "right" || field.key == "wrong")
                options << field.value;
            if (field.key == "right")
                right << field.value;
        }
        if (!options.isEmpty()) {
            if (block.find("about") != nullptr || block.find("among") != nullptr)
                throw errorAt(file_, block.line, "a question has either 'about', or its own 'right' and 'wrong'");
            if (right.isEmpty() || right.size() == options.size() || options.removeDuplicates() > 0)
                throw errorAt(file_, block.line, "a question needs a 'right' and a 'wrong' choice, and none twice");
            return multipleChoice(options, right);
        }
        Topic topic;
        const Field& about = required(block, "about");
        atLine(about.line, [&] { topic = topicNamed(about.value.toStdString()); });
        if (const Field* among = block.find("among"))
            atLine(among->line, [&] { topic = narrowed(topic, itemsOf(among->value), pipeline); });
        return topic;
    }

    /// An edit goes after the dumps, which would overwrite it, and ahead of the passes.
    void solve(const QString& solution, trace::Pipeline& pipeline) const
    {
        std::vector<trace::Stage>& stages = pipeline.stages;
        const auto firstPass = std::ranges::partition_point(stages, &trace::Stage::judgedAsWhole);
        if (solution.contains('.')) {
            stages.insert(firstPass, trace::editStage("A solution", trace::replacementBy(graphIn(solution))));
        } else {
            stages.erase(firstPass, stages.end());
            addPasses(solution, pipeline);
        }
    }

    Goal goalOf(const Field& field, const trace::Pipeline& pipeline) const
    {
        using enum Goal::Kind;
        if (field.key == "fused") {
            Goal goal{Fused};
            for (const QString& name : itemsOf(field.value))
                goal.nodes.push_back(name.toStdString());
            return goal;
        }
        if (field.key == "values")
            return {.kind = SameValues, .reference = field.value == "same" ? pipeline.input : graphIn(field.value)};
        if (field.key == "forced")
            return {.kind = Forced, .guard = passes::parseIgnoredGuard(field.value.toStdString())};
        if (field.key == "at-most") {
            const QString words = field.value.simplified();
            const std::optional<double> limit = numberIn(words.section(' ', 0, 0));
            if (!limit || !words.contains(' '))
                throw Error("'at-most' takes a number and a measure, as in '3 kernels'");
            return {.kind = AtMost, .limit = *limit, .measure = &measureNamed(words.section(' ', 1).toStdString())};
        }
        requireOneOf(field, {field.key == "lint" ? "clean" : "fault"});
        return {field.key == "lint" ? LintClean : FaultSelected};
    }

    /// Goes through the links and images of some Markdown that begins at `firstLine`.
    void scan(const QString& markdown, int firstLine, Page& page)
    {
        const Prose prose(markdown);
        qsizetype from = 0;
        int line = firstLine;
        const auto lineOf = [&](const QString& address) {
            if (const qsizetype found = markdown.indexOf(address, from); found >= 0) {
                line += static_cast<int>(QStringView(markdown).sliced(from, found - from).count('\n'));
                from = found;
            }
            return line;
        };
        for (QTextBlock block = prose.begin(); block.isValid(); block = block.next()) {
            progress_.check();
            for (const QTextLayout::FormatRange& range : block.textFormats()) {
                if (const QString name = range.format.toImageFormat().name(); range.format.isImageFormat())
                    atLine(lineOf(name), [&] { loadImage(name); });
                if (const QString address = range.format.anchorHref(); !address.isEmpty())
                    noteLink(address, lineOf(address), page);
            }
        }
    }

    void loadImage(const QString& name)
    {
        if (lesson_.images.contains(name))
            return;
        const QString path = QString::fromStdString(pathIn(folder_, QUrl::fromPercentEncoding(name.toUtf8())));
        // Not SVG, which can refer to further files.
        const QByteArray kind = QImageReader::imageFormat(path);
        const QImage image = kind == "png" || kind == "jpeg" ? QImageReader(path, kind).read() : QImage();
        if (image.isNull())
            throw Error("'" + name.toStdString() + "' cannot be read as a PNG or JPEG image");
        lesson_.images.insert(name, image);
    }

    void noteLink(const QString& address, int line, Page& page) const
    {
        static const QRegularExpression outward("^(https?|mailto):");
        const std::vector<std::string> names = nodesLinkedBy(address);
        for (const std::string& name : names)
            page.links.push_back({line, name});
        if (names.empty() && !outward.match(address).hasMatch())
            throw errorAt(file_, line,
                          QString("a link leads to node:NAME or to the web, and not to '%1'").arg(address));
    }

    QString folder_, file_;
    const Progress& progress_;
    Lesson lesson_;
};

} // namespace

QString lessonFileIn(const QString& folder)
{
    return QDir(folder).filePath("lesson.md");
}

std::vector<Cover> coversIn(const QString& folder)
{
    QStringList folders{folder};
    if (!QFileInfo::exists(lessonFileIn(folder))) {
        folders.clear();
        for (const QFileInfo& inner : QDir(folder).entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot)) {
            if (QFileInfo::exists(lessonFileIn(inner.filePath())))
                folders << inner.filePath();
        }
        std::ranges::sort(folders, trace::naturallyLess, &QString::toStdString);
    }
    std::vector<Cover> covers;
    for (const QString& each : folders) {
        try {
            covers.push_back(coverOf(each, outlineIn(each).front()));
        } catch (const Error& error) {
            covers.push_back({each, QDir(each).dirName(), QString::fromStdString(error.cause())});
        }
        covers.back().number = folders.size() > 1 ? static_cast<int>(covers.size()) : 0;
    }
    return covers;
}

Lesson readLesson(const QString& folder, const Progress& progress)
{
    if (!QFileInfo::exists(lessonFileIn(folder)))
        throw Error({folder.toStdString()}, "there is no lesson.md in this folder or its subfolders");
    return LessonReader(folder, progress).read();
}

} // namespace fuselens::ui::lessons
