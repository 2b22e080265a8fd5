#pragma once

#include "core/ir/graph.h"
#include "core/ops/definition.h"

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fuselens::ops {

struct Signature;

/// A node seen through its definition. It refers to the graph and to the node as they were at bind().
///
/// Arguments have ATen's names in every dialect, except that `self` is "input":
///
///     add, sub                input, other, alpha
///     mul, matmul (mm, bmm)   input, other
///     div                     input, other, rounding_mode (ONNX divides integers by truncation without saying so)
///     conv2d and its kin      input, weight, bias, stride, padding, dilation, groups
///     linear                  input, weight, bias; ONNX's Gemm adds alpha, beta, transA and transB (0 by default)
///     batch_norm              input, weight, bias, running_mean, running_var, training, eps
///     einsum                  equation, tensors
///     tensordot               input, other, and dims or else dims_self and dims_other
///     permute                 input, dims
///     cat                     tensors, dim
///     split, chunk            input, split_size (a number or a list) or chunks, dim
///     cast                    input, dtype
///     getitem                 input, index
///
/// The weights of a Form::Module call are no operands, so those arguments are absent; its settings are arguments.
class Call {
public:
    static constexpr std::size_t mostArguments = 24;

    /// Null for an opaque call, for a fused node and for any node that is no Call.
    const Definition* definition() const { return meaning_.definition; }
    /// The definition's name, or empty.
    std::string_view name() const { return meaning_.name(); }
    bool is(std::string_view canonical) const { return meaning_.is(canonical); }
    Family family() const { return meaning_.family; }
    /// Whether it has any of `traits`. A fused node has none: analysis::Effects looks inside it.
    bool has(Trait traits) const { return meaning_.has(traits); }
    const Meaning& meaning() const { return meaning_; }

    const Graph& graph() const { return *graph_; }
    const Node& node() const { return *node_; }
    NodeId id() const { return id_; }

    /// Why the arguments do not fit the operator, or empty. Such a call has a definition and is also Opaque.
    std::string misfit() const;

    /// As the node has it, or the default; Operands stand for slots of node(). Null if there is no such argument.
    const Attribute* argument(std::string_view name) const;
    /// The value that the argument is, if it is one Operand.
    ValueId operand(std::string_view name) const;
    /// Its slot in node().operands.
    std::optional<std::uint32_t> slot(std::string_view name) const;
    /// The values in a list argument, seen through prim::ListConstruct; a lone Operand gives one.
    std::vector<ValueId> operands(std::string_view name) const;

    /// The argument with constants in place of its Operands (see literalOf). Nothing if any part is computed.
    std::optional<Attribute> literal(std::string_view name) const;
    /// Whether the argument is there and is not None.
    bool given(std::string_view name) const;
    // These take a one-cell tensor as its cell. They give nothing for None.
    std::optional<bool> flag(std::string_view name) const;
    std::optional<std::int64_t> integer(std::string_view name) const;
    std::optional<double> number(std::string_view name) const;
    std::optional<std::string> text(std::string_view name) const;
    /// Of a list, an integer tensor, or a lone integer.
    std::optional<std::vector<std::int64_t>> integers(std::string_view name) const;
    /// In the dialect's own way of naming one: a word or a code.
    std::optional<DType> dtype(std::string_view name) const;

    /// What an InPlace call writes: its "input", or its `out=`.
    ValueId written() const { return written_; }

    /// The arguments by position in the signature, defaults included.
    std::size_t argumentCount() const;
    std::string_view argumentName(std::size_t index) const;
    /// The name in the ATen schema, or in the dialect's own: "self", "mat2".
    std::string_view schemaName(std::size_t index) const;
    /// Null for a module's setting that the dump does not show.
    const Attribute* argumentAt(std::size_t index) const;
    /// The names that the ATen schema gives to the results, such as "values" and "indices"; mostly empty.
    const std::vector<std::string>& resultNames() const;

    /// For core/ops itself.
    const Signature* signature() const { return signature_; }

private:
    friend class Binder;

    const Graph* graph_ = nullptr;
    const Node* node_ = nullptr;
    NodeId id_;
    Meaning meaning_;
    const Signature* signature_ = nullptr;
    ValueId written_;
    std::array<const Attribute*, mostArguments> arguments_{};
    Attribute gathered_; ///< Positional arguments that together make one list: permute(x, 1, 0).
    std::size_t gatheredIndex_ = mostArguments;
};

/// Takes a fraction of a microsecond, on any thread, for any node of any graph.
Call bind(const Graph& graph, NodeId node);

/// What a node is called on a box and in op_counts: the definition's name; "fusion_group", "lookup" or the pattern's
/// name; "input", "parameter", "constant" or "output"; else the module's class or the short form of the spelling.
std::string operatorName(const Graph& graph, NodeId node);

/// The value of a Constant node or of an ONNX initializer, or a prim::ListConstruct of those. Sees through the inputs
/// of fused bodies. A Tensor may be elided.
std::optional<Attribute> literalOf(const Graph& graph, ValueId value);

/// Whether this is state of the model: a Parameter, a lifted Input, an FX Input named p_, b_ or c_, or a
/// prim::GetAttr. Sees through the inputs of fused bodies.
bool isParameter(const Graph& graph, ValueId value);

/// "layer1.0.conv1.weight" for a get_attr or a chain of prim::GetAttr; otherwise the value's name.
std::string parameterPath(const Graph& graph, ValueId value);

/// For an input of a fused body, the operand that feeds it, as far out as that goes. Otherwise `value` itself.
ValueId outerValue(const Graph& graph, ValueId value);

} // namespace fuselens::ops
