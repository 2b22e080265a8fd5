#pragma once

#include "core/eval/inputs.h"
#include "core/lint/rules.h"
#include "core/passes/pass.h"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace fuselens {
class Rewriter;
}

namespace fuselens::trace {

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
};

/// Any source of Steps but a built-in pass: the next dump, an external command, a user's edit, a program's own pass.
class Action {
public:
    virtual ~Action() = default;

    /// May run many times and on any thread. An Error fails the stage, drops its uncommitted Edits, and lets the
    /// pipeline go on.
    virtual void perform(Workbench& bench) const = 0;
};

struct Stage {
    enum class Kind : std::uint8_t {
        Pass,     ///< The built-in pass called `name`; or, with an Action, a pass of the caller's own.
        Dump,     ///< The difference to the next of the user's dumps.
        External, ///< The difference that a command makes.
        Edit,     ///< The user's own change, which is free to alter the graph's outputs.
    };

    Kind kind = Kind::Pass;
    std::string name{};
    bool enabled = true;
    /// Stops the stage after this many Steps, so that an edit can follow in the middle of a pass.
    std::optional<std::size_t> stepLimit{};
    std::shared_ptr<const Action> action{};

    /// Whether its Steps are only pieces of one change. The graphs between them get no verdict.
    bool judgedAsWhole() const { return kind == Kind::Dump || kind == Kind::External; }
    /// Null for a stage with an action of its own, and for a name that no pass has.
    const passes::Pass* builtInPass() const { return action ? nullptr : passes::findPass(name); }

    /// Actions compare by address.
    bool operator==(const Stage&) const = default;
};

/// All that decides a Trace.
struct Pipeline {
    std::shared_ptr<const Graph> input;
    std::string inputName = "input";
    std::vector<Stage> stages{};
    passes::Options passOptions{};
    lint::Options lintOptions{};
    eval::Inputs inputs{};
};

} // namespace fuselens::trace
