#include "core/base/file_system.h"

#include "core/base/error.h"

#include <QCryptographicHash>
#include <QString>
#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace fuselens {

namespace {

/// U+EF80 to U+EFFF stand for the bytes from 0x80 to 0xFF. In UTF-8 they begin EE BE and EE BF.
bool startsWithEscape(std::string_view text)
{
    return text.size() >= 3 && (text.starts_with("\xEE\xBE") || text.starts_with("\xEE\xBF"));
}

/// The length of the character that `text` begins with; 0 if that is not UTF-8.
std::size_t characterLength(std::string_view text)
{
    const auto first = static_cast<unsigned char>(text.front());
    const std::size_t length = first < 0x80 ? 1 : first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
    const std::string character(text.substr(0, length));
    return length == 1 || QString::fromStdString(character).toStdString() == character ? length : 0;
}

} // namespace

std::string escapedPath(std::string_view path)
{
    std::string text;
    while (!path.empty()) {
        const std::size_t length = startsWithEscape(path) ? 0 : characterLength(path);
        const auto byte = static_cast<unsigned char>(path.front());
        if (length == 0)
            text += {'\xEE', static_cast<char>(0xBC | (byte >> 6)), static_cast<char>(0x80 | (byte & 0x3F))};
        text += path.substr(0, length);
        path.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return text;
}

std::string unescapedPath(std::string_view text)
{
    std::string path;
    while (!text.empty()) {
        const bool isEscape = startsWithEscape(text);
        path += isEscape ? static_cast<char>(((text[1] & 3) << 6) | (text[2] & 0x3F)) : text.front();
        text.remove_prefix(isEscape ? 3 : 1);
    }
    return path;
}

void readPieces(const std::string& path, std::uint64_t offset, std::uint64_t length,
                const std::function<void(std::string_view)>& take)
{
    constexpr std::uint64_t largestPiece = 1 << 20;
    std::ifstream file(path, std::ios::binary);
    if (!file)
        throw Error({path}, "cannot open: " + std::generic_category().message(errno));
    file.seekg(static_cast<std::streamoff>(offset));
    for (std::string piece; length > 0; length -= piece.size()) {
        piece.resize(std::min(largestPiece, length));
        if (!file.read(piece.data(), std::ssize(piece)))
            throw Error({path}, "the file is too short for the data that it should hold");
        take(piece);
    }
}

std::string digestOfFile(const std::string& path)
{
    QCryptographicHash hash(QCryptographicHash::Sha1);
    readPieces(path, 0, static_cast<std::uint64_t>(stampOf(path).value_or(FileStamp()).size),
               [&](std::string_view piece) { hash.addData(QByteArrayView(piece.data(), std::ssize(piece))); });
    return hash.result().toHex().toStdString();
}

std::optional<FileStamp> stampOf(const std::string& path)
{
    struct stat status = {};
    if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
        return std::nullopt;
    return FileStamp{status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

TemporaryFolder::TemporaryFolder()
{
    std::error_code failure;
    path_ = (std::filesystem::temp_directory_path(failure) / "fuselens-XXXXXX").string();
    if (!failure && ::mkdtemp(path_.data()) == nullptr)
        failure.assign(errno, std::generic_category());
    if (failure)
        throw Error("cannot make a temporary folder: " + failure.message());
}

TemporaryFolder::~TemporaryFolder()
{
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

} // namespace fuselens
