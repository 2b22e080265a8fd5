#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// Saving whole or not at all. Whatever fails throws an Error with the system's reason.
namespace fuselens {

/// Whether `path` is written through rather than replaced: "-", a FIFO, a device, or a descriptor such as /dev/fd/63.
bool isStream(const std::string& path);

/// A file that is written piece by piece, and takes the place of `path` only on commit(). It keeps the old file's
/// permissions, and a link keeps leading to it. A stream gets each piece at once.
class OutputFile {
public:
    explicit OutputFile(std::string path);
    ~OutputFile();
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    void write(std::string_view bytes);
    std::uint64_t size() const { return size_; }
    void makeExecutable();
    void commit();

private:
    std::string path_, target_, temporary_;
    int descriptor_ = -1;
    std::uint64_t size_ = 0;
};

/// Saves several files together. While one lives, every file that its thread saves, by OutputFile or writeFile(), waits
/// under a temporary name for commit(). One that is made inside another joins it.
class FileTransaction {
public:
    FileTransaction();
    ~FileTransaction();
    FileTransaction(const FileTransaction&) = delete;
    FileTransaction& operator=(const FileTransaction&) = delete;

    void remove(const std::string& path);
    /// Makes the changes in the order in which they were asked for. If one fails, those before it are undone.
    void commit();

private:
    friend class OutputFile;
    struct Change {
        std::string path;      ///< As the user gave it.
        std::string target;    ///< Where its links lead.
        std::string temporary; ///< Empty for a removal.
    };

    std::vector<Change> changes_;
};

} // namespace fuselens
