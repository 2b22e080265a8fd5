#include "core/ops/side_effects.h"

#include "core/base/text.h"
#include "core/ops/cells.h"
#include "core/ops/spelling.h"

#include <algorithm>
#include <cmath>

namespace fuselens::ops {

namespace {

bool isAmong(std::string_view name, std::string_view names)
{
    return std::ranges::count(pieces(names, ' '), name) > 0;
}

/// Whether the schema of this ATen operator marks a positional argument as written, or its kernel updates statistics.
bool writesDespiteName(std::string_view name)
{
    return isAmong(name,
                   "_batch_norm_with_update _batch_norm_impl_index _native_batch_norm_legit native_batch_norm "
                   "batch_norm cudnn_batch_norm miopen_batch_norm batch_norm_update_stats batch_norm_gather_stats "
                   "batch_norm_gather_stats_with_counts instance_norm fused_moving_avg_obs_fake_quant "
                   "_fused_moving_avg_obs_fq_helper rrelu_with_noise _cummax_helper _cummin_helper _amp_update_scale "
                   "_amp_foreach_non_finite_check_and_unscale _fused_adagrad _fused_adam _fused_adamw _fused_sgd "
                   "set_data copy_to resize backward pop popitem insert remove clear reverse sort update setdefault "
                   "Delete")
        || (name.starts_with("__i") && name.ends_with("__") && !isAmong(name, "__is__ __isnot__ __interpolate__"));
}

bool holdsTensors(const Type& type)
{
    return type.isTensor() || std::ranges::any_of(type.elements, holdsTensors);
}

} // namespace

ModeSwitch modeSwitchOf(const Node& node)
{
    if (node.kind != NodeKind::Call || node.form != Form::Function)
        return ModeSwitch::None;
    const std::string_view op = node.op.view();
    const std::string_view name = op.substr(op.find_last_of(".:") + 1);
    if (name == "_enter_autocast")
        return ModeSwitch::EntersAutocast;
    if (name == "_exit_autocast")
        return ModeSwitch::LeavesAutocast;
    const bool isTorchs = op.starts_with("torch.") && !op.starts_with("torch.ops.") && !op.starts_with("torch.Tensor.");
    const auto begins = [&](std::string_view prefix) { return name.starts_with(prefix); };
    const bool switches = isTorchs
        ? std::ranges::any_of(std::array{"set_", "_set_", "_enter_", "_exit_", "_sdpa_kernel"}, begins)
            || name.ends_with("crement_nesting")
        : op == "prim::Enter" || op == "prim::Exit" || op == "aten::set_grad_enabled";
    return switches ? ModeSwitch::Other : ModeSwitch::None;
}

bool autocastsBody(const Call& call)
{
    return call.is("wrap") && call.argument("autocasts") != nullptr && call.flag("autocasts") != false;
}

bool mayWriteBySchema(const Meaning& meaning)
{
    return meaning.has(Opaque | Effect | Random) || meaning.is("instance_norm") || meaning.is("embedding")
        || meaning.is("embedding_bag");
}

std::vector<ValueId> writesBySchema(const Call& call)
{
    const Node& node = call.node();
    std::vector<ValueId> written;
    if (!mayWriteBySchema(call.meaning()))
        return written;
    if (call.has(Opaque)) {
        if (writesDespiteName(resolveSpelling(node.op, node.form, call.graph().dialect()).shortName))
            return node.operands;
        // An overload that fills several tensors takes them by keyword, under names such as `values` and `indices`.
        std::vector<std::uint32_t> slots;
        for (const Argument& argument : node.arguments) {
            if (!argument.name.empty())
                argument.value.collectSlots(slots);
        }
        for (const std::uint32_t slot : slots)
            written.push_back(node.operands.at(slot));
        return written;
    }
    const bool updatesStatistics = call.is("instance_norm")
        ? call.flag("use_input_stats") != false
        : call.has(Effect) && call.family() == Family::Normalization;
    if (updatesStatistics)
        written = {call.operand("running_mean"), call.operand("running_var")};
    if (call.given("max_norm"))
        written.push_back(call.operand("weight"));
    written.push_back(call.operand("noise"));
    std::erase(written, ValueId());
    return written;
}

bool mayBeUpdatedByOutput(const Graph& graph, ValueId value)
{
    const NodeId producer = graph.producer(value);
    const Value& buffer = graph.value(value);
    if (graph.dialect() != Dialect::Fx || !producer || graph.node(producer).kind != NodeKind::Input
        || !buffer.name.starts_with("b_") || !graph.output())
        return false;
    const std::vector<ValueId>& outputs = graph.node(graph.output()).operands;
    return outputs.size() > 1 && std::any_of(outputs.begin(), outputs.end() - 1, [&](ValueId output) {
               const Type& type = graph.value(output).type;
               return type.isTensor() && type.dtype == buffer.type.dtype && type.shape == buffer.type.shape;
           });
}

bool assertsMetadata(const Node& node)
{
    return node.operands.size() == 1 && node.op.view().find("_assert_tensor_metadata") != std::string_view::npos;
}

bool isRoundedInPrint(const Graph& graph, const Node& node)
{
    if (node.kind != NodeKind::Constant
        || (graph.dialect() != Dialect::TorchScript && graph.dialect() != Dialect::Jit2017))
        return false;
    const Tensor* tensor = node.storedValue() != nullptr ? node.storedValue()->asTensor() : nullptr;
    if (tensor == nullptr)
        return node.result() && holdsTensors(graph.value(node.result()).type)
            && (node.storedValue() == nullptr || !node.storedValue()->isNone());
    const DTypeClass category = infoOf(tensor->dtype()).category;
    if (!tensor->hasData() || category == DTypeClass::Float || category == DTypeClass::Complex)
        return true;
    // Integers are printed in scientific notation once one of them has ten digits.
    return tensor->cellCount() > 1
        && std::ranges::any_of(cellsOf(*tensor), [](double element) { return std::abs(element) >= 1e9; });
}

} // namespace fuselens::ops
