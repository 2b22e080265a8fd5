#pragma once

#include <string_view>
#include <vector>

namespace fuselens {
class Graph;
struct Node;
struct Position;
} // namespace fuselens

/// Under torch.autocast some operators convert their floating arguments before they run.
namespace fuselens::ops {

class Call;
class Datum;

/// The key in Node::declared of a node under autocast. Its value is (device type, dtype).
inline constexpr std::string_view autocastKey = "autocast";

/// Converts what autocast would of the arguments of `call`.
void applyAutocast(const Call& call, std::vector<Datum>& arguments);

/// Puts a new `node` under the autocast of the node ahead of `position`, if that has one.
void inheritAutocast(const Graph& graph, Position position, Node& node);

} // namespace fuselens::ops
