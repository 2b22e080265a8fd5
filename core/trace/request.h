#pragma once

#include "core/formats/formats.h"
#include "core/trace/declarations.h"
#include "core/trace/pipeline.h"

#include <optional>
#include <string>
#include <vector>

namespace fuselens::trace {

/// What to open and what to run on it, in the words of the command line. The window makes the same.
struct Request {
    std::vector<std::string> paths{};
    std::optional<std::string> pasted{}; ///< Text to read instead of `paths`.
    std::optional<std::size_t> graph{};  ///< Which graph of a file that holds several, from 0.
    Declarations declarations{};
    std::string inputsFolder{};
    std::string dtypeSpec{};

    std::string passes{};                      ///< A comma-separated list.
    std::vector<std::string> externalPasses{}; ///< Each "NAME=COMMAND {in} {out}".
    std::string rulesFile{};
    std::vector<std::string> ignoredGuards{}; ///< Each "PASS:GUARD".

    bool operator==(const Request&) const = default;
};

struct Opened {
    Pipeline pipeline;
    /// The first file as it was read, with all its graphs and notices.
    formats::Dump dump;
    std::size_t graph = 0; ///< The one of those that is the pipeline's input.
};

/// Reads the files and makes the stages, without running any. Throws Error.
Opened open(const Request& request, const Progress& progress = {});

} // namespace fuselens::trace
