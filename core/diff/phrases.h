#pragma once

#include "core/ir/graph.h"

#include <string>
#include <vector>

/// How rewrites are named: by their operators, and by the scope that they are in.
namespace fuselens::trace {

/// The operator as its file writes it. A fusion group is "one kernel".
std::string operatorWord(const Graph& graph, NodeId id);
std::vector<std::string> operatorWords(const Graph& graph, const std::vector<NodeId>& nodes);

/// "Add, LayerNormalization → SkipLayerNormalization", "31 operators → Attention", "Removed Cast", "Added Cast".
std::string rewriteTitle(const std::vector<std::string>& from, const std::vector<std::string>& to);
/// For a sentence: "Add, Add and LayerNormalization", "31 operators".
std::string operatorPhrase(const std::vector<std::string>& words);
/// Each once, in the order given: "Shape, Gather, Concat and 2 more".
std::string distinctWords(const std::vector<std::string>& words);

/// A name, without the start of a long path: "…/self_attn/Mul_6".
std::string shortName(std::string_view name);

/// Where a rewrite is.
struct Site {
    std::string scope; ///< From the numbered layer on: "layers.3.self_attn". Empty if no node has one.
    std::string node;  ///< The short name of the last node.
};
Site siteOf(const Graph& graph, const std::vector<NodeId>& nodes);

/// The numbered layer that a Site's scope lies in, or else all of it: "layers.3".
std::string_view layerOf(std::string_view scope);

} // namespace fuselens::trace
