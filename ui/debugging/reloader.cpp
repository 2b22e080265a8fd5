#include "ui/debugging/reloader.h"

#include "core/ir/names.h"
#include "ui/debugging/debugger.h"
#include "ui/document/opening.h"
#include "ui/window/main_window.h"

#include <QDateTime>
#include <QDir>
#include <QRegularExpression>

#include <algorithm>
#include <deque>

namespace fuselens::ui {

namespace {

constexpr int quietMilliseconds = 300;
constexpr qsizetype mostWatched = 2000;
constexpr int deepestFolder = 3; ///< Inductor's dumps lie this far below its debug folder.

bool hasDumps(const trace::Pipeline& pipeline)
{
    return countWith(pipeline.stages, &trace::StageTraits::comesFromFiles) > 0;
}

bool hasEdits(const trace::Pipeline& pipeline)
{
    return countWith(pipeline.stages, &trace::StageTraits::isUsersOwn) > 0;
}

/// The same Step of the same pass, or else as far into that pass.
Landing landingLike(const trace::Cursor& cursor)
{
    if (cursor.position() == 0)
        return landAt(0);
    const std::vector<trace::StageRun>& runs = cursor.trace().runs();
    const auto run = runs.begin() + static_cast<std::ptrdiff_t>(cursor.trace().runOfStep(cursor.position() - 1));
    return [id = run->stage.id, depth = cursor.position() - run->begin, title = cursor.step()->title,
            position = cursor.position()](const trace::Trace& trace) {
        for (const trace::StageRun& each : trace.runs()) {
            if (each.stage.id != id)
                continue;
            const std::size_t asDeep = std::min(each.begin + depth, each.end);
            if (asDeep > each.begin && trace.step(asDeep - 1).title == title)
                return asDeep;
            for (std::size_t index = each.begin; index < each.end; ++index) {
                if (trace.step(index).title == title)
                    return index + 1;
            }
            return asDeep;
        }
        return position;
    };
}

/// The dumps as they now are, told what the user had told them, and followed by the passes that the user had.
std::pair<Source, trace::Pipeline> reread(const trace::Request& request, const trace::Pipeline& earlier,
                                          const Progress& progress)
{
    auto [source, pipeline] = readRequest(toReopen(request, earlier), progress);
    const bool gainedDumps = hasDumps(pipeline) && !hasDumps(earlier);
    if (gainedDumps && request.passes.empty() && earlier.stages == defaultStages())
        return {std::move(source), std::move(pipeline)};
    std::erase_if(pipeline.stages, [](const trace::Stage& stage) { return !stage.traits().comesFromFiles; });
    for (trace::Stage stage : earlier.stages) {
        stage.stepLimit.reset();
        if (stage.traits().repeatable)
            pipeline.stages.push_back(std::move(stage));
    }
    pipeline.passOptions = earlier.passOptions;
    pipeline.lintOptions = earlier.lintOptions;
    pipeline.judging = earlier.judging;
    return {std::move(source), std::move(pipeline)};
}

} // namespace

Reloader::Reloader(MainWindow& window, Debugger& debugger) : QObject(&window), window_(window), debugger_(debugger)
{
    quiet_.setSingleShot(true);
    quiet_.setInterval(quietMilliseconds);
    connect(&watcher_, &QFileSystemWatcher::fileChanged, &quiet_, qOverload<>(&QTimer::start));
    connect(&watcher_, &QFileSystemWatcher::directoryChanged, &quiet_, qOverload<>(&QTimer::start));
    connect(&quiet_, &QTimer::timeout, this, &Reloader::checkFiles);

    Document* document = &window.document();
    connect(document, &Document::opened, this, [this] {
        // A reload keeps the fingerprint from before it read, so that it misses no change made meanwhile.
        const QStringList now = survey();
        if (!restore_)
            fingerprint_ = now;
        isReopened_ = true;
    });
    connect(document, &Document::pipelineChanged, this, [this, document] {
        if (document->pipeline().inputsFolder != inputsFolder_)
            fingerprint_ = survey();
    });
    connect(document, &Document::settled, this, [this] {
        if (const auto restore = std::exchange(restore_, {}); restore && isReopened_)
            restore();
    });
    window.addCommand(Menu::File, tr("Re&load"), Qt::CTRL | Qt::Key_R, Needs::Graph, [this] {
        if (!hasEdits(window_.document().pipeline()) || window_.mayDiscard())
            reload();
    });
}

QStringList Reloader::survey()
{
    static const QRegularExpression product(R"(\.(html|png|svg|pdf|csv|dot|fuselens|tmp|swp)$|~$)");
    const trace::Request& request = window_.document().source().request;
    std::deque<std::pair<QFileInfo, int>> work;
    QStringList paths;
    for (const std::string& path : request.paths) {
        if (path == "-" || path.starts_with(':'))
            continue;
        work.emplace_back(QFileInfo(QString::fromStdString(path)), 0);
        paths << work.back().first.absolutePath(); // Only its folder hears of a file that is deleted and made again.
    }
    inputsFolder_ = window_.document().pipeline().inputsFolder;
    if (!inputsFolder_.empty())
        work.emplace_back(QFileInfo(QString::fromStdString(inputsFolder_)), deepestFolder);

    QStringList fingerprint;
    for (; !work.empty() && paths.size() < mostWatched; work.pop_front()) {
        const auto [entry, depth] = work.front();
        if (!entry.exists())
            continue;
        paths << entry.absoluteFilePath();
        if (!entry.isDir()) {
            fingerprint << QStringLiteral("%1 %2 ").arg(entry.size()).arg(entry.lastModified().toMSecsSinceEpoch())
                    + entry.filePath();
        } else if (depth <= deepestFolder && (depth == 0 || !QFileInfo::exists(entry.filePath() + "/reproduce.sh"))) {
            for (const QFileInfo& inner :
                 QDir(entry.filePath()).entryInfoList(QDir::AllEntries | QDir::NoDotAndDotDot)) {
                if (!product.match(inner.fileName()).hasMatch())
                    work.emplace_back(inner, depth + 1);
            }
        }
    }
    if (const QStringList watched = watcher_.files() + watcher_.directories(); !watched.isEmpty())
        watcher_.removePaths(watched);
    if (!paths.isEmpty())
        watcher_.addPaths(paths);
    return fingerprint;
}

void Reloader::checkFiles()
{
    const Document& document = window_.document();
    if (!document.isOpen())
        return;
    if (!document.isSettled())
        return quiet_.start();
    const QStringList now = survey();
    if (std::exchange(fingerprint_, now) == now || now.isEmpty())
        return;
    if (!hasEdits(document.pipeline()))
        return reload();
    window_.messages().post({tr("The files have changed. Reloading them would drop your edits."),
                             Message::Tone::Note,
                             {{tr("Reload"), [this] { reload(); }}},
                             "reload"});
}

void Reloader::reload()
{
    Document& document = window_.document();
    const trace::Request& request = document.source().request;
    if (request.paths.empty() || request.paths.front() == "-")
        return window_.showStatus(tr("This graph has no file to reload."));

    const NodeId node = document.selection().empty() ? NodeId() : document.selection().front();
    const std::string name = node ? qualifiedName(document.stateWith(node)->graph, node) : std::string();
    fingerprint_ = survey();
    isReopened_ = false;
    restore_ = [this, &document, name, hadVerdict = debugger_.isActive()] {
        for (const trace::State* state : {&document.cursor().before(), &document.cursor().after()}) {
            if (const NodeId found = name.empty() ? NodeId() : nodeNamed(state->graph, name))
                document.reveal({found});
        }
        if (hadVerdict)
            debugger_.refresh();
        window_.showStatus(tr("Reloaded %1.").arg(document.source().title));
    };
    document.open(
        document.source().title,
        [request, earlier = document.pipeline()](const Progress& progress) {
            return reread(request, earlier, progress);
        },
        landingLike(document.cursor()));
}

} // namespace fuselens::ui
