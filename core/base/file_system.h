#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

/// A path is bytes, which need not be UTF-8.
namespace fuselens {

/// UTF-8 that stands for `path` without loss, for Qt to hold: a stray byte becomes a character of private use.
std::string escapedPath(std::string_view path);
std::string unescapedPath(std::string_view text);

/// Passes a stretch of a file to `take`, a piece at a time. Throws Error, also if the file is too short.
void readPieces(const std::string& path, std::uint64_t offset, std::uint64_t length,
                const std::function<void(std::string_view)>& take);

/// A hash of the file's content, as hexadecimal digits. Throws Error.
std::string digestOfFile(const std::string& path);

/// Differs once a file has been written or replaced.
struct FileStamp {
    std::uint64_t inode = 0;
    std::int64_t size = 0, seconds = 0, nanoseconds = 0;

    bool operator==(const FileStamp&) const = default;
};

/// Nothing unless `path` is a regular file.
std::optional<FileStamp> stampOf(const std::string& path);

/// A new folder among the temporary files, which is removed with all that it holds.
class TemporaryFolder {
public:
    /// Throws Error.
    TemporaryFolder();
    ~TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    const std::string& path() const { return path_; }

private:
    std::string path_;
};

} // namespace fuselens
