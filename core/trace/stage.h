#pragma once

#include "core/eval/inputs.h"
#include "core/passes/why_not.h"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace fuselens {
class Rewriter;
}

namespace fuselens::formats {
struct Schedule;
}

/// Every source of Steps is a Stage with an Action: a built-in pass, the next dump, an external command, a user's edit,
/// a program's own pass. Other code asks the stage what it needs to know, and never what it is.
namespace fuselens::trace {

struct EditCommand;
struct Pipeline;
struct Stage;

/// What an Action works with.
struct Workbench {
    Rewriter& rewriter;
    /// Up to date after each commit, except in a stage that is judged as a whole.
    const analysis::Types& types;
    const eval::Inputs& inputs;
    const Progress& progress;
    /// Ends a Step: takes the Rewriter's Edits unless the Step has them already, and names the Step's pass after the
    /// stage.
    std::function<void(Step step)> commit;
    /// Reports a near miss on nodes that are now in the graph, under the stage's name.
    std::function<void(Remark remark)> remark{};
    /// Runs a pass that is written against passes::Context, with the pipeline's options.
    std::function<void(const passes::Pass& pass)> run{};
};

/// A stage as a workspace holds it.
struct SavedStage {
    /// What restores it. A field is a Text, an Int, a List, or a Call that stands for an object.
    Arguments fields{};
    std::shared_ptr<const Graph> graph{};
    /// For a stage that nothing could restore: the graph after it is saved, and stands for it from then on.
    bool needsResult = false;
};

/// What a stage does. Only perform() has to be written.
class Action {
public:
    virtual ~Action() = default;

    /// May run many times and on any thread. An Error fails the stage, drops its uncommitted Edits, and lets the
    /// pipeline go on.
    virtual void perform(Workbench& bench) const = 0;

    /// One line for users, or empty.
    virtual std::string summary() const { return {}; }
    /// The guards that its Remarks can name.
    virtual std::vector<passes::Guard> guards() const { return {}; }
    /// By default a pass is run on the graph in question, and its Steps and Remarks answer; other stages say nothing.
    virtual std::optional<passes::Answer> whyNot(const passes::Question& question, const Stage& stage,
                                                 const Pipeline& pipeline) const;
    virtual SavedStage saved(const Progress& /*progress*/) const { return {.needsResult = true}; }

    /// The built-in pass that it runs, or null.
    virtual const passes::Pass* builtInPass() const { return nullptr; }
    /// The program that it runs, if any.
    virtual std::optional<std::string> commandLine() const { return std::nullopt; }
    /// The user's edit that it makes, or null.
    virtual const EditCommand* editCommand() const { return nullptr; }
    /// The graph that it leads to whatever it is given, if there is one. Throws Error.
    virtual std::optional<Graph> fixedResult(const Progress& /*progress*/) const { return std::nullopt; }

    /// Whether it may leave a node ahead of its operand, for a later stage to sort.
    virtual bool leavesSortingForLater() const { return false; }

    // Each of these gives an Action to take this one's place, or null if this one will do.

    /// For when something outside the pipeline has changed, such as the program that it runs.
    virtual std::shared_ptr<const Action> renewed() const { return nullptr; }
    /// For when the pipeline's declarations or inputs have changed.
    virtual std::shared_ptr<const Action> redeclared(const Pipeline& /*pipeline*/) const { return nullptr; }

    /// The compiler's record of kernels that it plays back, or null.
    virtual const formats::Schedule* schedule() const { return nullptr; }
};

/// How the rest of Fuselens treats a stage.
struct StageTraits {
    std::string_view savedAs;
    bool judgedAsWhole = false;  ///< Its Steps are only pieces of one change. The graphs between them get no verdict.
    bool repeatable = false;     ///< It works on any graph, so it can be run on a smaller one, or after a reload.
    bool comesFromFiles = false; ///< It is counted among the dumps, and fails only by being unreadable.
    bool isUsersOwn = false;     ///< It is free to change what the graph computes, is never split, and is work to lose.
    bool runsInProcess = false;  ///< It is a pass that reads the pipeline's options, and is cheap and safe to try.
    bool onlyDescribes = false;  ///< It shows how a compiler grouped the nodes. The code that came of it is never run.
};

struct Stage {
    enum class Kind : std::uint8_t {
        Pass,     ///< The built-in pass called `name`; or, with an Action, a pass of the caller's own.
        Dump,     ///< The difference to the next of the user's dumps.
        External, ///< The difference that a command makes.
        Edit,     ///< The user's own change, which is free to alter the graph's outputs.
        Schedule, ///< A compiler's record of its lowering or its merges, played back.
    };

    Kind kind = Kind::Pass;
    std::string name{};
    bool enabled = true;
    /// Stops the stage after this many Steps, so that an edit can follow in the middle of a pass.
    std::optional<std::size_t> stepLimit{};
    std::shared_ptr<const Action> action{};
    /// Tells it from its namesakes, and lasts through moves, reloads and saves. See identify().
    std::string id{};
    std::string section{}; ///< The part of the compiler's pipeline that it belongs to, if that has parts.

    const StageTraits& traits() const;
    /// `action`, or else that of the built-in pass called `name`. Never null.
    std::shared_ptr<const Action> behaviour() const;

    bool judgedAsWhole() const { return traits().judgedAsWhole; }
    /// Null for a stage with an action of its own, and for a name that no pass has.
    const passes::Pass* builtInPass() const { return behaviour()->builtInPass(); }

    /// Whether they do the same: ids do not count, and Actions compare by address.
    bool operator==(const Stage& other) const;
};

/// Gives an id such as "pattern_matcher#3" to each stage that has none, or has that of an earlier one.
void identify(std::vector<Stage>& stages);

/// How many of the stages have a trait.
std::size_t countWith(const std::vector<Stage>& stages, bool StageTraits::* trait);

/// Has the stage's Action rewrite `graph`, and tells the listener of each Step and Remark.
void runStage(const Stage& stage, const Pipeline& pipeline, Graph& graph, analysis::Types& types,
              const Progress& progress, const passes::Listener& listener);

} // namespace fuselens::trace
