#include "core/ops/autocast.h"

#include "core/base/text.h"
#include "core/ops/array/layout.h"
#include "core/ops/call.h"
#include "core/ops/datum.h"
#include "core/ops/table.h"

#include <algorithm>

namespace fuselens::ops {

namespace {

/// By the names of definitions, the operators that run in autocast's own dtype and those that run in float32.
struct Policy {
    std::string_view narrowed;
    std::string_view widened;
};

constexpr std::string_view alwaysNarrowed =
    "conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d matmul linear addmm addbmm baddbmm prelu "
    "attention multi_head_attention";
constexpr std::string_view alwaysWidened = "prod cdist nll_loss cross_entropy l1_loss smooth_l1_loss mse_loss "
                                           "binary_cross_entropy_with_logits";

constexpr Policy onCpu{"tensordot",
                       "avg_pool3d max_pool3d adaptive_avg_pool3d adaptive_max_pool3d "
                       "grid_sample"};
constexpr Policy onGpu{"convolution addmv",
                       "acos asin cosh  exp expm1 log log10 log2 log1p reciprocal rsqrt sinh tan pow softplus "
                       "layer_norm group_norm cosine_similarity pdist logsumexp interpolate softmax log_softmax "
                       "cumprod cumsum vector_norm sum"};

bool isAmong(std::string_view name, std::string_view names)
{
    return std::ranges::count(pieces(names, ' '), name) > 0;
}

/// On the CPU an einsum is narrowed only by the matrix product that sums over an index of two operands.
bool contracts(const Call& call)
{
    const std::string equation = call.text("equation").value_or("");
    const std::size_t arrow = equation.find("->");
    const std::string_view inputs = std::string_view(equation).substr(0, arrow);
    const std::vector<std::string_view> terms = pieces(inputs, ',');
    return std::ranges::any_of(inputs, [&](char index) {
        const auto holds = [&](std::string_view term) { return term.find(index) != std::string_view::npos; };
        return index > '.' && std::ranges::count_if(terms, holds) > 1
            && (arrow == std::string::npos || equation.find(index, arrow) == std::string::npos);
    });
}

void convert(Datum& datum, DType dtype)
{
    if (datum.isSequence()) {
        datum = Datum::nest(datum.kind(), datum.items());
        for (Datum& item : datum.items())
            convert(item, dtype);
    } else if (datum.isTensor() && isFloat(datum.tensor().dtype()) && datum.tensor().dtype() != DType::F64) {
        datum = cast(datum.tensor(), dtype);
    }
}

} // namespace

void applyAutocast(const Call& call, std::vector<Datum>& arguments)
{
    const Attribute* region = findArgument(call.node().declared, autocastKey);
    // A call that writes in place, or is given a dtype, is left alone.
    if (region == nullptr || region->items().size() != 2 || call.has(InPlace) || call.given("dtype"))
        return;
    const bool isCpu = region->items()[0].value.asText() == "cpu";
    const Policy& policy = isCpu ? onCpu : onGpu;
    // These share the definition of matmul, but not its policy.
    if (isAmong(call.signature()->name, isCpu ? "dot vdot mv" : "dot vdot"))
        return;
    std::optional<DType> dtype;
    if (isAmong(call.name(), alwaysNarrowed) || isAmong(call.name(), policy.narrowed)
        || (call.is("einsum") && (!isCpu || contracts(call))))
        dtype = dtypeNamed(region->items()[1].value.asText().value_or(""));
    else if (isAmong(call.name(), alwaysWidened) || isAmong(call.name(), policy.widened)
             || (isCpu && call.is("pad") && isAmong(call.text("mode").value_or(""), "reflect replicate")))
        dtype = DType::F32;
    const Uncounted conversions;
    for (std::size_t i = 0; dtype && i < arguments.size(); ++i)
        convert(arguments[i], *dtype);
}

void inheritAutocast(const Graph& graph, Position position, Node& node)
{
    if (const Attribute* region =
            position.after ? findArgument(graph.node(position.after).declared, autocastKey) : nullptr)
        setArgument(node.declared, autocastKey, *region);
}

} // namespace fuselens::ops
