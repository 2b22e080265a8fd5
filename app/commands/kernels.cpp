#include "core/kernels/kernels.h"

#include "app/commands/commands.h"
#include "app/frames.h"
#include "app/reports.h"
#include "app/terminal.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/wording.h"
#include "core/ir/dialect.h"
#include "core/sources/inductor_files.h"

#include <fmt/format.h>

#include <algorithm>

namespace fuselens::app {

namespace {

using kernels::Fusion;
using kernels::Kernel;
using SharedTrace = std::shared_ptr<const trace::Trace>;

struct Program {
    Fusion fusion;
    SharedTrace trace{}; ///< Null if the files hold no graph for it.
};

struct Programs {
    std::vector<Program> all;
    std::shared_ptr<const formats::CompileLog> log;
};

Program programOf(const trace::Opened& opened, const Progress& progress)
{
    const auto trace = std::make_shared<const trace::Trace>(opened.pipeline, progress);
    Program program{kernels::fusionOf(trace, trace->stepCount(), progress), trace};
    program.fusion.title = !opened.lineages.empty() ? opened.lineages[opened.lineage].title
                                                    : trace::frameTitleOf(opened.dump, opened.graph);
    return program;
}

Programs programsIn(const Invocation& call, trace::Request request)
{
    request.playsSchedule = true;
    const trace::Opened opened = call.open(request);
    const auto hasSchedule = [](const trace::Opened& each) {
        return countWith(each.pipeline.stages, &trace::StageTraits::onlyDescribes) > 0;
    };
    Programs programs{{}, opened.dump.log};
    const bool wantsOne = request.graph || !request.passes.empty() || isWorkspace(request);
    for (std::size_t index = 0; !wantsOne && index < opened.lineages.size(); ++index) {
        request.graph = opened.lineages[index].graph;
        if (opened.lineages[index].hasSchedule)
            programs.all.push_back(
                programOf(index == opened.lineage ? opened : trace::open(request, call.progress()), call.progress()));
    }
    // Folders sort by name, which puts a backward graph first.
    std::ranges::stable_partition(programs.all, [&](const Program& each) {
        return programs.log || each.fusion.title.find("backward") == std::string::npos;
    });
    const bool showsFusions = std::string_view(traitsOf(*opened.pipeline.input).fusedBy) != "Fuselens";
    if (programs.all.empty() && (wantsOne || showsFusions || hasSchedule(opened)))
        programs.all.push_back(programOf(opened, call.progress()));
    const auto lowered = wantsOne ? std::vector<std::optional<std::size_t>>() : trace::loweredGraphsOf(opened.dump);
    for (std::size_t index = 0; index < lowered.size(); ++index) {
        if (lowered[index])
            continue;
        const formats::CompileLog::Compilation& compilation = programs.log->compilations[index];
        Fusion fusion = kernels::fusionOf(formats::Schedule(compilation.texts));
        fusion.title = "Frame " + programs.log->frames[compilation.frame].id;
        fusion.gaps.emplace_back("TORCH_LOGS=post_grad_graphs would record the graph that was lowered.");
        programs.all.push_back({std::move(fusion)});
    }
    if (programs.all.empty() && !(programs.log && hasEvents(*programs.log))) {
        throw Error("the files do not say what a compiler fused. Record that with TORCH_LOGS=post_grad_graphs,fusion,"
                    "output_code, or see Fuselens' own kernels with --passes kernels");
    }
    for (Program& program : programs.all)
        program.fusion.title = program.fusion.title.empty() ? titleOf(request) : program.fusion.title;
    return programs;
}

Json jsonOf(const Fusion& fusion)
{
    Json kernels = Json::array(), refusals = Json::array(), merges = Json::array();
    for (const Kernel& kernel : fusion.kernels) {
        kernels.push_back({{"name", kernel.name},
                           {"kind", kernel.kind},
                           {"ops", kernel.operations},
                           {"nodes", kernel.nodes},
                           {"recomputed", kernel.recomputed},
                           {"ranges", kernel.ranges},
                           {"reads", kernel.reads},
                           {"writes", kernel.writes},
                           {"traffic", kernel.traffic ? Json(*kernel.traffic) : Json()},
                           {"body", kernel.body},
                           {"pseudocode", kernel.pseudocode},
                           {"function", kernel.function},
                           {"code", kernel.code},
                           {"sources", kernel.sources}});
    }
    for (const kernels::Refusal& refusal : fusion.refusals)
        refusals.push_back(
            {{"a", refusal.a}, {"b", refusal.b}, {"reason", refusal.reason}, {"explanation", refusal.explanation}});
    for (const auto& [a, b] : fusion.merges)
        merges.push_back({{"a", a}, {"b", b}});
    return {{"title", fusion.title}, {"compiler", fusion.compiler}, {"kernels", kernels},
            {"merges", merges},      {"refusals", refusals},        {"gaps", fusion.gaps}};
}

void printIndented(const std::string& text)
{
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        end = std::min(text.find('\n', start), text.size());
        printLine("        " + text.substr(start, end - start));
    }
}

void printDetails(const Kernel& kernel)
{
    for (const auto& [label, items] :
         {std::pair("Recomputes", kernel.recomputed), {"Reads", kernel.reads}, {"Writes", kernel.writes}}) {
        if (!items.empty())
            printLine(fmt::format("      {}: {}", label, fmt::join(items, ", ")));
    }
    for (const std::string& source : kernel.sources)
        printLine("      From " + source);
    printIndented(kernel.body.empty() ? kernel.pseudocode : kernel.body);
    if (!kernel.code.empty())
        printLine("      Generated as " + kernel.function + ":");
    printIndented(kernel.code);
}

void printText(const Fusion& fusion, const Invocation& call)
{
    printLine(fmt::format("{}: {} made {}.", fusion.title, fusion.compiler,
                          counted(std::ranges::count_if(fusion.kernels, &Kernel::runs), "kernel")));
    const std::vector<std::string> chosen = call.values("kernel");
    for (const Kernel& kernel : fusion.kernels) {
        if (chosen.empty() ? !kernel.runs() : std::ranges::count(chosen, kernel.name) == 0)
            continue;
        const std::vector<std::string>& nodes = kernel.work.empty() ? kernel.nodes : kernel.work;
        printLine(fmt::format("  {:<22} {:<10} {:>9}  {}{}", kernel.name, kernel.kind,
                              kernel.traffic ? scaled(*kernel.traffic, "B") : "",
                              nodes.empty() ? kernel.function : listed(nodes, 8),
                              kernel.ranges.empty() ? "" : "  (" + kernel.ranges + ")"));
        if (!chosen.empty() || call.has("verbose"))
            printDetails(kernel);
    }
    std::map<std::string, std::vector<const kernels::Refusal*>> byReason;
    for (const kernels::Refusal& refusal : fusion.refusals)
        byReason[refusal.reason].push_back(&refusal);
    for (const auto& [reason, refusals] : byReason) {
        std::vector<std::string> pairs;
        for (const kernels::Refusal* refusal : refusals)
            pairs.push_back(refusal->a + " with " + refusal->b);
        printLine(fmt::format("  Not fused: {}", listed(pairs, call.has("verbose") ? pairs.size() : 3)));
        printLine(fmt::format("      {}{}", reason,
                              refusals.front()->explanation.empty() ? "" : ". " + refusals.front()->explanation));
    }
    for (const std::string& gap : fusion.gaps)
        printLine("  " + gap);
}

Json reportComparison(const Fusion& first, const Fusion& second, bool asJson)
{
    const kernels::Comparison comparison = kernels::compare(first, second);
    if (!asJson) {
        printLine(fmt::format("{}: {} alike. {} moves {}, and {} {}.", first.title, counted(comparison.alike, "kernel"),
                              first.compiler, scaled(comparison.traffic[0], "B"), second.compiler,
                              scaled(comparison.traffic[1], "B")));
    }
    Json differences = Json::array();
    for (const kernels::Disagreement& each : comparison.disagreements) {
        Json& sides = differences.emplace_back(Json::array());
        for (const std::size_t side : {0, 1}) {
            const Fusion& fusion = side == 0 ? first : second;
            Json groups = Json::array();
            for (const std::size_t index : each.kernels[side])
                groups.push_back(fusion.kernels[index].work);
            sides.push_back({{"kernels", groups}, {"traffic", each.traffic[side]}});
            if (!asJson)
                printLine((side == 0 ? "- " : "  ") + describe(fusion, each.kernels[side], each.traffic[side]));
        }
    }
    return {{"alike", comparison.alike}, {"traffic", comparison.traffic}, {"differences", differences}};
}

Exit listKernels(const Invocation& call)
{
    trace::Request request = call.request();
    request.fusionLog = call.has("log") ? readFile(call.value("log")) : "";
    Programs programs = programsIn(call, request);
    const std::string against = call.value("against");
    Programs others;
    if (!against.empty() && against != "kernels")
        others = programsIn(call, {.paths = {against}, .graph = call.request().graph});
    Json graphs = Json::array();
    for (std::size_t index = 0; index < programs.all.size(); ++index) {
        auto& [fusion, trace] = programs.all[index];
        graphs.push_back(call.json() ? jsonOf(fusion) : Json::object());
        if (against.empty()) {
            if (!call.json())
                printText(fusion, call);
            continue;
        }
        if (against == "kernels" ? !trace : index >= others.all.size())
            throw Error(fmt::format("there is no graph to compare {} with", fusion.title));
        Fusion other = against == "kernels" ? kernels::ownFusionOf(trace, call.progress()) : others.all[index].fusion;
        if (other.compiler == fusion.compiler)
            other.compiler = against;
        graphs.back()["comparison"] = reportComparison(fusion, other, call.json());
    }
    if (call.json())
        printJson({{"graphs", std::move(graphs)}, {"frames", framesJson(programs.log.get())}});
    else
        printFrames(programs.log.get());
    return Exit::Fine;
}

} // namespace

Command kernelsCommand()
{
    const Options own{{"kernel", "NAME", "Show this kernel's buffers, source lines, loop body and code"},
                      {"log", "FILE", "XLA's fusion log, if it does not lie beside the folder"},
                      {"verbose", "", "Show those for every kernel", 'v'},
                      {"against", "PATH", "Compare with another fusion of the graph; 'kernels' is Fuselens' own"}};
    return {.name = "kernels",
            .operands = "PATH",
            .summary = "List the kernels that Inductor or XLA made, and why others were not fused",
            .options = own + passOptions() + readingOptions(),
            .run = listKernels};
}

} // namespace fuselens::app
