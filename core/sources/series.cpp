#include "core/sources/series.h"

#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/formats/formats.h"
#include "core/sources/inductor_files.h"
#include "core/sources/mlir_folder.h"
#include "core/sources/phases.h"
#include "core/sources/recording.h"
#include "core/sources/xla_folder.h"

#include <QRegularExpression>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace fuselens::trace {

namespace {

namespace fs = std::filesystem;

constexpr std::string_view digits = "0123456789";

QString fileNameOf(const fs::path& path)
{
    return QString::fromStdString(path.filename().string());
}

/// The file's name without the endings that only tell its format.
QString stemOf(const fs::path& path)
{
    static const QRegularExpression endings(
        R"((?<=.)(\.(graph|code|readable|export|module|tabular|fx|txt|py|log|ir|hlo|mlir|expect|onnx|pt2|flg|gz))+$)");
    return fileNameOf(path).remove(endings);
}

bool isNumbered(const fs::path& path)
{
    return stemOf(path).toStdString().find_first_of(digits) != std::string::npos;
}

bool mayBeDump(const fs::path& path)
{
    static const QRegularExpression other(
        R"(^\.|~$|[._](npy|npz|pb|data|bin|json|ya?ml|md|sh|html|png|svg|pdf|dot|pyc|swp|tmp)$)");
    return !other.match(fileNameOf(path)).hasMatch();
}

/// "03_fold_bn" gives "fold_bn", and so does "resnet-03-fold_bn" if every file begins "resnet-".
std::vector<std::string> passNamesOf(const std::vector<std::string>& paths)
{
    static const QRegularExpression numbered(R"(^(\D*)\d+[-_. ]+(.+)$)");
    std::vector<std::string> stems;
    std::vector<std::string> names;
    std::optional<QString> prefix;
    for (const std::string& path : paths) {
        const QString stem = stemOf(path);
        stems.push_back(stem.toStdString());
        const QRegularExpressionMatch match = numbered.match(stem);
        if (match.hasMatch() && !prefix)
            prefix = match.captured(1);
        names.push_back(match.hasMatch() && prefix == match.captured(1) ? match.captured(2).toStdString()
                                                                        : stems.back());
    }
    const bool tellsNothing = std::ranges::count(names, names.front()) == std::ssize(names);
    return tellsNothing ? stems : names;
}

NamedDump dumpAt(std::string name, const std::string& path)
{
    return {std::move(name), [path](const Progress& progress) {
                formats::Dump dump = formats::readPath(path, progress);
                if (dump.passLog && dump.passLog->dumps().size() > 1)
                    throw Error({path}, "this is the log of a whole pipeline, and no single dump; open it by itself");
                return std::move(dump.graphs.front().graph);
            }};
}

std::string dataFolderIn(const fs::path& folder)
{
    for (const char* name : {"data", "test_data_set_0", "inputs"}) {
        if (std::error_code ignored; fs::is_directory(folder / name, ignored))
            return (folder / name).string();
    }
    return {};
}

Series seriesOf(const std::vector<std::string>& paths)
{
    Series series{.dataFolder = dataFolderIn(fs::path(paths.front()).parent_path())};
    const std::vector<std::string> names = passNamesOf(paths);
    for (std::size_t i = 0; i < paths.size(); ++i)
        series.dumps.push_back(dumpAt(names[i], paths[i]));
    return series;
}

std::vector<Series> programsAmong(const std::vector<std::string>& paths, const Progress& progress)
{
    return mayMixPhases(paths) ? splitIntoPhases(seriesOf(paths), paths, progress) : std::vector{seriesOf(paths)};
}

std::vector<std::string> inRunOrder(std::vector<std::string> paths)
{
    if (paths.size() > 2 && std::ranges::is_sorted(paths))
        std::ranges::sort(paths, naturallyLess);
    return paths;
}

struct Listing {
    std::vector<std::string> files, folders;
};

Listing list(const fs::path& folder)
{
    Listing listing;
    std::error_code failure;
    for (fs::directory_iterator entry(folder, failure), end; !failure && entry != end; entry.increment(failure)) {
        std::error_code ignored;
        if (entry->is_directory(ignored) && !entry->is_symlink(ignored))
            listing.folders.push_back(entry->path().string());
        else if (entry->is_regular_file(ignored) && mayBeDump(entry->path()))
            listing.files.push_back(entry->path().string());
    }
    if (failure)
        throw Error({folder.string()}, failure.message());
    std::ranges::sort(listing.files, naturallyLess);
    std::ranges::sort(listing.folders, naturallyLess);
    return listing;
}

/// Inductor keeps each graph in a folder of its own, a few levels below torch_compile_debug.
void findInductorSeries(const fs::path& folder, int depth, std::vector<Series>& found,
                        std::vector<std::string>& passedOver)
{
    const Listing listing = list(folder);
    Series series{.title = (folder / "").parent_path().filename().string()};
    std::vector<std::string> others;
    for (const std::string& path : listing.files) {
        const std::string name = fs::path(path).filename().string();
        if (name == "fx_graph_readable.py" || name == "fx_graph_transformed.py")
            series.dumps.push_back(dumpAt(name == "fx_graph_readable.py" ? "readable" : "transformed", path));
        else if (!isScheduleFile(name) && name != "fx_graph_runnable.py")
            others.push_back(name);
    }
    series.schedule = scheduleInFolder(folder.string());
    for (const char* name : {"ir_post_fusion.txt", "ir_pre_fusion.txt"}) {
        if (std::error_code ignored; series.dumps.empty() && fs::is_regular_file(folder / name, ignored))
            series.dumps.push_back(dumpAt(std::string(formats::schedulerGraphTitle), (folder / name).string()));
    }
    if (!series.dumps.empty()) {
        found.push_back(std::move(series));
        passedOver.insert(passedOver.end(), others.begin(), others.end());
    } else if (depth > 0) {
        for (const std::string& inner : listing.folders)
            findInductorSeries(inner, depth - 1, found, passedOver);
    }
}

Series recordingIn(const std::string& folder)
{
    Series series = readRecording(folder);
    series.title = fs::path(folder).filename().string();
    series.schedule = scheduleInFolder(folder);
    return series;
}

/// fuselens.record_compile makes a recording of each program, in a folder of its own.
std::vector<Series> compiledProgramsIn(const std::string& folder)
{
    std::vector<Series> found;
    const Listing listing = list(folder);
    for (const std::string& inner : listing.folders) {
        if (isRecording(inner)
            && std::ranges::none_of(listing.files, [](const std::string& path) { return isNumbered(path); }))
            found.push_back(recordingIn(inner));
    }
    return found;
}

} // namespace

bool naturallyLess(std::string_view a, std::string_view b)
{
    const auto take = [](std::string_view& text) {
        for (const std::string_view word : {"before", "after"}) {
            if (text.starts_with(word)) {
                text.remove_prefix(word.size());
                return std::tuple('a', std::size_t{word == "before" ? 1U : 2U}, std::string_view());
            }
        }
        std::string_view number = text.substr(0, text.find_first_not_of(digits));
        const char first = number.empty() ? text.front() : '0';
        text.remove_prefix(std::max<std::size_t>(number.size(), 1));
        number.remove_prefix(std::min(number.find_first_not_of('0'), number.size()));
        return std::tuple(first, number.size(), number);
    };
    std::string_view restA = a;
    std::string_view restB = b;
    while (!restA.empty() && !restB.empty()) {
        if (const auto order = take(restA) <=> take(restB); order != 0)
            return order < 0;
    }
    return restA.empty() == restB.empty() ? a < b : restA.empty();
}

std::vector<Series> seriesInFolder(const std::string& folder, std::vector<std::string>& notices,
                                   const Progress& progress)
{
    if (isRecording(folder))
        return {recordingIn(folder)};
    if (std::vector<Series> compiled = compiledProgramsIn(folder); !compiled.empty())
        return compiled;
    if (const auto log = logOfTree(folder, progress)) {
        std::ranges::copy(log->notices(), std::back_inserter(notices));
        return {seriesOfLog(log)};
    }

    constexpr int inductorDepth = 3;
    Listing listing = list(folder);
    if (std::vector<Series> modules = xlaSeriesAmong(listing.files); !modules.empty()) {
        // The inputs and the log are taken to be those of the main module.
        modules.front().dataFolder = dataFolderIn(folder);
        addFusionLog(modules.front(), fusionLogNear(folder, progress));
        return modules;
    }
    const bool hasNumbered =
        std::ranges::any_of(listing.files, [](const std::string& path) { return isNumbered(path); });
    std::vector<Series> found;
    std::vector<std::string> passedOver;
    findInductorSeries(folder, hasNumbered ? 0 : inductorDepth, found, passedOver);
    if (found.empty()) {
        std::erase_if(listing.files, [&](const std::string& path) {
            if (!hasNumbered || isNumbered(path))
                return false;
            passedOver.push_back(fs::path(path).filename().string());
            return true;
        });
        if (listing.files.empty())
            throw Error({folder}, "the folder holds no dumps");
        found = programsAmong(listing.files, progress);
        if (listing.files.size() == 1)
            found.front().onlyFile = listing.files.front();
    }
    std::ranges::sort(passedOver);
    passedOver.erase(std::unique(passedOver.begin(), passedOver.end()), passedOver.end());
    if (!passedOver.empty())
        notices.push_back(fmt::format("Passed over {}, as no part of the pipeline.", listed(passedOver)));
    return found;
}

Series seriesOfFiles(std::vector<std::string> paths)
{
    return seriesOf(inRunOrder(std::move(paths)));
}

std::vector<Series> seriesAmongFiles(std::vector<std::string> paths, const Progress& progress)
{
    if (std::vector<Series> modules = paths.size() > 2 ? xlaSeriesAmong(paths) : std::vector<Series>();
        !modules.empty())
        return modules;
    paths = inRunOrder(std::move(paths));
    return paths.size() > 2 ? programsAmong(paths, progress) : std::vector{seriesOf(paths)};
}

} // namespace fuselens::trace
