#pragma once

#include "core/base/progress.h"
#include "core/rewrite/step.h"

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fuselens::analysis {
class Types;
}

/// The built-in passes: their table, their options, and how to run one.
namespace fuselens::passes {

/// One row of the table of fuse-patterns.
struct PatternRule {
    std::string name;
    std::vector<std::string> chain; ///< Operators in any spelling: "Conv2d", "add", "aten.relu_".
    bool sideInputs = false;        ///< Whether a member after the first may read another tensor.

    bool operator==(const PatternRule&) const = default;
};

/// A guard that is switched off everywhere.
struct IgnoredGuard {
    std::string pass;
    std::string guard;

    bool operator==(const IgnoredGuard&) const = default;
};

/// One Remark that "Fuse anyway" overrules. It goes by names, which stay the same from one run to the next.
struct ForcedRemark {
    std::string pass;
    std::string guard;
    std::vector<std::string> nodes; ///< The qualified names of Remark::nodes.

    bool operator==(const ForcedRemark&) const = default;
};

struct Options {
    std::optional<std::vector<PatternRule>> rules{}; ///< Replaces builtInRules().
    std::vector<IgnoredGuard> ignoredGuards{};
    std::vector<ForcedRemark> forcedRemarks{};

    bool operator==(const Options&) const = default;
};

struct Guard {
    std::string_view name;    ///< "single-use"
    std::string_view summary; ///< A sentence saying what it protects.
    bool forcible = false;    ///< Whether the refused rewrite can be carried out at all.
};

class Context;
struct NodePair;

/// What a fusing pass says of two nodes when it neither fuses them nor makes a Remark on them.
struct Explanation {
    /// Why its rule does not cover such nodes, or empty if their kinds are no reason. May be null.
    std::string (*outsideRule)(Context& context, const NodePair& pair) = nullptr;
    std::string_view otherwise{}; ///< For nodes of the right kinds.
};

struct Pass {
    std::string_view name;
    std::string_view summary; ///< One line.
    std::vector<Guard> guards;
    void (*run)(Context& context); ///< For runPass.
    Explanation explanation{};
    bool readsRules = false; ///< Whether Options::rules matter to it.
};

std::span<const Pass> allPasses();
/// Those of them that fuse, and so are asked "why not".
std::span<const Pass> fusingPasses();
/// Null if there is none.
const Pass* findPass(std::string_view name);
/// Throws an Error that gives the nearest name.
const Pass& passNamed(std::string_view name);

/// A name that stands for a list of passes.
struct NamedPipeline {
    std::string_view name, passes, summary;
};
std::span<const NamedPipeline> namedPipelines();

/// The names in a comma-separated list, with those of pipelines expanded. `external` holds further names that are
/// allowed. Throws an Error that gives the place in the list and the nearest name.
std::vector<std::string> expandPassList(std::string_view list, const std::vector<std::string>& external = {});

/// Reads "PASS:GUARD". Throws Error if either is unknown or the guard cannot be switched off.
IgnoredGuard parseIgnoredGuard(std::string_view text);
/// Whether to offer "Fuse anyway".
bool canForce(const Remark& remark);
/// What to add to Options::forcedRemarks for it. `graph` is the graph as it was when the Remark was made.
ForcedRemark forcing(const Graph& graph, const Remark& remark);

const std::vector<PatternRule>& builtInRules();
/// Reads the YAML of --rules. Throws an Error located in `file`, with the nearest name for an unknown key or operator.
std::vector<PatternRule> parseRules(std::string_view text, const std::string& file);
std::string printRules(const std::vector<PatternRule>& rules);

/// Hears of a pass's work as it happens. Either callback may be empty, and either may throw to stop the pass, which
/// leaves the graph and its types as they were after the last Step.
struct Listener {
    /// The graph and the types are already those after the Step. `retyped` is what Types::update returned for it.
    std::function<void(Step&& step, const std::vector<NodeId>& retyped)> onStep{};
    /// The Remark's nodes are in the graph at the time of the call; later Steps may move them into a body.
    std::function<void(Remark&& remark)> onRemark{};
};

/// Runs one pass over every block that is not the body of a fused node. `types` must be up to date with `graph`, and
/// is kept so. The graph may be broken: nodes with an operand that is missing or late are left alone.
void runPass(const Pass& pass, Graph& graph, analysis::Types& types, const Options& options, const Progress& progress,
             const Listener& listener);

} // namespace fuselens::passes
