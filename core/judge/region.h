#pragma once

#include "core/judge/change.h"

#include <functional>
#include <map>

namespace fuselens::judge {

/// The part of a Change on which a rewrite is checked: the members to run, and the probes at which what they make
/// reaches the rest. Whatever else they read gets one stand-in for both graphs. So if every rewrite agrees at its
/// probes, the graphs agree; but one that does not may yet be right in its place, which growing the region shows.
class Region {
public:
    /// What something outside reads before the change, and what it reads in its place after.
    struct Probe {
        std::array<ValueId, 2> values;
        std::array<Attribute, 2> literals{}; ///< For a returned item that is no value.
        /// For storage that is written: the reader, at whose turn it has to be looked at.
        std::array<NodeId, 2> readers{};
        std::optional<std::size_t> output{}; ///< Its place among what the graph returns.
        NodeId unrunnable{};                 ///< A reader that cannot be run, beyond which nothing can be followed.

        bool isFinal() const { return output || unrunnable; }
    };

    /// As small as can be: a node that only got other operands is probed rather than run. `change` must outlive it.
    /// It and its methods throw Unevaluable where a changed call cannot be run.
    Region(const Change& change, const std::vector<NodeId>& touched);
    static Region whole(const Change& change);

    /// Takes in `depth` levels of the boundary's producers, which may guarantee something that stand-ins lack.
    bool growUp(int depth);
    /// Takes in `depth` levels of the readers of some probes, which may hide or undo a difference. Only calls that pass
    /// `follows` count.
    bool growDown(const std::vector<std::size_t>& probes, int depth,
                  const std::function<bool(const ops::Meaning&)>& follows = {});

    const Change& change() const { return *change_; }
    BlockId block() const { return block_; }
    bool isWhole() const { return isWhole_; }
    std::size_t size() const { return members_.size(); }
    /// The members that a graph has in the block, in program order, less those that cannot be run.
    std::vector<NodeId> nodes(std::size_t side) const;
    bool runs(std::size_t side, NodeId node) const { return holds(side, node) && !change_->cannotRun(side, node); }
    const std::vector<Probe>& probes() const { return probes_; }
    /// The value of the earlier graph whose stand-in a value shares: itself, but for the result of a call that was only
    /// renamed.
    ValueId twinOf(ValueId value) const { return twins_.contains(value) ? twins_.at(value) : value; }
    /// Whether inference knows the content of a value that no member makes.
    bool isKnownConstant(ValueId value) const;
    /// Whether a reader of the probe belongs to another rewrite.
    bool leadsToAnotherRewrite(std::size_t probe) const;

private:
    explicit Region(const Change& change) : change_(&change) {}

    const Graph& graph(std::size_t side) const { return change_->graphs[side]; }
    bool isIn(std::size_t side, NodeId node) const
    {
        return node && graph(side).contains(node) && graph(side).blockOf(node) == block_;
    }
    bool holds(std::size_t side, NodeId node) const { return members_.contains(node) && isIn(side, node); }
    bool makes(std::size_t side, ValueId value) const { return value && holds(side, graph(side).producer(value)); }
    std::vector<NodeId> readersOf(std::size_t side, ValueId value) const;

    void findBlock(const std::vector<NodeId>& touched);
    bool add(NodeId node);
    void addAll();
    void requireRunnable(std::size_t side) const;
    bool takeOrderedFunction();
    void addRewiredTargets();
    void addLayoutSources();
    void settle();
    void supply(std::size_t side, ValueId value);
    void addWriters();
    void findProbes();
    void probeReturn(NodeId output);
    void probeReader(NodeId reader);
    void addProbe(Probe probe);
    void pairUnrunnable();

    const Change* change_;
    BlockId block_ = Graph::root;
    bool isWhole_ = false;
    std::set<NodeId> members_;
    std::set<NodeId> rewired_; ///< Touched, but the same call in both graphs.
    std::set<ValueId> written_,
        visited_; ///< Of the values whose storage has been looked into, those that something writes.
    std::vector<Probe> probes_;
    std::map<std::array<ValueId, 2>, std::size_t> untimedProbes_;
    std::map<ValueId, ValueId> twins_;
};

} // namespace fuselens::judge
