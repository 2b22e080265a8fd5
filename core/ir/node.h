#pragma once

#include "core/ir/attribute.h"
#include "core/ir/ids.h"
#include "core/ir/type.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

/// The records that a Graph holds. Each has a `declared` list for what a file says that only its own reader, writer
/// and lint rules understand; `.flg` saves it, and it never refers to operands.
namespace fuselens {

enum class NodeKind : std::uint8_t {
    Input,     ///< One result. A lifted parameter is an Input with `lifted` set.
    Parameter, ///< State that the graph owns: an ONNX initializer, or FX's get_attr, whose `op` is the attribute's
               ///< path.
    Constant,  ///< prim::Constant, ONNX Constant, a Concrete literal.
    Call,      ///< Everything that counts as an operator.
    Output,    ///< The last node of its block. It has no results, and its arguments are what the block returns.
};

/// How a Call names what it runs.
enum class Form : std::uint8_t {
    Function, ///< `op` is the spelling: "torch.ops.aten.add.Tensor", "operator.add", "aten::add", "Add",
              ///< "com.microsoft::Gelu".
    Method,   ///< `op` is the method, and the first argument its receiver.
    Module,   ///< `op` is the submodule's path, "layer1.0.conv1".
    // The rest run their one isolated body, whose inputs and results pair off with the node's operands and results.
    Group,      ///< A fusion group.
    Pattern,    ///< A fused chain; `op` is the pattern's name.
    Lookup,     ///< A table lookup, Concrete's `subgraph`.
    Subroutine, ///< A call of an ONNX local function, or of a function in a Python dump.
};

/// What is known of the submodule that a Form::Module node calls.
struct Module {
    Symbol className;     ///< "Conv2d"
    Arguments settings{}; ///< As print(gm) shows them: (3, 64, kernel_size=(7, 7), bias=False).

    bool operator==(const Module&) const = default;
};

struct Node {
    NodeKind kind = NodeKind::Call;
    Form form = Form::Function;
    bool lifted = false;     ///< An Input that is a parameter, buffer or constant of the model.
    std::uint16_t stage = 0; ///< The 2017 JIT's stage.
    /// Empty unless the node has a name apart from its first result's, as ONNX nodes and fused nodes do.
    std::string name{};
    Symbol op{};
    /// Every value read, in the order in which `arguments` mentions them. A value read twice fills two slots.
    std::vector<ValueId> operands{};
    /// Positional arguments, then keywords or attributes. Each slot of `operands` is mentioned exactly once, and an
    /// omitted optional operand is None. An Input, Parameter or Constant whose data is known has it under "value".
    Arguments arguments{};
    std::vector<ValueId> results{};
    /// Nested graphs. In FX they hang on the Parameter that names the submodule, which `cond` takes as an operand.
    std::vector<BlockId> bodies{};
    std::shared_ptr<const Module> module{};
    Symbol scope{};  ///< The module path, with dots: "layers.0.mlp".
    Symbol source{}; ///< "model.py:78", then whatever else the file says of the place.
    Arguments declared{};

    bool callsBody() const { return kind == NodeKind::Call && form >= Form::Group; }
    /// The first result, or no id.
    ValueId result() const { return results.empty() ? ValueId() : results.front(); }
    bool isNamedByResult() const { return name.empty() && !results.empty(); }
    /// `name`, else "output" or the operator's spelling.
    const std::string& ownName() const;
    /// The data of an Input, Parameter or Constant, or null.
    const Attribute* storedValue() const;

    /// Takes `value` as the next operand, and returns the Attribute that stands for it in `arguments`.
    Attribute addOperand(ValueId value);
    /// Appends `value` as both an operand and a positional argument.
    void addPositional(ValueId value);
    /// After a change to `arguments`: drops operands that are no longer mentioned and puts the rest in order.
    void renumberOperands();

    bool operator==(const Node& other) const;
};

/// One entry of a use list as the 2017 JIT prints it: `%7.i1` is {"7", 1}.
struct PrintedUse {
    std::string user;
    std::uint32_t slot = 0;

    bool operator==(const PrintedUse&) const = default;
};

/// An SSA value. One that no node produces is a dangling operand, and still has its name.
struct Value {
    std::string name; ///< Without '%'.
    Type type{};      ///< What the file or the user declares, which may be stale. Inference keeps its own.
    /// The Rewriter drops this when the uses change, and a writer then prints the true list.
    std::optional<std::vector<PrintedUse>> printedUses{};
    Arguments declared{};

    bool operator==(const Value&) const = default;
};

/// An ordered list of nodes: the top-level graph, or the body of a node.
struct Block {
    Symbol name{}; ///< "then_branch", "block0", "true_graph_0", "fusion_group_0"
    /// An isolated block has names of its own and may read no outer value. Any other may capture outer values.
    bool isolated = false;
    Arguments declared{};

    bool operator==(const Block&) const = default;
};

enum class Dialect : std::uint8_t { Fx, TorchScript, Jit2017, Onnx, Concrete, Hlo, Mlir };

/// "fx", "torchscript", "jit2017", "onnx", "concrete", "hlo", "mlir"
std::string_view nameOf(Dialect dialect);
std::optional<Dialect> dialectNamed(std::string_view name);

/// What holds for a whole graph.
struct GraphInfo {
    Dialect dialect = Dialect::Fx;
    std::string name{};
    Arguments opsets{}; ///< ONNX: the version of each domain, the default one under "ai.onnx".
    Arguments declared{};

    bool operator==(const GraphInfo&) const = default;
};

} // namespace fuselens
