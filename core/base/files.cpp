#include "core/base/files.h"

#include "core/base/error.h"
#include "core/base/output_file.h"

#include <QFile>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <filesystem>

namespace fuselens {

namespace {

/// Protocol buffers stop at 2 GiB, and so does every other file that is read whole.
constexpr qint64 largestFile = qint64{2} << 30;

/// Qt opens only resources by name, because it cannot spell a path that is not UTF-8.
void open(QFile& file, const std::string& path)
{
    if (path.starts_with(":/")) {
        file.setFileName(QString::fromStdString(path));
        if (!file.open(QIODevice::ReadOnly))
            throw Error({path}, "cannot open: " + file.errorString().toStdString());
        return;
    }
    const int descriptor = path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || !file.open(descriptor, QIODevice::ReadOnly, QFile::AutoCloseHandle))
        throw Error({path}, "cannot open: " + std::generic_category().message(errno));
}

} // namespace

std::string readFile(const std::string& path)
{
    if (std::error_code ignored; path != "-" && std::filesystem::is_directory(path, ignored))
        throw Error({path}, "this is a folder, not a file");
    QFile file;
    open(file, path);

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
            throw Error("cannot write to standard output: " + std::generic_category().message(errno));
        return;
    }
    OutputFile file(path);
    file.write(bytes);
    file.commit();
}

void makeFolder(const std::string& path)
{
    std::error_code failure;
    std::filesystem::create_directories(path, failure);
    if (failure)
        throw Error({path}, "cannot make the folder: " + failure.message());
}

} // namespace fuselens
