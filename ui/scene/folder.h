#pragma once

#include "core/analysis/scopes.h"
#include "core/layout/diagram.h"
#include "core/trace/trace.h"
#include "ui/scene/view_options.h"

namespace fuselens::ui {

/// The Architecture of a Trace's input, extended to the nodes that its Steps make: each joins the part of the nodes
/// that it came from. Turns a choice of collapsed parts into a Folding.
class Folder {
public:
    /// `earlier` may be null; its Architecture is reused if it has the same input.
    Folder(std::shared_ptr<const trace::Trace> trace, const Folder* earlier, const Progress& progress);

    /// Below this, a model is first shown in full.
    static bool isLarge(const Graph& graph) { return graph.nodeCount(Graph::root) > 600; }

    const trace::Trace& trace() const { return *trace_; }
    const analysis::Architecture& architecture() const { return *architecture_; }
    /// The innermost.
    std::uint32_t partOf(NodeId node) const;

    /// As much detail as fits one screen.
    std::set<std::uint32_t> overview() const;
    /// Adds every part around the node.
    void expandAround(NodeId node, std::set<std::uint32_t>& expanded) const;

    std::shared_ptr<const layout::Folding> fold(const Collapse& collapse) const;

private:
    bool alike(std::uint32_t a, std::uint32_t b) const;
    /// How many boxes a part shows when it is expanded and those in it are not.
    std::size_t boxesIn(std::uint32_t part) const;

    std::shared_ptr<const trace::Trace> trace_;
    std::shared_ptr<const analysis::Architecture> architecture_;
    std::vector<std::uint32_t> partOf_, partOfStep_;
};

/// Hides all but some nodes, what they were made from and what is made of them.
std::shared_ptr<const layout::Folding> focusOn(const std::vector<NodeId>& nodes, const trace::Trace& trace);

} // namespace fuselens::ui
