#pragma once

#include "core/diagnosis/accuracy/pairing.h"

namespace fuselens::accuracy {

/// Reports the progress of a job that is made of runs.
class Pace {
public:
    Pace(Progress progress, std::size_t runs) : progress_(std::move(progress)), runs_(runs) {}

    const Progress& progress() const { return progress_; }
    void expect(std::size_t runs) { runs_ = runs; }
    /// Of the current run's nodes.
    void report(std::size_t done, std::size_t total) const { progress_.report(ended_ * total + done, runs_ * total); }
    void endRun() { ++ended_; }

private:
    Progress progress_;
    std::size_t runs_, ended_ = 0;
};

/// The runs of both graphs on one set of inputs. Each is made in an ops::Context of its own.
class Trial {
public:
    /// Must execute the node.
    using Step = std::function<void(eval::Execution& execution, NodeId node)>;

    Trial(const Model& before, const Model& after, const eval::Inputs& inputs, Pace& pace);

    /// Returns the flattened outputs, in which a number is an array and anything else has no elements.
    ops::Arrays runBefore(const Step& step);
    /// The earlier graph must have run, since this one takes its inputs.
    ops::Arrays runAfter(const Step& step);
    /// Runs some nodes of the earlier graph from the given values, in the midst of a run of the later.
    ops::Array computeBefore(const std::vector<NodeId>& nodes, const std::map<ValueId, ops::Array>& given,
                             ValueId result);

    /// Does what needs a Context but is no run.
    void within(const std::function<void()>& job) const;
    /// The earlier graph's input for one of the later's, by name or else by position; no id if there is none.
    ValueId counterpartOf(NodeId input) const;

private:
    ops::Arrays run(const Model& model, const Step& step);

    const Model& before_;
    const Model& after_;
    const eval::Inputs& inputs_;
    Pace& pace_;
    eval::Feed feed_;
    std::map<ValueId, ops::Array> fed_;
};

/// Adds each pair of outputs to its Loss. Throws Error if they do not pair off.
void accumulate(std::vector<Loss>& losses, const ops::Arrays& expected, const ops::Arrays& actual);

/// The real numbers that a value of the later graph stands for; nothing if it holds other things.
std::optional<ops::Array> realsOf(const ops::Datum& datum, const std::optional<Grid>& grid);
/// Real numbers as `model` would hold them: in its shape and dtype, and on the grid if that holds levels.
ops::Array storedLike(const ops::Array& model, const ops::Array& reals, const std::optional<Grid>& grid);

} // namespace fuselens::accuracy
