#include "core/sources/xla_folder.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/formats/formats.h"
#include "core/formats/gzip.h"
#include "core/formats/hlo/fusion_log.h"

#include <QRegularExpression>

#include <algorithm>
#include <filesystem>

namespace fuselens::trace {

namespace fs = std::filesystem;

std::vector<Series> xlaSeriesAmong(const std::vector<std::string>& files)
{
    // A side file has more after "optimizations", as "-buffer-assignment.txt" does.
    static const QRegularExpression form(
        R"(^(module_\d+\.(.+?))\.(?:(before_optimizations)|(\d{4,})\.(.+?)\.after_(.+?)(?:\.before_.+?)?|)"
        R"(((?:sm_[\d.a-z]+_|gfx\w+_|[a-z]+_)*after_optimizations))\.txt(?:\.gz)?$)");
    struct Module {
        std::map<std::int64_t, NamedDump> dumps;
        std::string title;
        std::uintmax_t largest = 0;
    };
    std::map<QString, Module> modules;
    for (const std::string& path : files) {
        const QRegularExpressionMatch match = form.match(QString::fromStdString(fs::path(path).filename().string()));
        if (!match.hasMatch())
            continue;
        Module& module = modules[match.captured(1)];
        const bool isPass = match.hasCaptured(4);
        const std::int64_t place = isPass ? match.captured(4).toLongLong()
            : match.hasCaptured(3)        ? -1
                                          : std::numeric_limits<std::int64_t>::max();
        const QString name = isPass ? match.captured(6) : match.hasCaptured(3) ? match.captured(3) : match.captured(7);
        const auto read = [path](const Progress& progress) {
            return formats::readPath(path, progress).graphs.front().graph;
        };
        module.dumps[place] = {name.toStdString(), read, {}, match.captured(5).replace('_', ' ').toStdString()};
        module.title = match.captured(1).toStdString();
        std::error_code failure;
        const std::uintmax_t size = fs::file_size(path, failure);
        module.largest = std::max(module.largest, failure ? 0 : size);
    }
    std::vector<Module*> bySize;
    for (auto& [name, module] : modules)
        bySize.push_back(&module);
    std::ranges::stable_sort(bySize, std::greater(), &Module::largest);
    std::vector<Series> found;
    for (Module* module : bySize) {
        found.push_back({module->title});
        for (auto& [place, dump] : module->dumps)
            found.back().dumps.push_back(std::move(dump));
    }
    return found;
}

std::string fusionLogNear(const std::string& folder, const Progress& progress)
{
    static const QRegularExpression likely(R"((fusion|xla|vlog).*\.(log|txt)(\.gz)?$)");
    for (const fs::path& place : {fs::path(folder), fs::path(folder) / ".."}) {
        std::error_code failure;
        for (fs::directory_iterator entry(place, failure), end; !failure && entry != end; entry.increment(failure)) {
            const std::string name = entry->path().filename().string();
            if (name.starts_with("module_") || !likely.match(QString::fromStdString(name)).hasMatch()
                || !entry->is_regular_file(failure))
                continue;
            try {
                std::string text = readFile(entry->path().string());
                text = formats::isGzip(text) ? formats::gunzip(text, progress).bytes : text;
                if (formats::hlo::looksLikeFusionLog(text))
                    return text;
            } catch (const Error&) {
                continue; // Nobody asked for this file.
            }
        }
    }
    return {};
}

void addFusionLog(Series& series, std::string_view text)
{
    const formats::hlo::FusionLog log(text);
    for (NamedDump& dump : series.dumps) {
        if (dump.name != "fusion")
            continue;
        for (const formats::hlo::FusionLog::Refusal& refusal : log.refusals)
            dump.remarks.push_back(
                {refusal.guard, {refusal.producer, refusal.consumer}, refusal.producer, refusal.sentence});
        for (const auto& [root, producers] : log.merges) {
            dump.remarks.push_back({std::string(mergeGuard), producers, root, {}});
            dump.remarks.back().nodes.push_back(root);
        }
    }
}

} // namespace fuselens::trace
