#include "core/diff/difference.h"

#include "core/diff/rewrites.h"
#include "core/ir/traversal.h"

#include <algorithm>
#include <set>

namespace fuselens::trace {

namespace {

/// Carries the nodes of the later graph over into the Rewriter's, where they get other ids.
class Transfer {
public:
    Transfer(Rewriter& rewriter, const Difference& difference)
        : rewriter_(rewriter), graph_(rewriter.graph()), target_(difference.after), matching_(difference.matching),
          nodes_(target_.nodeCapacity()), values_(target_.valueCapacity()), blocks_(target_.blockCapacity()),
          places_(target_.nodeCapacity())
    {
        for (const BlockId block : allBlocks(target_)) {
            blocks_[block.index] = matching_.beforeOf(block);
            for (const NodeId id : target_.nodes(block)) {
                nodes_[id.index] = matching_.beforeOf(id);
                places_[id.index] = order_.size();
                if (nodes_[id.index] && !matching_.moved(id))
                    settled_.insert(settled_.end(), order_.size());
                order_.push_back(id);
            }
        }
    }

    /// Makes the Edits, and lists the nodes in `step`.
    void apply(const Rewrite& rewrite, Step& step)
    {
        for (const NodeId id : rewrite.removed) {
            if (graph_.contains(id)) {
                step.consumed.push_back(id);
                rewriter_.erase(id);
            }
        }
        for (const NodeId id : rewrite.changed)
            releaseResults(id);
        std::vector<NodeId> arriving = rewrite.added;
        arriving.insert(arriving.end(), rewrite.changed.begin(), rewrite.changed.end());
        arriving.insert(arriving.end(), rewrite.moved.begin(), rewrite.moved.end());
        std::ranges::sort(arriving, {}, [&](NodeId id) { return places_[id.index]; });
        for (const NodeId id : arriving) {
            bringOver(id);
            if (matching_.beforeOf(id))
                step.changed.push_back(nodes_[id.index]);
            else if (matching_.beforeOf(target_.blockOf(id)))
                step.produced.push_back(nodes_[id.index]);
        }
    }

    /// Brings over all that the matching does not count as a change.
    void finish()
    {
        for (const NodeId id : order_) {
            bringOver(id);
            for (const ValueId operand : target_.node(id).operands) {
                if (!target_.producer(operand))
                    refresh(valueFor(operand), target_.value(operand));
            }
        }
        for (const BlockId id : allBlocks(target_)) {
            if (graph_.block(blockFor(id)) != target_.block(id))
                rewriter_.update(blockFor(id), target_.block(id));
        }
        if (graph_.info() != target_.info())
            rewriter_.setInfo(target_.info());
    }

private:
    ValueId valueFor(ValueId id)
    {
        ValueId& ours = values_[id.index];
        if (!ours)
            ours = matching_.beforeOf(id) ? matching_.beforeOf(id) : rewriter_.addValue(target_.value(id));
        return ours;
    }

    BlockId blockFor(BlockId id)
    {
        BlockId& ours = blocks_[id.index];
        if (!ours)
            ours = rewriter_.addBlock(target_.block(id));
        return ours;
    }

    void refresh(ValueId id, const Value& value)
    {
        if (graph_.value(id) != value)
            rewriter_.update(id, value);
    }

    /// A value has one producer at a time, so it must leave one before another can take it.
    void releaseResults(NodeId id)
    {
        if (!matching_.changesOf(id).result)
            return;
        Node node = graph_.node(nodes_[id.index]);
        node.results.clear();
        rewriter_.update(nodes_[id.index], std::move(node));
    }

    /// Right after the nearest earlier node that is where it belongs.
    Position positionFor(NodeId id)
    {
        const std::size_t place = places_[id.index];
        const auto [at, isNew] = settled_.insert(place);
        if (!isNew)
            return graph_.before(nodes_[id.index]);
        const BlockId block = target_.blockOf(id);
        const NodeId previous = at == settled_.begin() ? NodeId() : order_[*std::prev(at)];
        return {blockFor(block), previous && target_.blockOf(previous) == block ? nodes_[previous.index] : NodeId()};
    }

    void bringOver(NodeId id)
    {
        Node node = target_.node(id);
        for (ValueId& operand : node.operands)
            operand = valueFor(operand);
        for (ValueId& result : node.results) {
            const Value& value = target_.value(result);
            result = valueFor(result);
            refresh(result, value);
        }
        for (BlockId& body : node.bodies)
            body = blockFor(body);

        const Position position = positionFor(id);
        NodeId& ours = nodes_[id.index];
        if (!ours)
            ours = rewriter_.insert(std::move(node), position);
        else if (graph_.node(ours) != node || (graph_.before(ours) != position && position.after != ours))
            rewriter_.update(ours, std::move(node), position);
    }

    Rewriter& rewriter_;
    const Graph& graph_;
    const Graph& target_;
    const analysis::Matching& matching_;
    // What the target's ids are in graph_.
    std::vector<NodeId> nodes_;
    std::vector<ValueId> values_;
    std::vector<BlockId> blocks_;

    std::vector<NodeId> order_;       ///< The target's nodes block by block, outer blocks first.
    std::vector<std::size_t> places_; ///< Each one's index in order_.
    std::set<std::size_t> settled_;   ///< The places of those that stand in the right order among themselves.
};

} // namespace

void applyDifference(Rewriter& rewriter, const Graph& target, const std::function<void(Step step)>& commit,
                     const Progress& progress, Pieces pieces)
{
    const Graph before = rewriter.graph();
    const analysis::Matching matching(before, target, progress);
    const Difference difference{before, target, matching};
    std::vector<Rewrite> rewrites =
        pieces == Pieces::Local ? splitIntoRewrites(difference) : std::vector{wholeRewrite(difference)};
    if (rewrites.empty())
        rewrites.emplace_back();

    Transfer transfer(rewriter, difference);
    for (const Rewrite& rewrite : rewrites) {
        progress.check();
        Step step = describe(difference, rewrite);
        transfer.apply(rewrite, step);
        if (&rewrite == &rewrites.back())
            transfer.finish();
        if (!rewriter.hasEdits())
            continue;
        step.edits = rewriter.commit({}, Rewriter::UseLists::Keep).edits;
        commit(std::move(step));
    }
}

} // namespace fuselens::trace
