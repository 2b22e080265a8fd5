#pragma once

#include "core/base/error.h"
#include "core/eval/feed.h"
#include "core/eval/interpreter.h"

#include <unordered_map>

namespace fuselens::eval {

/// Why one node could not be run. It names the node, so the nodes around that one pass it on as it is.
class NodeRefusal : public Unevaluable {
public:
    NodeRefusal(const Graph& graph, NodeId id, std::string_view why, bool raised = false);

    NodeId node;
    std::string cause;
    /// Whether the operator rejects its arguments, as the real framework would. Otherwise the limit is ours.
    bool raises;
};

/// May replace what each call reads and gives, as the judge does to imitate rounding.
class Interposer {
public:
    virtual ~Interposer() = default;
    virtual ops::Datum read(const ops::Call& call, ops::Datum operand) = 0;
    virtual void made(const ops::Call& call, ops::Datum& result) = 0;
    /// For the scalars inside a loop, which `made` does not see.
    virtual double rounded(DType /*dtype*/, double exact) { return exact; }
};

/// One run of a graph, or of some of its nodes, within the current ops::Context.
class Execution final : public ops::Machine {
public:
    /// The observer sees only `watched`, if that is given.
    Execution(const Graph& graph, Feed& feed, Observer observer = {}, ValueId watched = {});

    /// Throws Unevaluable, naming the node, if one of these is plainly opaque or random.
    static void requireEvaluable(const Graph& graph, const std::vector<NodeId>& nodes);

    void interpose(Interposer& interposer) { interposer_ = &interposer; }

    void set(ValueId value, ops::Datum datum) { values_.insert_or_assign(value, std::move(datum)); }
    bool holds(ValueId value) const { return values_.contains(value); }
    /// Inputs, parameters and constants come into being when they are first read.
    ops::Datum get(ValueId value);
    void execute(NodeId node);
    /// Executes nodes of one block in order, and lets go of each result after its last reader among them.
    void execute(const std::vector<NodeId>& nodes);

    ops::Data run(BlockId body, ops::Data inputs, bool taken = true) override;
    ops::Array state(const std::string& path, const ops::Array& type, ops::Role role) override;
    ops::Datum valueOf(ValueId value) override { return get(value); }
    double rounded(DType dtype, double exact) override
    {
        return interposer_ != nullptr ? interposer_->rounded(dtype, exact) : exact;
    }

private:
    struct Task {
        NodeId node;
        std::vector<ValueId> expiring;
    };

    std::vector<Task> planOf(const std::vector<NodeId>& nodes) const;
    void follow(const std::vector<Task>& plan);
    void observe(NodeId node, ValueId value, const ops::Datum& datum) const;

    const Graph& graph_;
    Feed& feed_;
    Observer observer_;
    ValueId watched_;
    std::unordered_map<ValueId, ops::Datum> values_;
    /// By path, since two reads of one attribute are one storage.
    std::unordered_map<std::string, ops::Datum> attributes_;
    std::unordered_map<BlockId, std::vector<Task>> plans_;
    int depth_ = 0;
    Interposer* interposer_ = nullptr;
};

/// Runs the whole graph in a Context of its own, and returns its flattened outputs.
std::vector<Attribute> outputsOf(const Graph& graph, Feed& feed, const Inputs& inputs, const Progress& progress,
                                 const Observer& observer);

/// Whether the node's result is fed rather than computed.
bool isSource(const Graph& graph, NodeId node);

/// Calls `job`, and turns every failure of a rule or of memory into an Unevaluable.
void refusing(const std::function<void()>& job);

} // namespace fuselens::eval
