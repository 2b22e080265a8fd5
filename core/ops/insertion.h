#pragma once

#include "core/rewrite/rewriter.h"

#include <string_view>
#include <vector>

namespace fuselens::ops {

/// Whether insertCall can spell the operator in this graph's dialect and opset.
bool canSpell(const Graph& graph, std::string_view canonical);

/// Inserts a call of an operator at `position`, spelled as the graph's dialect and the calls nearby spell theirs.
///
///     Node product{.results = {result}};
///     setArgument(product.arguments, "input", product.addOperand(x));
///     setArgument(product.arguments, "other", Attribute::real(0.5));
///     insertCall(rewriter, "mul", std::move(product), graph.before(user), DType::F32);
///
/// `call` has its arguments under Call's names, a dtype as the Word "torch.float16", and whatever results, name, scope
/// and source it should keep. Where the dialect wants a literal or a list to be a node, that is inserted first; an ONNX
/// number then takes `numberType`. Returns all the new nodes, the call last. Throws Error if there is no such spelling.
std::vector<NodeId> insertCall(Rewriter& rewriter, std::string_view canonical, Node call, Position position,
                               DType numberType = DType::Unknown);

/// Inserts the dialect's constant node for `literal`, with `result` as its result.
NodeId insertConstant(Rewriter& rewriter, const Attribute& literal, ValueId result, Position position);

} // namespace fuselens::ops
