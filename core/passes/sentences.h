#pragma once

#include "core/ir/graph.h"

#include <string>
#include <vector>

/// Phrases that the Steps and Remarks of several passes share.
namespace fuselens::passes {

/// As nameOf, with '%' before a bare number so that it reads as a name.
std::string mention(const Graph& graph, NodeId node);
std::string mention(const Graph& graph, ValueId value);
/// "conv1, bn1 and relu"
std::string mention(const Graph& graph, const std::vector<NodeId>& nodes);

/// For a Step's title: "conv1 + bn1 + relu" if that is short, else "layer1_0_conv1 + 2".
std::string titleOf(const Graph& graph, const std::vector<NodeId>& nodes);
/// "conv2d, batch_norm and relu"; repeats are counted, as in "3 mul and add".
std::string operatorsOf(const Graph& graph, const std::vector<NodeId>& nodes);

/// Who else reads a value that `reader` wants for itself.
struct OtherUse {
    NodeId node;
    std::string sentence; ///< "conv1's result is also read by mean."
};
/// `value` has a producer and more than one use.
OtherUse otherUseOf(const Graph& graph, ValueId value, NodeId reader);

/// "mul is in stage 0 and add in stage 1."
std::string stageSentence(const Graph& graph, NodeId a, NodeId b);

/// "add_ writes x in place between mul and div."; "may write" of an opaque call.
std::string writeBetweenSentence(const Graph& graph, NodeId writer, ValueId value, NodeId from, NodeId to);
/// "add_ writes x in place", without a full stop.
std::string writeClause(const Graph& graph, NodeId writer, ValueId value);

} // namespace fuselens::passes
