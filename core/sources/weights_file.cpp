#include "core/sources/weights_file.h"

#include "core/base/error.h"
#include "core/ir/tensor_data.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>
#include <utility>

namespace fuselens::trace {

namespace {

[[noreturn]] void fail(const std::string& path)
{
    throw Error({path}, "cannot save: " + std::generic_category().message(errno));
}

} // namespace

std::size_t hashOfBytes(const Tensor& tensor, const Progress& progress)
{
    std::size_t hash = 0;
    forEachPiece(tensor, [&](std::string_view piece) {
        progress.check();
        hash = mixHash(hash, std::hash<std::string_view>{}(piece));
    });
    return hash;
}

WeightsFile::~WeightsFile()
{
    if (descriptor_ < 0)
        return;
    ::close(descriptor_);
    ::unlink(path_.c_str());
}

Tensor WeightsFile::store(const Tensor& tensor, const Progress& progress)
{
    const std::optional<FileRange>& range = tensor.fileRange();
    if (range && range->path == path_)
        return tensor;
    const Place place = range ? Place(nullptr, range->path, range->offset, range->length)
                              : Place(tensor.bytes().data(), {}, 0, tensor.bytes().size());
    known_.insert(knownEarlier_.extract(place));
    if (!known_.contains(place)) {
        const std::size_t hash = hashOfBytes(tensor, progress);
        const auto [first, last] = byContent_.equal_range(hash);
        auto same = std::find_if(first, last, [&](const auto& each) { return haveSameBytes(each.second, tensor); });
        if (same == last)
            same = byContent_.emplace(hash, Tensor(tensor.dtype(), tensor.shape(), append(tensor, progress)));
        known_.emplace(place, std::pair(tensor, same->second.fileRange().value()));
    }
    return {tensor.dtype(), tensor.shape(), known_.at(place).second};
}

FileRange WeightsFile::append(const Tensor& tensor, const Progress& progress)
{
    if (descriptor_ < 0)
        descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (descriptor_ < 0)
        fail(path_);
    FileRange range{path_, size_, 0};
    forEachPiece(tensor, [&](std::string_view piece) {
        progress.check();
        while (!piece.empty()) {
            const ssize_t count =
                ::pwrite(descriptor_, piece.data(), piece.size(), static_cast<off_t>(size_ + range.length));
            if (count < 0)
                fail(path_);
            piece.remove_prefix(static_cast<std::size_t>(count));
            range.length += static_cast<std::uint64_t>(count);
        }
    });
    size_ += range.length;
    return range;
}

const WrittenStage& WeightsFile::stage(const std::shared_ptr<const Action>& action,
                                       const std::function<WrittenStage()>& write)
{
    stages_.insert(stagesEarlier_.extract(action));
    if (!stages_.contains(action)) {
        // A dump's tensors are made anew each time that it is read, so they are not worth keeping.
        Known kept = std::exchange(known_, {});
        stages_.emplace(action, write());
        known_ = std::move(kept);
    }
    return stages_.at(action);
}

void WeightsFile::finish()
{
    if (descriptor_ >= 0 && ::fsync(descriptor_) != 0)
        fail(path_);
    knownEarlier_ = std::exchange(known_, {});
    stagesEarlier_ = std::exchange(stages_, {});
}

} // namespace fuselens::trace
