#pragma once

#include "core/ir/node_lists.h"
#include "ui/document/document.h"
#include "ui/widgets/passage.h"

namespace fuselens::ui {

struct Fact {
    QString label;
    Passage text;
};

/// What there is to say of a node: what it is, whom it reads and serves, which Steps made it and will take it.
class NodeFacts {
public:
    explicit NodeFacts(Document& document) : document_(document) {}

    /// The node must be in the graph before or after the Step. Links act on the Document.
    std::vector<Fact> of(NodeId node);
    /// Of the whole graph at the position. Linear.
    std::vector<Fact> ofModel() const;

private:
    /// A Step that produced or consumed a node.
    struct Event {
        std::size_t position;
        bool produced;
    };
    struct Ancestry {
        std::size_t position = 0;
        Passage links{};
    };

    void indexTrace();
    void addHistory(std::vector<Fact>& facts, NodeId node);
    const Passage& madeFrom(std::size_t position);
    Passage stepLink(std::size_t position, NodeId node) const;

    Document& document_;
    std::weak_ptr<const trace::Trace> indexed_;
    NodeLists<Event> events_;
    Ancestry ancestry_; ///< The last that was asked for, since finding one means seeking.
};

} // namespace fuselens::ui
