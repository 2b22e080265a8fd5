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

    /// Below this, a graph is first shown in full, whatever is in it.
    static bool isSmall(const Graph& graph) { return graph.nodeCount(Graph::root) < 40; }
    /// Whether the model is large, repeats its layers, or is cluttered with size arithmetic.
    bool isWorthFolding() const;

    const trace::Trace& trace() const { return *trace_; }
    const analysis::Architecture& architecture() const { return model_->architecture; }
    /// The innermost.
    std::uint32_t partOf(NodeId node) const;

    bool isSizeArithmetic(NodeId node) const { return node.index < model_->sizes.size() && model_->sizes[node.index]; }

    /// As much detail as fits one screen.
    std::set<std::uint32_t> overview() const;
    /// Adds every part around the node.
    void expandAround(NodeId node, std::set<std::uint32_t>& expanded) const;

    std::shared_ptr<const layout::Folding> fold(const Collapse& collapse) const;

private:
    /// What is worked out from the input alone.
    struct Model {
        analysis::Architecture architecture;
        std::vector<bool> sizes;
        std::vector<std::uint32_t> sizesBefore; ///< For each number of operators, how many of them are `sizes`.
        std::vector<Symbol> leafModules;
    };

    static Model modelOf(const trace::State& input, const Progress& progress);
    /// Its operators, less size arithmetic.
    std::size_t weightOf(std::uint32_t part) const;
    bool isWrapper(std::uint32_t part) const;
    /// For each part, the innermost frame that it is or lies in.
    std::vector<std::uint32_t> frameParts(const std::vector<std::uint32_t>& groupOfPart,
                                          layout::Folding& folding) const;
    void frameNodes(const std::vector<std::uint32_t>& frameOfPart, layout::Folding& folding) const;
    bool alike(std::uint32_t a, std::uint32_t b) const;
    /// Alike, or numbered alike, as when the first layer also works out what all of them share.
    bool areLayers(std::uint32_t a, std::uint32_t b) const;
    /// How many boxes a part shows when it is expanded and those in it are not.
    std::size_t boxesIn(std::uint32_t part) const;

    std::shared_ptr<const trace::Trace> trace_;
    std::shared_ptr<const Model> model_;
    std::vector<std::uint32_t> partOf_, partOfStep_;
    std::vector<Symbol> leafModules_;
};

/// Hides all but some nodes, what they were made from and what is made of them.
std::shared_ptr<const layout::Folding> focusOn(const std::vector<NodeId>& nodes, const trace::Trace& trace);

} // namespace fuselens::ui
