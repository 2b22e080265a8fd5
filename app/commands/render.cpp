#include "app/commands/commands.h"
#include "app/leftovers.h"
#include "app/terminal.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/output_file.h"
#include "core/base/wording.h"
#include "core/ir/names.h"
#include "core/layout/drawing_json.h"
#include "core/layout/layout.h"
#include "ui/scene/picture.h"
#include "ui/widgets/paths.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace fuselens::app {

namespace {

ui::Colouring colouringNamed(const std::string& name)
{
    const std::map<std::string, ui::Colouring (*)()> makers{{"kind", ui::Colouring::byKind},
                                                            {"dtype", ui::Colouring::byDtype},
                                                            {"flops", ui::Colouring::byFlops},
                                                            {"traffic", ui::Colouring::byTraffic}};
    if (!name.empty() && !makers.contains(name))
        throw Error(unknownName("colouring", name, {"kind", "dtype", "flops", "traffic"}));
    return name.empty() ? ui::Colouring() : makers.at(name)();
}

BlockId bodyNamed(const Graph& graph, const std::string& name)
{
    const NodeId owner = nodeNamed(graph, name);
    if (!owner || graph.node(owner).bodies.empty())
        throw Error(owner ? "'" + name + "' has no body" : "the graph has no node '" + name + "'");
    return graph.node(owner).bodies.front();
}

layout::Direction directionOf(const Invocation& call)
{
    return call.has("left-to-right") ? layout::Direction::LeftToRight : layout::Direction::TopDown;
}

ui::Scenes scenesOf(const Invocation& call, trace::Pipeline pipeline)
{
    const auto trace = std::make_shared<const trace::Trace>(std::move(pipeline), call.progress());
    keepUntilExit(trace);
    for (const trace::StageRun& run : trace->runs()) {
        if (!run.failure.empty())
            printMessage(run.stage.name + " failed: " + run.failure);
    }
    const std::size_t position = call.count("step").value_or(trace->stepCount());
    if (position > trace->stepCount())
        throw Error(
            fmt::format("there is no Step {}; the pipeline has {}", position, counted(trace->stepCount(), "Step")));

    ui::SceneRequest request{trace::Cursor(trace, position), {.direction = directionOf(call)}, call.has("pair")};
    if (call.has("body"))
        request.options.block = bodyNamed(request.cursor.after().graph, call.value("body"));
    if (call.has("collapse"))
        request.options.collapse.mode = ui::Collapse::Mode::Chosen;
    // The holes that Steps leave are there for comparing one Step with the next.
    if (position > 0 && (call.has("compact") || !call.has("step")))
        request.options.compactedAt = position - (call.has("pair") ? 1 : 0);
    request.afterOnly = !call.has("pair");
    ui::Scenes scenes = ui::SceneMaker().make(request, call.progress());
    if (!scenes.notice.isEmpty())
        printMessage(scenes.notice.toStdString());
    return scenes;
}

std::string jsonOf(const Invocation& call, trace::Pipeline pipeline)
{
    if (!pipeline.stages.empty() || call.has("step") || call.has("body") || call.has("collapse")) {
        const ui::Scenes scenes = scenesOf(call, std::move(pipeline));
        return layout::toJson(scenes.main()->drawing, scenes.main()->diagram());
    }
    // Places need neither types nor lint, and so no Trace.
    keepUntilExit(pipeline.input);
    const layout::Diagram diagram(*pipeline.input, Graph::root);
    layout::Job job{call.progress()};
    const layout::Drawing drawing = layout::layOut(diagram, {directionOf(call)}, job);
    if (!job.notice.empty())
        printMessage(job.notice);
    return layout::toJson(drawing, diagram);
}

Exit render(const Invocation& call)
{
    const std::string path = call.value("output");
    const QString name = ui::textOfPath(path);
    if ((isStream(path) && !ui::pictureFormatOf(name)) || name.endsWith(".json", Qt::CaseInsensitive)) {
        writeFile(path, jsonOf(call, call.openToRun(call.request()).pipeline));
    } else if (ui::pictureFormatOf(name)) {
        ui::Colouring colouring = colouringNamed(call.value("colour"));
        const ui::Scenes scenes = scenesOf(call, call.openToRun(call.request()).pipeline);
        const ui::HeadlessGui gui;
        ui::Picture picture = call.has("pair") ? ui::Picture::ofStep(scenes) : ui::Picture::ofGraph(scenes);
        picture.colours = call.has("dark") ? &ui::theme::dark() : &ui::theme::light();
        picture.colouring = std::move(colouring);
        picture.save(name, call.progress());
    } else {
        throw Error({path}, "the name of a drawing must end in .svg, .png, .pdf or .json");
    }
    if (call.json() && path != "-")
        printLine(nlohmann::json{{"output", path}}.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
    return Exit::Fine;
}

} // namespace

Command renderCommand()
{
    const Options own{{"output", "FILE", "A .svg, .png, .pdf or .json file; - is JSON on standard output", 'o', true},
                      {"step", "N", "Draw the graph after N Steps, with untouched nodes where they were at first"},
                      {"pair", "", "Draw that Step alone, before beside after"},
                      {"compact", "", "Close the holes that earlier Steps left"},
                      {"body", "NODE", "Draw the body of this node"},
                      {"collapse", "", "Collapse scopes and fold repeated blocks"},
                      {"left-to-right", "", "Let data flow to the right"},
                      {"colour", "BY", "Colour boxes by kind, dtype, flops or traffic"},
                      {"dark", "", "Use the dark theme"}};
    return {.name = "render",
            .operands = "PATH...",
            .mostOperands = Command::many,
            .summary = "Draw a graph, as it is after the passes or at one Step",
            .options = own + passOptions() + readingOptions(),
            .run = render};
}

} // namespace fuselens::app
