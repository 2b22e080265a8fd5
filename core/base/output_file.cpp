#include "core/base/output_file.h"

#include "core/base/error.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <filesystem>
#include <optional>
#include <random>
#include <utility>

namespace fuselens {

namespace {

namespace fs = std::filesystem;

thread_local FileTransaction* outermost = nullptr;

[[noreturn]] void fail(const std::string& path, int code = errno)
{
    const std::string reason = code == ENOSPC ? "the disk is full" : std::generic_category().message(code);
    throw Error({path == "-" ? "standard output" : path}, "cannot save: " + reason);
}

/// Where the links from a path end, even if nothing is there yet.
struct Destination {
    fs::path path;
    std::optional<int> descriptor{}; ///< If they lead to one of this process's own.
};

Destination destinationOf(const std::string& path)
{
    constexpr int mostLinks = 40;
    if (path == "-")
        return {path, STDOUT_FILENO};
    std::error_code ignored;
    fs::path end = path;
    for (int links = 0; fs::is_symlink(end, ignored) && links < mostLinks; ++links) {
        const std::string name = end.filename().string();
        if (int number = 0; fs::equivalent(end.parent_path(), "/proc/self/fd", ignored)
            && std::from_chars(name.data(), name.data() + name.size(), number).ec == std::errc())
            return {end, number};
        end = end.parent_path() / fs::read_symlink(end, ignored);
    }
    return {end};
}

/// Hidden, so that it is not taken for a dump by whoever watches the folder.
std::string temporaryBeside(const fs::path& target)
{
    std::random_device random;
    return (target.parent_path() / fmt::format(".fuselens-{:08x}{:08x}.tmp", random(), random())).string();
}

/// While it lives, a closed pipe or a limit on file sizes fails a write instead of ending the process.
class HeldSignals {
public:
    HeldSignals()
    {
        sigemptyset(&held_);
        sigaddset(&held_, SIGPIPE);
        sigaddset(&held_, SIGXFSZ);
        pthread_sigmask(SIG_BLOCK, &held_, &before_);
    }
    ~HeldSignals()
    {
        const timespec now{};
        sigtimedwait(&held_, nullptr, &now);
        pthread_sigmask(SIG_SETMASK, &before_, nullptr);
    }
    HeldSignals(const HeldSignals&) = delete;
    HeldSignals& operator=(const HeldSignals&) = delete;

private:
    sigset_t held_{}, before_{};
};

} // namespace

bool isStream(const std::string& path)
{
    std::error_code ignored;
    return fs::is_other(path, ignored) || destinationOf(path).descriptor;
}

OutputFile::OutputFile(std::string path) : path_(std::move(path))
{
    const Destination destination = destinationOf(path_);
    target_ = destination.path.string();
    struct stat old = {};
    const bool exists = ::stat(path_.c_str(), &old) == 0;
    if (destination.descriptor) {
        descriptor_ = ::fcntl(*destination.descriptor, F_DUPFD_CLOEXEC, 0);
    } else if (exists && !S_ISREG(old.st_mode)) {
        descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY);
    } else if (exists ? ::access(path_.c_str(), W_OK) == 0 : errno == ENOENT && !path_.empty()) {
        temporary_ = temporaryBeside(target_);
        descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, DEFFILEMODE);
        if (descriptor_ >= 0 && exists)
            ::fchmod(descriptor_, old.st_mode & ACCESSPERMS);
    }
    if (descriptor_ < 0)
        fail(path_);
}

OutputFile::~OutputFile()
{
    if (descriptor_ >= 0)
        ::close(descriptor_);
    if (!temporary_.empty())
        ::unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes)
{
    const HeldSignals held;
    size_ += bytes.size();
    while (!bytes.empty()) {
        const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR)
            fail(path_);
        bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    }
}

void OutputFile::makeExecutable()
{
    std::error_code ignored;
    fs::permissions(temporary_, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add, ignored);
}

void OutputFile::commit()
{
    // Some file systems report a full disk only here.
    if ((!temporary_.empty() && ::fsync(descriptor_) != 0 && errno != EINVAL)
        || ::close(std::exchange(descriptor_, -1)) != 0)
        fail(path_);
    if (temporary_.empty())
        return;
    FileTransaction transaction;
    outermost->changes_.push_back({path_, target_, std::exchange(temporary_, {})});
    transaction.commit();
}

FileTransaction::FileTransaction()
{
    if (outermost == nullptr)
        outermost = this;
}

FileTransaction::~FileTransaction()
{
    for (const Change& change : changes_)
        ::unlink(change.temporary.c_str());
    if (outermost == this)
        outermost = nullptr;
}

void FileTransaction::remove(const std::string& path)
{
    (outermost != nullptr ? outermost : this)->changes_.push_back({path, path, {}});
}

void FileTransaction::commit()
{
    std::vector<std::string> backups; // For each change so far; empty where there was no file.
    const auto apply = [&](const Change& change) {
        const char* target = change.target.c_str();
        std::string& backup = backups.emplace_back(temporaryBeside(change.target));
        const bool isRemoval = change.temporary.empty();
        // A second link leaves the old file in place meanwhile, but not every file system has links.
        if ((isRemoval || ::link(target, backup.c_str()) != 0) && ::rename(target, backup.c_str()) != 0) {
            if (errno != ENOENT)
                return false;
            backup.clear();
        }
        return isRemoval || ::rename(change.temporary.c_str(), target) == 0;
    };
    const auto failed = std::ranges::find_if_not(changes_, apply);
    const int code = errno;
    for (std::size_t index = backups.size(); index-- > 0;) {
        const char* target = changes_[index].target.c_str();
        if (failed == changes_.end()
            || (backups[index].empty() ? ::unlink(target) : ::rename(backups[index].c_str(), target)) == 0)
            ::unlink(backups[index].c_str());
    }
    if (failed != changes_.end())
        fail(failed->path, code);
    changes_.clear();
    if (outermost == this)
        outermost = nullptr;
}

} // namespace fuselens
