#include "core/ops/conventions.h"

#include "core/base/text.h"
#include "core/ops/spelling.h"

#include <algorithm>

namespace fuselens::ops {

namespace {

/// "aten::add.Tensor" for "executorch.exir.dialects.edge._ops.aten.add.Tensor", and without ".default".
std::string qualifiedOperator(std::string_view spelling)
{
    if (const std::size_t ops = spelling.rfind("ops."); ops != std::string_view::npos)
        spelling.remove_prefix(ops + 4);
    if (spelling.ends_with(".default"))
        spelling.remove_suffix(8);
    std::string name(spelling);
    if (const std::size_t dot = name.find('.'); dot != std::string::npos && name.find("::") == std::string::npos)
        name.replace(dot, 1, "::");
    return name;
}

} // namespace

bool readsAttribute(const Node& node)
{
    static const Symbol getAttr("prim::GetAttr");
    return node.op == getAttr;
}

bool unpacksList(const Node& node)
{
    return node.op == "prim::ListUnpack";
}

bool mayReturnExtras(const Node& node)
{
    const std::string_view op = node.op.view();
    return op.find("native") != std::string_view::npos || op.find("with_indices") != std::string_view::npos;
}

bool isFunctionalByName(const Graph& graph, const Node& node)
{
    const Spelling& spelling = resolveSpelling(node.op, Form::Function, graph.dialect());
    // These write an operand, which only their schemas reveal, and for some batch norms not even those.
    static const auto writers =
        pieces("rrelu_with_noise fused_moving_avg_obs_fake_quant _fused_moving_avg_obs_fq_helper "
               "_cummax_helper _cummin_helper set_data batch_norm_update_stats batch_norm_gather_stats "
               "batch_norm_gather_stats_with_counts _batch_norm_impl_index miopen_batch_norm",
               ' ');
    // Overloads such as `out` and `grad_input` take the tensors that they write as keywords.
    const std::string_view overload = node.op.view().substr(node.op.view().rfind('.') + 1);
    const bool takesOutputs = overload == "out" || overload.ends_with("_out") || overload == "grad_input";
    return node.form == Form::Function && spelling.aten && !spelling.inPlace && !takesOutputs
        && std::ranges::count(writers, spelling.shortName) == 0 && findArgument(node.arguments, "out") == nullptr;
}

std::optional<BodyArity> bodyArityOf(const Node& node)
{
    if (node.callsBody())
        return BodyArity{node.operands.size(), node.results.size()};
    const auto positional = static_cast<std::size_t>(
        std::ranges::count_if(node.arguments, [](const Argument& argument) { return argument.name.empty(); }));
    if (node.op == "prim::If" || node.op == "If")
        return BodyArity{0, node.results.size()};
    // A loop's body also takes the turn's number, and also gives whether to go on.
    if (node.op == "prim::Loop" && positional >= 2)
        return BodyArity{positional - 1, node.results.size() + 1};
    if (node.op == "Loop" && positional >= 2)
        return BodyArity{positional, node.results.size() + 1};
    return std::nullopt;
}

std::vector<std::string> schemaNamesOf(const Call& call)
{
    const std::string_view spelling = call.node().op.view();
    if (call.definition() == nullptr || spelling.find("aten.") != std::string_view::npos
        || call.node().form == Form::Module)
        return {qualifiedOperator(spelling)};
    // torch.add, operator.add and TorchScript's aten::add name no overload.
    const std::string name = "aten::" + std::string(spelling.substr(spelling.find_last_of(".:") + 1));
    return {qualifiedOperator(spelling), name, name + ".Tensor"};
}

std::string_view shortSpelling(const Node& node)
{
    constexpr std::string_view prefix = "torch.ops.";
    return node.op.view().substr(node.op.view().starts_with(prefix) ? prefix.size() : 0);
}

} // namespace fuselens::ops
