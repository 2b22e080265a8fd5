#include "app/command.h"

#include "app/terminal.h"
#include "core/base/error.h"
#include "core/base/file_system.h"
#include "core/base/files.h"
#include "core/base/output_file.h"
#include "core/base/wording.h"
#include "core/editing/renewal.h"

#include <QCommandLineParser>
#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <filesystem>

namespace fuselens::app {

namespace {

/// A word may be a path, which need not be UTF-8.
QString qt(std::string_view text)
{
    return QString::fromStdString(escapedPath(text));
}

std::vector<std::string> standard(const QStringList& texts)
{
    std::vector<std::string> converted;
    for (const QString& text : texts)
        converted.push_back(unescapedPath(text.toStdString()));
    return converted;
}

std::map<std::string, std::string> pairsOf(const Invocation& call, std::string_view option, std::string_view example)
{
    std::map<std::string, std::string> pairs;
    for (const std::string& text : call.values(option)) {
        const std::size_t equals = text.find('=');
        if (equals == 0 || equals == std::string::npos)
            throw Error(fmt::format("--{} takes a pair such as {}, not '{}'", option, example, text));
        pairs[text.substr(0, equals)] = text.substr(equals + 1);
    }
    return pairs;
}

template <typename Number> Number numberIn(const std::string& text, std::string_view option, std::string_view what)
{
    Number number = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (failure != std::errc() || end != text.data() + text.size() || !(number >= 0) || !std::isfinite(number))
        throw Error(fmt::format("--{} takes {}, not '{}'", option, what, text));
    return number;
}

trace::Declarations declarationsOf(const Invocation& call)
{
    trace::Declarations declarations{pairsOf(call, "type", "x=f32[2,3]"), pairsOf(call, "module", "conv1=Conv2d")};
    for (const auto& [name, size] : pairsOf(call, "dim", "s27=128"))
        declarations.sizes[name] = numberIn<std::int64_t>(size, "dim", "a whole number for a size");
    if (call.has("define"))
        declarations.definitions = readFile(call.value("define"));
    return declarations;
}

trace::JudgingOptions judgingOf(const Invocation& call)
{
    const auto real = [&](std::string_view option) {
        return call.has(option)
            ? std::optional(numberIn<double>(call.value(option), option, "a number that is not negative"))
            : std::nullopt;
    };
    const std::vector<std::string> efforts{"quick", "normal", "thorough"};
    const auto effort = std::ranges::find(efforts, call.has("effort") ? call.value("effort") : "normal");
    if (effort == efforts.end())
        throw Error(unknownName("effort", call.value("effort"), efforts));
    return {.effort = static_cast<trace::Effort>(effort - efforts.begin()),
            .strict = call.has("strict"),
            .keepGoing = call.has("keep-going"),
            .tolerance = {real("rtol"), real("atol"), real("min-sqnr")}};
}

std::optional<std::size_t> bytesOf(std::optional<std::size_t> mebibytes)
{
    constexpr std::size_t mebibyte = std::size_t{1} << 20;
    return mebibytes
        ? std::optional(std::min(*mebibytes, std::numeric_limits<std::size_t>::max() / mebibyte) * mebibyte)
        : std::nullopt;
}

} // namespace

Options operator+(Options a, const Options& b)
{
    a.insert(a.end(), b.begin(), b.end());
    return a;
}

const Options& readingOptions()
{
    static const Options options{
        {"graph", "N", "Take this graph, counted from 0, of a file that holds several"},
        {"inputs", "DIR", "Take values, and with them types, from NAME.npy, N.npy, .npz or input_N.pb files"},
        {"type", "NAME=TYPE", "Declare a value's type: x=f32[2,3]; the shape may be left out"},
        {"module", "NAME=CLASS", "Declare a submodule's class: conv1=Conv2d"},
        {"exec", "NAME=COMMAND", "Define an external pass: mine='python pass.py {in} {out}'"},
        {"exec-timeout", "SECONDS", "Fail an external pass that takes longer than this; 60 by default"},
        {"dim", "NAME=N", "Fix a symbolic size: s27=128"},
        {"define", "FILE", "Give unknown operators a meaning, as .flg functions"},
        {"run-commands", "", "Run the external passes that a workspace holds"},
        {"dtype-spec", "FILE", "Lint against this dtype table, in the format of edge.yaml"},
    };
    return options;
}

const Options& passOptions()
{
    static const Options options{
        {"passes", "LIST", "Run these passes, separated by commas; 'default' is the usual pipeline"},
        {"rules", "FILE", "Replace the table of fuse-patterns"},
        {"ignore-guard", "PASS:GUARD", "Carry out the rewrites that this guard refuses"},
    };
    return options;
}

const Options& seedOptions()
{
    static const Options options{
        {"seed", "N", "Seed the random values that stand in for missing inputs (default 0)"},
        {"memory", "MIB", "Refuse to hold more than this many mebibytes of tensors (default 4096)"},
    };
    return options;
}

const Options& judgingOptions()
{
    static const Options options =
        Options{
            {"strict", "", "Count a caveat as a finding"},
            {"witness", "DIR", "Save the inputs that show the first finding, for --inputs to read"},
            {"effort", "LEVEL", "Search with quick, normal or thorough effort"},
            {"rtol", "X", "Admit a lossy pass whose outputs stay within this relative tolerance"},
            {"atol", "X", "The same, with an absolute tolerance"},
            {"min-sqnr", "DB", "Admit a lossy pass whose outputs keep this signal-to-noise ratio"},
            {"keep-going", "", "Report every bad step"},
        }
        + seedOptions();
    return options;
}

Invocation::Invocation(const Command& command, const std::vector<std::string>& words)
{
    const Options options = command.options + Options{{"json", "", ""}};
    QCommandLineParser parser;
    std::vector<std::string> names;
    for (const Option& option : options) {
        QStringList spellings{qt(option.name)};
        if (option.letter != 0)
            spellings << QChar(option.letter);
        parser.addOption({spellings, QString(), qt(option.valueName)});
        names.push_back(fmt::format("--{}", option.name));
    }
    QStringList arguments{"fuselens"};
    for (const std::string& word : words)
        arguments << qt(word);
    if (!parser.parse(arguments)) {
        const QStringList unknown = parser.unknownOptionNames();
        throw Error(
            unknown.empty()
                ? parser.errorText().toStdString()
                : unknownName("option", (unknown[0].size() > 1 ? "--" : "-") + unknown[0].toStdString(), names));
    }

    operands_ = standard(parser.positionalArguments());
    if (operands_.size() < command.leastOperands || operands_.size() > command.mostOperands)
        throw Error(fmt::format("{} takes {}, and was given {}", command.name,
                                command.operands.empty() ? "no operands" : command.operands,
                                counted(operands_.size(), "operand")));
    for (const Option& option : options) {
        if (parser.isSet(qt(option.name)))
            values_[std::string(option.name)] = standard(parser.values(qt(option.name)));
        else if (option.required)
            throw Error(fmt::format("{} needs --{} {}", command.name, option.name, option.valueName));
    }
}

std::vector<std::string> Invocation::values(std::string_view option) const
{
    const auto found = values_.find(option);
    return found == values_.end() ? std::vector<std::string>() : found->second;
}

std::string Invocation::value(std::string_view option) const
{
    const std::vector<std::string> given = values(option);
    return given.empty() ? std::string() : given.back();
}

std::optional<std::size_t> Invocation::count(std::string_view option) const
{
    if (!has(option))
        return std::nullopt;
    return numberIn<std::size_t>(value(option), option, "a whole number");
}

trace::Request Invocation::request() const
{
    return {.paths = operands_,
            .graph = count("graph"),
            .declarations = declarationsOf(*this),
            .inputsFolder = value("inputs"),
            .dtypeSpec = value("dtype-spec"),
            .passes = value("passes"),
            .externalPasses = values("exec"),
            .externalTimeout = count("exec-timeout"),
            .rulesFile = value("rules"),
            .ignoredGuards = values("ignore-guard"),
            .seed = count("seed"),
            .memoryLimit = bytesOf(count("memory")),
            .runsSavedCommands = has("run-commands"),
            .judging = judgingOf(*this)};
}

trace::Opened Invocation::open(const trace::Request& request) const
{
    trace::Opened opened = trace::open(request, progress_);
    for (const std::string& notice : opened.dump.notices)
        printMessage(notice);
    return opened;
}

trace::Opened Invocation::openToRun(const trace::Request& request) const
{
    trace::Opened opened = open(request);
    if (!opened.withheld.empty())
        throw Unevaluable(fmt::format("this workspace runs external commands; if you trust it, add --run-commands: {}",
                                      listed(opened.withheld, opened.withheld.size())));
    return opened;
}

trace::Opened Invocation::openOneGraph() const
{
    trace::Opened opened = open();
    if (isWorkspace(request()) && !opened.pipeline.stages.empty())
        printMessage("taking the workspace's first graph; 'run' takes it through the stages");
    if (opened.dump.graphs.size() > 1 && !has("graph"))
        printMessage(fmt::format("taking graph {} of {}; --graph N picks another, and 'info' lists them", opened.graph,
                                 counted(opened.dump.graphs.size(), "graph")));
    return opened;
}

void saveOutput(const Invocation& call, const Graph& graph)
{
    const std::string path = call.value("output");
    if (path == "-" && call.json())
        throw Error("the graph and the JSON report cannot both go to standard output");
    const bool namesNoFormat = isStream(path) && !std::filesystem::path(path).has_extension() && !call.has("to");
    formats::save(trace::withTypedOutputs(graph), path, namesNoFormat ? "flg" : call.value("to"));
}

} // namespace fuselens::app
