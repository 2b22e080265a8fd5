#pragma once

#include "core/analysis/matching.h"

/// What a node is, apart from its name and its neighbours. A list is like a tuple here, and a string like a bare word,
/// because the text forms of one graph disagree on those.
namespace fuselens::analysis {

/// An input or a piece of data: it reads nothing, and where it stands means little.
bool isLeaf(const Node& node);

/// A hash of the operator alone.
std::size_t operatorKey(const Node& node);
/// A hash of the operator, its literal arguments and the first bytes of its data.
std::size_t contentKey(const Node& node);

/// How two arguments differ, given that operands in the same place are the same. Reads weights that lie in files.
Changes compareArguments(const Attribute& before, const Attribute& after);
/// The same for the operators and all the arguments of two nodes.
Changes compareContent(const Node& before, const Node& after);

} // namespace fuselens::analysis
