#include "core/base/files.h"

#include "core/base/error.h"

#include <QFile>
#include <QFileInfo>
#include <QSaveFile>

#include <array>
#include <cstdio>
#include <filesystem>

namespace fuselens {

namespace {

/// Protocol buffers stop at 2 GiB, and so does every other file that is read whole.
constexpr qint64 largestFile = qint64{2} << 30;

} // namespace

std::string readFile(const std::string& path)
{
    QFile file(QString::fromStdString(path));
    if (QFileInfo(file).isDir())
        throw Error({path}, "this is a folder, not a file");
    if (!(path == "-" ? file.open(stdin, QIODevice::ReadOnly) : file.open(QIODevice::ReadOnly)))
        throw Error({path}, "cannot open: " + file.errorString().toStdString());

    const auto requireRoom = [&](qint64 size) {
        if (size > largestFile)
            throw Error({path}, "the file is past the limit of 2 GiB");
    };
    requireRoom(file.size());
    std::string bytes;
    bytes.reserve(static_cast<std::size_t>(file.size()));
    std::array<char, 1 << 16> buffer{};
    while (const qint64 count = file.read(buffer.data(), buffer.size())) {
        if (count < 0)
            throw Error({path}, "cannot read: " + file.errorString().toStdString());
        requireRoom(static_cast<qint64>(bytes.size()) + count);
        bytes.append(buffer.data(), static_cast<std::size_t>(count));
    }
    return bytes;
}

void writeFile(const std::string& path, std::string_view bytes)
{
    if (path == "-") {
        if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() || std::fflush(stdout) != 0)
            throw Error("cannot write to standard output");
        return;
    }
    QSaveFile file(QString::fromStdString(path));
    const auto size = static_cast<qint64>(bytes.size());
    // commit() alone does not notice that the last buffered bytes found no room.
    if (!file.open(QIODevice::WriteOnly) || file.write(bytes.data(), size) != size || !file.flush() || !file.commit())
        throw Error({path}, "cannot save: " + file.errorString().toStdString());
}

void makeFolder(const std::string& path)
{
    std::error_code failure;
    std::filesystem::create_directories(path, failure);
    if (failure)
        throw Error({path}, "cannot make the folder: " + failure.message());
}

} // namespace fuselens
