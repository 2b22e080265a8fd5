#pragma once

#include "core/ir/node_lists.h"
#include "core/layout/diagram.h"
#include "core/trace/trace.h"

#include <QPainterPath>
#include <QString>
#include <QStringList>

#include <set>
#include <unordered_map>

namespace fuselens::ui {

using layout::BoxKey;

/// What a Step and lint have to say of one box. A group takes on the states of all that it hides.
struct BoxState {
    bool consumed = false, produced = false, changed = false;
    int errors = 0;
    QString mark{};      ///< A word from the Step: "start".
    QStringList notes{}; ///< The sentences of its first errors.
};

/// The near misses of a Trace, by candidate.
struct RemarkIndex {
    struct Entry {
        const Remark* remark = nullptr;
        std::size_t since = 0; ///< The first position at which its pass has begun.
    };

    explicit RemarkIndex(const trace::Trace& trace);
    /// Whether the Trace has the very Remarks that are indexed, as one that only adds an edit does.
    bool covers(const trace::Trace& trace) const;

    std::vector<SharedList<trace::NotedRemark>> lists;
    std::vector<Entry> all;
    NodeLists<Entry> byNode;
};

/// An opened scope, as it lies in one drawing.
struct ScopeFrame {
    std::uint32_t index = 0; ///< In the Folding.
    QRectF rect{};
    QRectF boxes{}; ///< Round its boxes alone.
};

/// All that is needed to paint one block of one graph. It is a snapshot, which any thread may read.
struct Scene {
    Graph graph{};
    analysis::Types types{};
    lint::Findings findings{};
    std::size_t position = 0;
    BlockId block = Graph::root;
    std::shared_ptr<const layout::Folding> folding{};
    layout::Drawing drawing{};

    std::unordered_map<BoxKey, BoxState> states{};
    std::set<std::pair<BoxKey, BoxKey>> guiltyEdges{}; ///< From and to.
    std::vector<BoxKey> stepBoxes{};                   ///< Those that the Step consumed, produced or changed.
    QPainterPath hull{};                               ///< Around those that it consumed.
    std::shared_ptr<const RemarkIndex> remarks{};
    std::size_t remarksAsOf = 0;       ///< A position; the graphs before and after a Step show the same Remarks.
    std::vector<int> notFusedRows{};   ///< A sample, for the overview.
    std::vector<ScopeFrame> frames{};  ///< Outer ones first.
    std::vector<layout::Link> loops{}; ///< The edges that run against the flow, and so close cycles.

    layout::Diagram diagram() const { return {graph, block, folding.get()}; }
    const BoxState& stateOf(BoxKey key) const;
    /// Whether the Remark has been made by now, and no later pass has taken its candidates away.
    bool holds(const RemarkIndex::Entry& entry) const;
    std::vector<const Remark*> remarksOn(BoxKey key) const;
    /// The node that a box stands for; for a named output, the graph's Output.
    NodeId nodeOf(BoxKey key) const { return key.isOutput() ? graph.output() : key.node(); }
    /// The inferred type, else the declared one.
    const Type& typeOf(ValueId value) const;

    /// Null if the box is not in the drawing.
    QRectF rectOf(BoxKey key) const;
    QRectF rectOf(const std::vector<BoxKey>& keys) const;
    /// The whole drawing, with room for badges and labels.
    QRectF bounds() const;
    /// The first and last row that reach into an area, with their badges and labels.
    std::pair<int, int> rowsIn(const QRectF& area) const;
    std::vector<BoxKey> boxesIn(const QRectF& area) const;
    /// The boxes that show some nodes, each once.
    std::vector<BoxKey> boxesShowing(const std::vector<NodeId>& nodes) const;

    /// At most `most` of the edges at a box. They live as long as the scene.
    std::vector<const layout::Edge*> edgesInto(BoxKey key, bool stubsOnly, std::size_t most) const;
    std::vector<const layout::Edge*> edgesOutOf(BoxKey key, bool stubsOnly, std::size_t most) const;
};

inline QRectF toQt(const layout::Rect& rect)
{
    return {rect.x, rect.y, rect.width, rect.height};
}

inline QPointF toQt(const layout::Point& point)
{
    return {point.x, point.y};
}

} // namespace fuselens::ui
