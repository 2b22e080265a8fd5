#include "ui/document/opening.h"

#include <QDir>

namespace fuselens::ui {

namespace {

QStringList titlesOf(const formats::Dump& dump)
{
    QStringList titles;
    for (const formats::Entry& entry : dump.graphs) {
        const std::string& name = entry.title.empty() ? entry.graph.info().name : entry.title;
        QString title = QStringLiteral("%1: ").arg(titles.size());
        title += name.empty() ? Document::tr("graph") : QString::fromStdString(name).simplified();
        if (entry.line > 0)
            title += Document::tr(", line %1").arg(entry.line);
        titles << title;
    }
    return titles;
}

} // namespace

QString titleOf(const trace::Request& request)
{
    if (request.pasted || request.paths.empty())
        return Document::tr("Pasted text");
    if (request.paths.size() > 1)
        return Document::tr("%1 files").arg(request.paths.size());
    if (request.paths.front() == "-")
        return Document::tr("Standard input");
    return QDir(QDir(QString::fromStdString(request.paths.front())).absolutePath()).dirName();
}

std::vector<trace::Stage> defaultStages()
{
    std::vector<trace::Stage> stages;
    for (const std::string& name : passes::expandPassList("default"))
        stages.push_back({.name = name});
    return stages;
}

std::pair<Source, trace::Pipeline> readRequest(const trace::Request& request, const Progress& progress)
{
    trace::Opened opened = trace::open(request, progress);
    if (opened.pipeline.stages.empty())
        opened.pipeline.stages = defaultStages();

    Source source{.title = titleOf(request),
                  .format = QString::fromStdString(opened.dump.format),
                  .request = request,
                  .graph = opened.graph};
    if (opened.dump.graphs.size() > 1)
        source.graphTitles = titlesOf(opened.dump);
    for (const std::string& notice : opened.dump.notices)
        source.notices << QString::fromStdString(notice);
    return {std::move(source), std::move(opened.pipeline)};
}

} // namespace fuselens::ui
