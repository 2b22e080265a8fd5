#pragma once

#include "core/base/progress.h"
#include "core/sources/request.h"

#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fuselens::app {

enum class Exit : int {
    Fine = 0,
    Finding = 1,     ///< A lint error, different numbers, a bad step.
    BadInput = 2,    ///< Bad usage or unreadable input; what a thrown Error gives.
    Unevaluated = 3, ///< Nothing found, but something could not be evaluated; what a thrown Unevaluable gives.
};

struct Option {
    std::string_view name;      ///< Without dashes.
    std::string_view valueName; ///< Empty for a switch.
    std::string_view help;
    char letter = 0;
    bool required = false;
};

using Options = std::vector<Option>;
Options operator+(Options a, const Options& b);

/// --graph, --inputs, --type, --module, --exec and --dtype-spec, for every command that reads a graph.
const Options& readingOptions();
/// --passes, --rules and --ignore-guard.
const Options& passOptions();
/// --seed and --memory.
const Options& seedOptions();
/// Those, and the rest that every command which checks values takes.
const Options& judgingOptions();

class Invocation;

struct Command {
    static constexpr std::size_t many = std::numeric_limits<std::size_t>::max();

    std::string_view name;     ///< Empty for the window.
    std::string_view operands; ///< As the usage line shows them: "FILE", "PATH...".
    std::size_t leastOperands = 1;
    std::size_t mostOperands = 1;
    std::string_view summary;
    Options options; ///< Every command also takes --json and --help.
    /// Runs with no QCoreApplication; a command that draws makes its own.
    Exit (*run)(const Invocation& call) = nullptr;
};

/// One command line, checked against its command's operands and options.
class Invocation {
public:
    /// `words` follow the command's name. Throws Error.
    Invocation(const Command& command, const std::vector<std::string>& words);

    const std::vector<std::string>& operands() const { return operands_; }
    bool has(std::string_view option) const { return values_.contains(option); }
    /// The last value given, or empty.
    std::string value(std::string_view option) const;
    std::vector<std::string> values(std::string_view option) const;
    /// A whole number that is not negative. Throws Error.
    std::optional<std::size_t> count(std::string_view option) const;

    bool json() const { return has("json"); }
    /// From the operands, readingOptions() and passOptions(). Throws Error.
    trace::Request request() const;
    /// Shown on standard error, if that is a terminal and the work is slow.
    const Progress& progress() const { return progress_; }

    /// Opens the request, and prints the reader's notices.
    trace::Opened open(const trace::Request& request) const;
    trace::Opened open() const { return open(request()); }
    /// For a command that runs the pipeline: throws Unevaluable rather than leave out a workspace's external passes.
    trace::Opened openToRun(const trace::Request& request) const;
    /// For a command that looks only at the pipeline's input: also says so if the file holds other graphs.
    trace::Opened openOneGraph() const;

private:
    std::vector<std::string> operands_;
    std::map<std::string, std::vector<std::string>, std::less<>> values_;
    Progress progress_;
};

inline constexpr Option formatOption{"to", "FORMAT",
                                     "Write flg, dot or source (the graph's own dialect), whatever the extension"};

/// Saves a graph as --output and formatOption say. Throws Error.
void saveOutput(const Invocation& call, const Graph& graph);

} // namespace fuselens::app
