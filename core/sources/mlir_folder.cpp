#include "core/sources/mlir_folder.h"

#include "core/base/files.h"
#include "core/formats/gzip.h"

#include <QDirIterator>
#include <QRegularExpression>

#include <map>

namespace fuselens::trace {

Series seriesOfLog(const std::shared_ptr<const formats::mlir::PassLog>& log, std::size_t first)
{
    Series series;
    for (std::size_t index = first; index < log->dumps().size(); ++index) {
        const formats::mlir::PassLog::Dump& dump = log->dumps()[index];
        series.dumps.push_back({dump.pass,
                                [log, index](const Progress& progress) { return log->graphAt(index, progress); },
                                {},
                                dump.function.empty() ? "" : "@" + dump.function});
    }
    return series;
}

std::shared_ptr<const formats::mlir::PassLog> logOfTree(const std::string& folder, const Progress& progress)
{
    // The dump of a function has first the number of the last pass on its module, and then its own.
    static const QRegularExpression form(R"(^(\d+)_(?:(\d+)_)?(.+)\.mlir(?:\.gz)?$)");
    const QDir top(QString::fromStdString(folder));
    const QStringList modules = top.entryList({"builtin_module_*"}, QDir::Dirs);
    if (modules.size() != 1 && !QDir(top.absolutePath()).dirName().startsWith("builtin_module_"))
        return nullptr;
    std::map<std::tuple<qlonglong, QString, qlonglong>, std::pair<std::string, std::string>> files;
    for (QDirIterator entry(modules.size() == 1 ? top.filePath(modules.front()) : top.path(), QDir::Files,
                            QDirIterator::Subdirectories);
         entry.hasNext();) {
        const QFileInfo file = entry.nextFileInfo();
        if (const QRegularExpressionMatch match = form.match(file.fileName()); match.hasMatch())
            files[{match.captured(1).toLongLong(), match.hasCaptured(2) ? file.path() : QString(),
                   match.captured(2).toLongLong()}] = {match.captured(3).toStdString(), file.filePath().toStdString()};
    }
    std::string text;
    for (const auto& [place, file] : files) {
        progress.check();
        std::string dump = readFile(file.second);
        dump = formats::isGzip(dump) ? formats::gunzip(dump, progress).bytes : dump;
        text += (formats::mlir::looksLikePassLog(dump) ? "" : formats::mlir::bannerAfter(file.first)) + dump + "\n";
    }
    return files.empty() ? nullptr : std::make_shared<const formats::mlir::PassLog>(std::move(text));
}

} // namespace fuselens::trace
