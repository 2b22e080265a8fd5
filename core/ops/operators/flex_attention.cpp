// FlexAttention: attention whose scores and mask are nested graphs over one score and its position.
#include "core/ir/traversal.h"
#include "core/ops/array/checked.h"
#include "core/ops/array/product.h"
#include "core/ops/operators/rules.h"

#include <numbers>

namespace fuselens::ops {

namespace {

/// Whether a call picks single elements of a tensor that the body is handed.
bool picksElements(const Call& call, const Data& inputs, BlockId body)
{
    const Graph& graph = call.graph();
    const std::vector<NodeId> nodes = inputsOf(graph, body);
    const ValueId table = call.operand("input");
    const auto at =
        static_cast<std::size_t>(std::ranges::find(nodes, table ? graph.producer(table) : NodeId()) - nodes.begin());
    return (call.is("index") || call.is("getitem")) && at < std::min(nodes.size(), inputs.size())
        && inputs[at].isTensor() && inputs[at].tensor().rank() + 1 == std::ssize(call.node().operands);
}

/// Whether a body that is written for scalars gives the same on whole tensors, which is far quicker.
bool broadcasts(const Graph& graph, BlockId body, const Data& inputs)
{
    return std::ranges::all_of(allNodes(graph, body), [&](NodeId id) {
        const Call call = bind(graph, id);
        return call.node().kind != NodeKind::Call || call.has(Elementwise) || call.is("alias")
            || (call.family() == Family::Creation && call.integers("size") == Ints())
            || picksElements(call, inputs, body);
    });
}

/// The first result of `function` for each element of the broadcast `scalars`.
Array mapped(const Args& args, const Datum& function, const Arrays& scalars, const Datum& buffers, const Dims& dims,
             DType dtype)
{
    const auto run = [&](const std::function<Array(const Array&)>& pick) {
        Data inputs;
        std::ranges::transform(scalars, std::back_inserter(inputs), pick);
        std::ranges::copy(buffers.items(), std::back_inserter(inputs));
        return itemAt(flattened(args.machine().run(function.block(), std::move(inputs))), 0, "result").array();
    };
    if (!context().evaluating()) {
        run([](const Array& scalar) { return Array::typed(scalar.dtype(), {}); });
        return Array::typed(dtype, dims);
    }
    Data inputs(scalars.size());
    std::ranges::copy(buffers.items(), std::back_inserter(inputs));
    if (broadcasts(args.call().graph(), function.block(), inputs))
        return expand(cast(run([](const Array& whole) { return whole; }), dtype), dims);
    Array result = Array::blank(dtype, dims);
    for (std::int64_t flat = 0; flat < result.count().number(); ++flat) {
        const auto pick = [&](const Array& whole) {
            Array element = expand(whole, dims);
            for (std::int64_t rest = flat; element.rank() > 0;) {
                const std::int64_t extent = element.dim(-1).number();
                element = select(element, -1, rest % extent);
                rest /= extent;
            }
            return element;
        };
        assign(pick(result), run(pick));
    }
    return result;
}

/// The operands, with an axis for the query heads that share a head of keys: [batch, key heads, group, length, size].
class Attention {
public:
    explicit Attention(const Args& args) : args_(args)
    {
        for (const char* name : {"input", "key", "value"})
            requireRank(args.tensor(name), name, 4, 4);
        requireSameDType(args.input(), args.tensor("key"));
        dims_ = {args.input().dim(0), args.input().dim(1), args.input().dim(2), args.tensor("key").dim(2)};
    }

    Array grouped(const Array& array) const { return unflatten(widened(array), 1, {args_.tensor("key").dim(1), -1}); }
    Array shared(const char* name) const { return unsqueeze(widened(args_.tensor(name)), 2); }

    /// [batch, heads, rows, columns], from `perHead` and a grouped matrix.
    Array times(const Array& perHead, const Array& matrix) const
    {
        return flatten(matmul(grouped(perHead), matrix), 1, 2);
    }

    Array rawScores() const { return times(args_.input(), transpose(shared("key"), -1, -2)) * args_.tensor("scale"); }

    /// The graph takes a score, its position, and then `more`.
    Array modified(const char* function, const Array& scores, const Arrays& more = {}) const
    {
        Arrays scalars = positions();
        scalars.insert(scalars.begin(), scores);
        scalars.insert(scalars.end(), more.begin(), more.end());
        return mapped(args_, args_[function], scalars, args_["score_mod_other_buffers"], dims_, scores.dtype());
    }

    /// The blocks of the block mask only say where this need not be asked.
    Array mask() const
    {
        const Data& blockMask = args_["block_mask"].items();
        return mapped(args_, itemAt(blockMask, std::ssize(blockMask) - 1, "item"), positions(),
                      args_["mask_mod_other_buffers"], dims_, DType::Bool);
    }

private:
    Arrays positions() const
    {
        Arrays indices;
        for (int axis = 0; axis < 4; ++axis)
            indices.push_back(along(cast(iota(dims_[axis]), DType::I32), axis, 4));
        return indices;
    }

    const Args& args_;
    Dims dims_;
};

/// A query that may see no key gets zeros.
Array weightsOf(const Array& scores, const Array& logSum)
{
    return where(equal(unsqueeze(logSum, -1), -infinity), 0, exp(scores - unsqueeze(logSum, -1)));
}

/// Inference starts a new tally for each node of a nested graph, which would lose the count so far.
template <typename Compute> Array apart(Compute compute)
{
    const Uncounted nested;
    return compute();
}

Datum forward(const Args& args)
{
    const Attention attention(args);
    const Array raw = attention.rawScores();
    const Array scores =
        apart([&] { return where(attention.mask(), attention.modified("score_mod", raw), -infinity); });
    const Array logSum = logSumExp(scores, {-1}, false);
    const Array output = attention.times(weightsOf(scores, logSum), attention.shared("value"));
    // The kernels work in base 2.
    return Datum::results({cast(output, args.input().dtype()), logSum / std::numbers::ln2,
                           amax(scores, {-1}, false) / std::numbers::ln2});
}

Datum backward(const Args& args)
{
    const Attention attention(args);
    const Array raw = attention.rawScores();
    const Array mask = apart([&] { return attention.mask(); });
    const Array scores = apart([&] { return where(mask, attention.modified("fw_graph", raw), -infinity); });
    const Array weights = weightsOf(scores, args.tensor("logsumexp") * std::numbers::ln2);
    const Array gradient = widened(args.tensor("grad_out"));
    Array ofWeights = attention.times(gradient, transpose(attention.shared("value"), -1, -2))
        - sum(widened(args.tensor("out")) * gradient, {-1}, true);
    if (args.given("grad_logsumexp"))
        ofWeights = ofWeights + unsqueeze(args.tensor("grad_logsumexp"), -1) / std::numbers::ln2;
    const Array ofScores = apart([&] {
        return where(mask, attention.modified("joint_graph", raw, {weights * ofWeights}), 0) * args.tensor("scale");
    });
    const auto ofShared = [&](const char* name, const Array& left, const Array& right) {
        const Array operand = args.tensor(name);
        const Array perGroup = matmul(transpose(attention.grouped(left), -1, -2), attention.grouped(right));
        return cast(select(sum(perGroup, operand.dim(0).is(1) ? Ints{0, 2} : Ints{2}, true), 2, 0), operand.dtype());
    };
    // The last holds the gradients of the tensors that the graphs read, which are not computed.
    return Datum::results({cast(attention.times(ofScores, attention.shared("key")), args.input().dtype()),
                           ofShared("key", ofScores, args.input()), ofShared("value", weights, gradient), Datum()});
}

} // namespace

void enterFlexAttention(Table& table)
{
    const std::string rest =
        "block_mask, scale, kernel_options, score_mod_other_buffers=[], mask_mod_other_buffers=[]) -> ?";
    table.add("flex_attention", Family::Matrix, ControlFlow,
              "flex_attention(query>input, key, value, score_mod, " + rest, forward);
    table.add("flex_attention_backward", Family::Matrix, ControlFlow,
              "flex_attention_backward(query>input, key, value, out, logsumexp, grad_out, grad_logsumexp, fw_graph, "
              "joint_graph, "
                  + rest,
              backward);
}

} // namespace fuselens::ops
