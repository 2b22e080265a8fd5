#pragma once

#include "core/ops/call.h"

/// What a call's spelling says beyond its Definition, for the layers that must not read spellings themselves.
namespace fuselens::ops {

/// The key in Node::declared of a call that only stands for one of a compiler's own operations, and has no definition.
inline constexpr std::string_view placeholderKey = "placeholder";

/// Whether the call only fetches a module's attribute, and so is fed rather than computed.
bool readsAttribute(const Node& node);

/// Whether its results are the items of its one operand, a list.
bool unpacksList(const Node& node);

/// Whether it may be a form of its operator that returns statistics or indices after the tensor.
bool mayReturnExtras(const Node& node);

/// For an unknown operator: whether its name promises that it writes nothing, as ATen's names do.
bool isFunctionalByName(const Graph& graph, const Node& node);

/// How many values a call hands to each of its bodies, and how many it expects back.
struct BodyArity {
    std::size_t inputs = 0;
    std::size_t results = 0;
};
std::optional<BodyArity> bodyArityOf(const Node& node);

/// The schemas that the call may stand for, the likeliest first: "aten::add", "aten::add.Tensor".
std::vector<std::string> schemaNamesOf(const Call& call);

/// The spelling without a prefix that every call has: "aten.add.Tensor".
std::string_view shortSpelling(const Node& node);

} // namespace fuselens::ops
