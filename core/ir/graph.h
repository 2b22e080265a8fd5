#pragma once

#include "core/base/chunked_vector.h"
#include "core/ir/name_tag.h"
#include "core/ir/node.h"

#include <cstddef>
#include <iterator>
#include <memory>
#include <string>
#include <vector>

namespace fuselens {

/// A place between nodes: in `block`, following `after`, or first if that is no id.
struct Position {
    BlockId block;
    NodeId after;

    bool operator==(const Position&) const = default;
};

/// A program in any dialect, with all of its nested graphs. It may be broken: operands can dangle, come late or form
/// a cycle, and names can repeat. A GraphBuilder makes one, and from then on only a Rewriter changes it.
///
/// A copy is a cheap snapshot that another thread may read. Queries take constant time unless they say otherwise.
/// A reference to a Node or Value stays good, and unchanged, while any snapshot or Edit holds that version of it.
class Graph {
public:
    static constexpr BlockId root{0};
    template <typename Item> class Chain;

    explicit Graph(GraphInfo info = {});

    const GraphInfo& info() const { return *info_; }
    Dialect dialect() const { return info_->dialect; }

    bool contains(NodeId id) const { return nodes_[id.index].node != nullptr; }
    bool contains(ValueId id) const { return values_[id.index].value != nullptr; }
    /// These three throw std::out_of_range for an id that the graph does not hold.
    const Node& node(NodeId id) const { return held(nodes_[id.index].node); }
    const Value& value(ValueId id) const { return held(values_[id.index].value); }
    const Block& block(BlockId id) const { return held(blocks_[id.index].block); }

    /// The nodes of all blocks.
    std::size_t nodeCount() const { return nodeCount_; }
    std::size_t nodeCount(BlockId id) const { return blocks_[id.index].count; }
    /// Bounds on ids, for sizing side tables.
    std::size_t nodeCapacity() const { return nodes_.size(); }
    std::size_t valueCapacity() const { return values_.size(); }
    std::size_t blockCapacity() const { return blocks_.size(); }

    NameTag nameTag(ValueId id) const { return values_[id.index].tag; }
    /// Of the name that nameOf() gives. Empty if the node goes by the name of its first result.
    NameTag nameTag(NodeId id) const { return nodes_[id.index].tag; }

    /// No id if the value dangles.
    NodeId producer(ValueId id) const { return values_[id.index].producer; }
    /// In no particular order, and not to be walked while rewriting. Uses inside bodies are included.
    Chain<Use> uses(ValueId id) const;
    std::size_t useCount(ValueId id) const { return values_[id.index].useCount; }

    /// In program order, and not to be walked while rewriting.
    Chain<NodeId> nodes(BlockId id = root) const;
    NodeId first(BlockId id = root) const { return blocks_[id.index].first; }
    NodeId last(BlockId id = root) const { return blocks_[id.index].last; }
    NodeId next(NodeId id) const { return nodes_[id.index].next; }
    NodeId previous(NodeId id) const { return nodes_[id.index].previous; }
    /// The block's Output node; no id if the dump was cut short.
    NodeId output(BlockId id = root) const;

    BlockId blockOf(NodeId id) const { return nodes_[id.index].block; }
    /// The node whose body this is; no id for the root.
    NodeId owner(BlockId id) const { return blocks_[id.index].owner; }
    NodeId parent(NodeId id) const { return owner(blockOf(id)); }

    /// For two nodes of one block.
    bool precedes(NodeId a, NodeId b) const { return rank(a) < rank(b); }
    /// A number that grows along a block. Good only until the next insertion or move.
    std::uint64_t rank(NodeId id) const { return nodes_[id.index].rank; }
    Position before(NodeId id) const { return {blockOf(id), previous(id)}; }
    Position after(NodeId id) const { return {blockOf(id), id}; }
    Position end(BlockId id = root) const { return {id, last(id)}; }

    /// The same nodes, values and blocks under the same ids and in the same order. Linear.
    bool operator==(const Graph& other) const;

private:
    friend class GraphBuilder;
    friend class Rewriter;
    friend class Edit;

    static constexpr std::uint32_t noLink = NodeId::none;

    struct NodeEntry {
        std::shared_ptr<const Node> node;
        std::uint64_t rank = 0;
        BlockId block;
        NodeId previous, next;
        std::uint32_t firstLink = 0, linkRoom = 0; ///< This node's stretch of links_, one for each operand.
        NameTag tag;
    };
    struct ValueEntry {
        std::shared_ptr<const Value> value;
        NodeId producer;
        std::uint32_t firstUse = noLink, useCount = 0;
        NameTag tag;
    };
    struct BlockEntry {
        std::shared_ptr<const Block> block;
        NodeId owner, first, last;
        std::uint32_t count = 0;
    };
    /// The uses of a value form a doubly linked list, so that one leaves in constant time however many there are.
    struct UseLink {
        Use use;
        std::uint32_t previous = noLink, next = noLink;
    };

    template <typename Record> static const Record& held(const std::shared_ptr<const Record>& record)
    {
        if (!record)
            throwMissing();
        return *record;
    }
    [[noreturn]] static void throwMissing();

    /// The one mutation of nodes: inserts, changes, moves or (with no node) removes.
    void put(NodeId id, std::shared_ptr<const Node> node, Position position);
    void put(ValueId id, std::shared_ptr<const Value> value);
    void put(BlockId id, std::shared_ptr<const Block> block) { blocks_.edit(id.index).block = std::move(block); }

    void requireFit(NodeId id, const Node& node, Position position) const;
    void setOwnership(const Node& node, NodeId holder);
    void relinkUses(NodeId id, const std::vector<ValueId>& from, const std::vector<ValueId>& to);
    void unplace(NodeId id);
    void place(NodeId id, Position position);
    void assignRank(NodeId id);

    std::shared_ptr<const GraphInfo> info_;
    ChunkedVector<NodeEntry> nodes_;
    ChunkedVector<ValueEntry> values_;
    ChunkedVector<BlockEntry> blocks_;
    ChunkedVector<UseLink> links_;
    std::size_t nodeCount_ = 0;
};

/// One of a graph's linked lists, as a forward range of NodeId or of Use.
template <typename Item> class Graph::Chain {
public:
    struct iterator {
        using iterator_category = std::forward_iterator_tag;
        using value_type = Item;
        using difference_type = std::ptrdiff_t;
        using pointer = void;
        using reference = Item;

        const Graph* graph = nullptr;
        std::uint32_t at = noLink;

        Item operator*() const
        {
            if constexpr (std::is_same_v<Item, Use>)
                return graph->links_[at].use;
            else
                return NodeId(at);
        }
        iterator& operator++()
        {
            at = std::is_same_v<Item, Use> ? graph->links_[at].next : graph->nodes_[at].next.index;
            return *this;
        }
        iterator operator++(int)
        {
            const iterator old = *this;
            ++*this;
            return old;
        }
        bool operator==(const iterator& other) const { return at == other.at; }
    };

    Chain(const Graph& graph, std::uint32_t first) : begin_{&graph, first} {}

    iterator begin() const { return begin_; }
    iterator end() const { return {}; }
    bool empty() const { return begin_.at == noLink; }
    Item front() const { return *begin_; }
    /// A copy that may be walked while rewriting.
    std::vector<Item> toVector() const { return {begin(), end()}; }

private:
    iterator begin_;
};

inline Graph::Chain<Use> Graph::uses(ValueId id) const
{
    return {*this, values_[id.index].firstUse};
}

inline Graph::Chain<NodeId> Graph::nodes(BlockId id) const
{
    return {*this, first(id).index};
}

} // namespace fuselens
