#pragma once

#include "core/formats/inductor/schedule.h"
#include "core/formats/text/passages.h"

namespace fuselens::formats {

/// One try of Dynamo's at one function.
struct Frame {
    struct Event {
        enum class Kind : std::uint8_t { GraphBreak, Recompilation };

        Kind kind = Kind::GraphBreak;
        std::string reason{}, explanation{};
        std::string source{}, code{}; ///< "model.py:5", and that line.

        /// "Graph break at model.py:5: Data-dependent branching"
        std::string headline() const;
    };

    std::string id;         ///< "0/1" is the second compilation of frame 0.
    std::string process{};  ///< As Passage has it.
    std::string function{}; ///< Empty if the log does not say.
    std::vector<Event> events{};

    /// "Frame 0/1 (step)"
    std::string title() const;
};

/// What a TORCH_LOGS or TORCH_TRACE log holds beside its graphs.
struct CompileLog {
    struct Compilation {
        std::size_t frame = 0;
        int line = 0; ///< Of its first record. Its graph comes before that.
        ScheduleTexts texts{};
    };

    std::vector<Frame> frames;
    std::vector<Compilation> compilations;

    /// Takes in what one process wrote.
    void read(const Passage& passage);
    /// The frame that wrote a line of the file, or null.
    const Frame* frameAt(int line) const;

private:
    struct Record;
    void take(const Record& record, const std::string& process);

    std::map<int, std::size_t> starts_; ///< The first line of each record, and its frame.
};

/// Whether any frame had a graph break or was compiled again.
bool hasEvents(const CompileLog& log);

inline constexpr std::string_view schedulerGraphTitle = "Scheduler graph";

/// Whether the text is one of Inductor's IR files.
bool looksLikeSchedulerIr(std::string_view text);

} // namespace fuselens::formats
