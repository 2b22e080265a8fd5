#include "ui/document/opening.h"

#include "core/base/wording.h"
#include "core/ir/dialect.h"

#include <algorithm>

namespace fuselens::ui {

namespace {

QString captionOf(const formats::Entry& entry, std::size_t number)
{
    const std::string& name = entry.title.empty() ? entry.graph.info().name : entry.title;
    const QString line = entry.line > 0 ? Document::tr(" (line %1)").arg(entry.line) : QString();
    return QString::number(number) + ": "
        + (name.empty() ? Document::tr("graph") : QString::fromStdString(name).simplified()) + line;
}

/// First the runs of versions, each as a pipeline, and then each graph alone with passes of our own.
void listChoices(const trace::Opened& opened, Source& source)
{
    const trace::Request& request = source.request;
    const bool isLog = opened.dump.graphs.size() > 1 && request.paths.size() <= 1;
    const bool hasFrames = opened.dump.log && !opened.lineages.empty();
    const bool isSeries = countWith(opened.pipeline.stages, &trace::StageTraits::comesFromFiles) > 0;
    for (std::size_t index = 0; index < opened.lineages.size(); ++index) {
        const trace::Lineage& lineage = opened.lineages[index];
        if (index == opened.lineage)
            source.choice = source.choices.size();
        const std::string contents = lineage.hasSchedule ? ", with its kernels"
            : lineage.length > 1                         ? ", " + counted(lineage.length, "graph")
                                                         : "";
        if (lineage.length > 1 || !isLog || hasFrames)
            source.choices.push_back({QString::fromStdString(lineage.title + contents), lineage.graph, {}});
    }
    if (!isLog || (hasFrames && request.passes.empty()))
        return;
    if (opened.lineages.empty())
        source.choices.push_back({Document::tr("All %1 graphs, as a pipeline").arg(opened.dump.graphs.size()), {}, {}});
    if (!isSeries)
        source.choice = source.choices.size() + opened.graph;
    for (std::size_t index = 0; index < opened.dump.graphs.size(); ++index)
        source.choices.push_back(
            {captionOf(opened.dump.graphs[index], index), index, request.passes.empty() ? "default" : request.passes});
}

} // namespace

std::vector<trace::Stage> defaultStages()
{
    std::vector<trace::Stage> stages;
    for (const std::string& name : passes::expandPassList("default"))
        stages.push_back({.name = name});
    return stages;
}

std::pair<Source, trace::Pipeline> readRequest(const trace::Request& request, const Progress& progress)
{
    trace::Request withKernels = request;
    withKernels.playsSchedule = true;
    trace::Opened opened = trace::open(withKernels, progress);
    // Our own passes would hide the fusions that the user's compiler has made.
    if (opened.pipeline.stages.empty() && !traitsOf(*opened.pipeline.input).typesAreBinding)
        opened.pipeline.stages = defaultStages();

    Source source{.title = QString::fromStdString(titleOf(request)),
                  .format = QString::fromStdString(opened.dump.format),
                  .request = request,
                  .log = opened.dump.log};
    listChoices(opened, source);
    for (const std::string& notice : opened.dump.notices)
        source.notices << QString::fromStdString(notice);
    return {std::move(source), std::move(opened.pipeline)};
}

} // namespace fuselens::ui
