#pragma once

#include "core/lint/rules.h"
#include "core/trace/judging_options.h"
#include "core/trace/stage.h"

#include <map>

namespace fuselens::trace {

/// What the user says of a graph that its dump leaves out.
struct Declarations {
    std::map<std::string, std::string> types{}; ///< A value's name, and its type as `.flg` spells it: "f32[2,3]".
    std::map<std::string, std::string>
        modules{}; ///< A submodule's path or its node's name, and "Conv2d" or "ReLU(inplace=True)".

    std::map<std::string, std::int64_t> sizes{}; ///< The number that a symbolic size stands for.
    std::string definitions{};                   ///< `.flg` functions that give unknown operators a meaning.

    bool operator==(const Declarations&) const = default;
};

/// All that decides a Trace.
struct Pipeline {
    std::shared_ptr<const Graph> input;
    std::string inputName = "input";
    std::vector<Stage> stages{};
    passes::Options passOptions{};
    lint::Options lintOptions{};
    eval::Inputs inputs{};
    /// What `input` and the dumps have been told, and where the user had `inputs` loaded from. A reload repeats both.
    Declarations declarations{};
    std::string inputsFolder{};
    JudgingOptions judging{};
};

/// Asks the pipeline's own stages, and then each built-in pass that fuses. This belongs off the UI thread.
passes::WhyNot whyNotFused(const Pipeline& pipeline, const Graph& graph, const analysis::Types& types, NodeId a,
                           NodeId b, const Progress& progress = {});

} // namespace fuselens::trace
