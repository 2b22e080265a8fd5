#pragma once

#include "core/rewrite/fresh_names.h"
#include "core/rewrite/step.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fuselens {

/// The only way to change a graph once it is read. Each call takes effect at once and is recorded; commit() hands the
/// record over as a Step. Nothing here asks whether the result is a sound program.
///
/// A value outlives its producer. To replace a node without touching its users, erase it and insert another that
/// lists the same ValueId among its results.
class Rewriter {
public:
    /// What becomes of the printed use lists that a Step outdates. A Step that copies another dump keeps them, for
    /// lint.
    enum class UseLists : std::uint8_t { Refresh, Keep };

    explicit Rewriter(Graph& graph) : graph_(graph) {}

    const Graph& graph() const { return graph_; }

    ValueId addValue(Value value);
    /// Another value with the same name and type, which shares the record of the first.
    ValueId addTwin(ValueId value);
    BlockId addBlock(Block block);
    NodeId insert(Node node, Position position);
    /// Erases its bodies too. Results that still have users are left dangling.
    void erase(NodeId id);
    void move(NodeId id, Position position);

    void update(NodeId id, Node node);
    void update(NodeId id, Node node, Position position);
    void update(ValueId id, Value value);
    void update(BlockId id, Block block);
    void setInfo(GraphInfo info);

    void setOperand(Use use, ValueId value);
    void replaceUses(ValueId from, ValueId to);

    /// A name that no value or node has; see FreshNames. The first call reads the whole graph.
    std::string freshName(std::string_view base);

    bool hasEdits() const { return !edits_.empty(); }
    /// Completes `step` with the Edits since the last commit. The caller names the consumed and produced nodes; every
    /// other node that was altered within its own block is added to `changed`.
    Step commit(Step step, UseLists useLists = UseLists::Refresh);
    /// Undoes the Edits since the last commit.
    void rollBack();

private:
    void record(Edit::Change change);
    void put(NodeId id, std::shared_ptr<const Node> node, Position position);
    void dropStaleUseLists();
    void addChanged(Step& step) const;

    Graph& graph_;
    std::vector<Edit> edits_;
    std::optional<FreshNames> names_;
};

} // namespace fuselens
