#pragma once

#include "core/ir/tensor.h"
#include "core/trace/stage.h"

#include <map>
#include <mutex>

namespace fuselens::trace {

/// A stage as a workspace holds it, with its graph, if it has one, as text and the tensors that this refers to.
struct WrittenStage {
    Arguments fields{};
    std::optional<std::string> flg{};
    std::vector<Tensor> held{};
    bool needsResult = false;
};

/// Holds the tensors of a workspace that is written again after every change, so that each is written only once. The
/// file only grows, which keeps the last workspace whole while the next is written. It is removed with this object.
class WeightsFile {
public:
    static std::string pathBeside(const std::string& workspacePath) { return workspacePath + ".weights"; }

    explicit WeightsFile(const std::string& workspacePath) : path_(pathBeside(workspacePath)) {}
    ~WeightsFile();
    WeightsFile(const WeightsFile&) = delete;
    WeightsFile& operator=(const WeightsFile&) = delete;

    /// Hold this from the first of the calls below until finish().
    std::mutex& writing() { return writing_; }

    /// The tensor as it lies in the file, to which it is added if it is new. Throws Error.
    Tensor store(const Tensor& tensor, const Progress& progress);
    /// What `write` gave for this Action last time, which spares reading a dump again.
    const WrittenStage& stage(const std::shared_ptr<const Action>& action, const std::function<WrittenStage()>& write);
    /// Flushes the file, and lets go of what this workspace no longer has. Throws Error.
    void finish();

private:
    FileRange append(const Tensor& tensor, const Progress& progress);

    /// Where bytes are: at an address, or in a file at an offset; and how many.
    using Place = std::tuple<const void*, std::string, std::uint64_t, std::uint64_t>;
    /// Each keeps its tensor, so that no other can take the address.
    using Known = std::map<Place, std::pair<Tensor, FileRange>>;
    using Stages = std::map<std::shared_ptr<const Action>, WrittenStage>;

    std::mutex writing_;
    std::string path_;
    int descriptor_ = -1;
    std::uint64_t size_ = 0;
    std::multimap<std::size_t, Tensor> byContent_;
    Known known_, knownEarlier_;
    Stages stages_, stagesEarlier_;
};

/// A hash of the bytes, wherever they lie.
std::size_t hashOfBytes(const Tensor& tensor, const Progress& progress);

} // namespace fuselens::trace
