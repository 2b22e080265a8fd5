// Scaled dot-product attention, its gradient, and rotary embeddings.
#include "core/ops/operators/attention.h"

#include "core/ops/array/checked.h"
#include "core/ops/array/product.h"
#include "core/ops/operators/rules.h"

namespace fuselens::ops {

Array splitHeads(const Array& array, Dim heads)
{
    return transpose(unflatten(array, -1, {heads, -1}), -2, -3);
}

Array joinHeads(const Array& array)
{
    return flatten(transpose(array, -2, -3), -2);
}

Array sharedHeads(const Array& heads, const Array& query)
{
    if (heads.rank() < 3 || query.rank() < 3 || !differ(heads.dim(-3), query.dim(-3)) || query.dim(-3).is(1))
        return heads;
    Dims dims = heads.dims();
    dims.insert(dims.end() - 2, floorDivide(query.dim(-3), heads.dim(-3)));
    return flatten(expand(unsqueeze(heads, -3), dims), -4, -3);
}

Array rotated(const Array& heads, const Array& cos, const Array& sin, bool interleaved)
{
    const Dim half = cos.dim(-1);
    const int pairAxis = interleaved ? -1 : -2;
    const Array pairs = unflatten(narrow(heads, -1, 0, half * 2), -1, interleaved ? Dims{half, 2} : Dims{2, half});
    const Array first = select(pairs, pairAxis, 0);
    const Array second = select(pairs, pairAxis, 1);
    const Array turned = flatten(stack({cos * first - sin * second, sin * first + cos * second}, pairAxis), -2);
    return concatenate({turned, narrow(heads, -1, half * 2, heads.dim(-1) - half * 2)}, -1);
}

namespace {

Array scaleOf(const Args& args, const Array& query)
{
    return args.given("scale") ? args.tensor("scale") : 1 / sqrt(query.dim(-1).code());
}

Array rawScores(const Args& args, const Array& query, const Array& key)
{
    requireSameDType(query, key);
    return matmul(widened(query), transpose(widened(sharedHeads(key, query)), -1, -2)) * scaleOf(args, query);
}

/// `past` is how many keys come ahead of the first query.
Array masked(const Args& args, Array scores, Dim past = 0)
{
    if (args.flag("is_causal"))
        scores = where(iota(scores.dim(-1)) <= unsqueeze(iota(scores.dim(-2)), 1) + past.code(), scores, -infinity);
    const std::optional<Array> mask = args.optionalTensor("attn_mask");
    if (!mask || !mask->isRanked())
        return scores;
    const Array bias = mask->dtype() == DType::Bool ? where(*mask, 0.0, -infinity) : *mask;
    if (args.isOnnx() && differ(bias.dim(-1), scores.dim(-1)) && !bias.dim(-1).is(1))
        unsupported("a mask that is shorter than the keys");
    return scores + cast(bias, scores.dtype());
}

/// A query that may see no key gets zeros rather than NaN.
Array attentionWeights(const Array& scores)
{
    return where(equal(amax(scores, {-1}, true), -infinity), 0, softmax(scores, -1));
}

Array weighted(const Array& weights, const Array& value, const Array& query)
{
    requireSameDType(query, value);
    return cast(matmul(weights, widened(sharedHeads(value, query))), query.dtype());
}

Datum attention(const Args& args)
{
    const Array query = args.input();
    const Array scores = masked(args, rawScores(args, query, args.tensor("key")));
    const Array output = weighted(attentionWeights(scores), args.tensor("value"), query);
    if (!args.given("results"))
        return output;
    // The results past these are a kernel's private state, such as its random seed.
    Data results(static_cast<std::size_t>(args.integer("results")));
    results[0] = output;
    if (args.flag("gives_logsumexp"))
        results[1] = logSumExp(scores, {-1}, false);
    return Datum::results(std::move(results));
}

Refinement refineAttention(const Call& call)
{
    return {.added = call.given("dropout_p") && call.number("dropout_p") != 0.0 ? Random : Plain};
}

Datum attentionBackward(const Args& args)
{
    const Array query = args.input();
    const Array key = args.tensor("key");
    const Array value = args.tensor("value");
    const Array gradient = widened(args.tensor("grad_out"));
    const Array weights = attentionWeights(masked(args, rawScores(args, query, key)));
    const Array ofWeights = matmul(gradient, transpose(widened(sharedHeads(value, query)), -1, -2));
    const Array ofScores = weights * (ofWeights - sum(ofWeights * weights, {-1}, true)) * scaleOf(args, query);
    const auto gathered = [](const Array& perHead, const Array& heads) {
        return cast(sum(unflatten(perHead, -3, {heads.dim(-3), -1}), {-3}, false), heads.dtype());
    };
    Data results{cast(matmul(ofScores, widened(sharedHeads(key, query))), query.dtype()),
                 gathered(matmul(transpose(ofScores, -1, -2), widened(query)), key),
                 gathered(matmul(transpose(weights, -1, -2), gradient), value)};
    results.resize(args.given("results") ? static_cast<std::size_t>(args.integer("results")) : results.size());
    return Datum::results(std::move(results));
}

Datum onnxAttention(const Args& args)
{
    const bool isFlat = args.input().rank() == 3;
    const auto prepared = [&](const char* name, const char* heads, const char* past) {
        const Array own = isFlat ? splitHeads(args.tensor(name), args.size(heads)) : args.tensor(name);
        return args.given(past) ? concatenate({args.tensor(past), own}, 2) : own;
    };
    const Array query = prepared("input", "q_num_heads", "");
    const Array key = prepared("key", "kv_num_heads", "past_key");
    const Array value = prepared("value", "kv_num_heads", "past_value");
    Arrays stages{rawScores(args, query, key)};
    const double cap = args.number("softcap");
    if (cap != 0 && (args.given("attn_mask") || args.flag("is_causal")) && context().evaluating())
        unsupported("a soft cap together with a mask"); // ONNX's versions disagree on their order.
    stages.push_back(masked(args, stages.back(), args.given("past_key") ? args.tensor("past_key").dim(2) : 0));
    stages.push_back(cap != 0 ? tanh(stages.back() / cap) * cap : stages.back());
    stages.push_back(attentionWeights(stages.back()));
    const Array output = weighted(stages.back(), value, query);
    const Array shown = itemAt(stages, args.integer("qk_matmul_output_mode"), "output mode");
    return Datum::results({isFlat ? joinHeads(output) : output, key, value, cast(shown, query.dtype())});
}

/// torch.nn.MultiheadAttention, with keys and values as wide as the queries.
Datum multiHeadAttention(const Args& args)
{
    if (args.given("kdim") || args.given("vdim") || args.flag("add_bias_kv") || args.flag("add_zero_attn"))
        unsupported("attention with extra keys, or with keys of another width");
    const Dim width = args.size("embed_dim");
    const Dim heads = args.size("num_heads");
    const auto batchFirst = [&](const Array& array) {
        return args.flag("batch_first") ? array : transpose(array, 0, -2);
    };
    const auto biasOf = [&](const char* name, Dim length) {
        return args.flag("has_bias") ? args.state(name, {length}, Role::Bias)
                                     : Array::blank(args.input().dtype(), {length});
    };
    const Array weights = unflatten(args.state("in_proj_weight", {width * 3, width}, Role::Weight), 0, {3, width});
    const Array biases = unflatten(biasOf("in_proj_bias", width * 3), 0, {3, width});
    const auto projected = [&](const char* name, int part) {
        return splitHeads(linear(batchFirst(args.tensor(name)), select(weights, 0, part), select(biases, 0, part)),
                          heads);
    };
    const Array query = projected("input", 0);
    Array scores = rawScores(args, query, projected("key", 1));
    // Here, unlike in scaled_dot_product_attention, True forbids.
    const auto applyMask = [&](const Array& mask) {
        scores = scores + cast(mask.dtype() == DType::Bool ? where(mask, -infinity, 0.0) : mask, scores.dtype());
    };
    if (const auto mask = args.optionalTensor("attn_mask"))
        applyMask(mask->rank() == 3 && scores.rank() == 4 ? unflatten(*mask, 0, {-1, heads}) : *mask);
    if (const auto mask = args.optionalTensor("key_padding_mask"))
        applyMask(unsqueeze(unsqueeze(*mask, -2), -2));
    const Array attended = softmax(scores, -1);
    const Array output =
        linear(joinHeads(weighted(attended, projected("value", 2), query)),
               args.state("out_proj.weight", {width, width}, Role::Weight), biasOf("out_proj.bias", width));
    const Array shown = cast(args.flag("average_attn_weights") ? mean(attended, {-3}, false) : attended, query.dtype());
    return Datum::results({batchFirst(output), args.flag("need_weights") ? shown : Datum::none()});
}

Datum rotaryEmbedding(const Args& args)
{
    const bool isFlat = args.input().rank() == 3;
    const Array input = isFlat ? splitHeads(args.input(), args.size("num_heads")) : args.input();
    const Dim turned = args.size("rotary_embedding_dim").is(0) ? input.dim(-1) : args.size("rotary_embedding_dim");
    const Dim half = floorDivide(turned, 2);
    const auto angles = [&](const char* name) {
        const Array cache = args.tensor(name);
        return unsqueeze(
            narrow(args.given("position_ids") ? take(cache, {args.tensor("position_ids")}) : cache, -1, 0, half), 1);
    };
    const Array output = rotated(input, angles("cos_cache"), angles("sin_cache"), args.flag("interleaved"));
    return isFlat ? joinHeads(output) : output;
}

} // namespace

void enterAttention(Table& table)
{
    table
        .add("attention", Family::Matrix, Plain,
             "scaled_dot_product_attention(query>input, key, value, attn_mask=None, dropout_p=0, is_causal=False, "
             "scale=None, enable_gqa=False);"
             "_scaled_dot_product_flash_attention_for_cpu(query>input, key, value, dropout_p=0, is_causal=False, "
             "attn_mask=None, scale=None,"
             "    !results=2, !gives_logsumexp=True) -> ?;"
             "_scaled_dot_product_flash_attention(query>input, key, value, dropout_p=0, is_causal=False, "
             "return_debug_mask=False, scale=None,"
             "    !results=9, !gives_logsumexp=True) -> ?;"
             "_scaled_dot_product_efficient_attention(query>input, key, value, attn_bias>attn_mask, "
             "compute_log_sumexp, dropout_p=0,"
             "    is_causal=False, scale=None, !results=4) -> ?;"
             "_scaled_dot_product_cudnn_attention(query>input, key, value, attn_bias>attn_mask, compute_log_sumexp, "
             "dropout_p=0,"
             "    is_causal=False, return_debug_mask=False, scale=None, !results=9) -> ?",
             attention, refineAttention)
        .also("onnx:Attention(self, key, value, attn_mask=None, past_key=None, past_value=None / is_causal=0, "
              "kv_num_heads=None,"
              "    q_num_heads=None, qk_matmul_output_mode=0, scale=None, softcap=0, softmax_precision=None)",
              onnxAttention);
    table.add(
        "attention_backward", Family::Matrix, Plain,
        "_scaled_dot_product_flash_attention_for_cpu_backward(grad_out, query>input, key, value, out, logsumexp, "
        "dropout_p, is_causal,"
        "    attn_mask=None, scale=None) -> ?;"
        "_scaled_dot_product_flash_attention_backward(grad_out, query>input, key, value, out, logsumexp, cum_seq_q, "
        "cum_seq_k, max_q, max_k,"
        "    dropout_p, is_causal, philox_seed, philox_offset, scale=None) -> ?;"
        "_scaled_dot_product_efficient_attention_backward(grad_out_>grad_out, query>input, key, value, "
        "attn_bias>attn_mask, out, logsumexp,"
        "    philox_seed, philox_offset, dropout_p, grad_input_mask, is_causal=False, scale=None, !results=4) -> ?",
        attentionBackward, refineAttention);
    table.add("multi_head_attention", Family::Matrix, Plain,
              "nn:MultiheadAttention(query>input, key, value, key_padding_mask=None, need_weights=True,"
              "    attn_mask=None, average_attn_weights=True, is_causal=False / embed_dim, num_heads, dropout=0,"
              "    bias>has_bias=True, add_bias_kv=False, add_zero_attn=False, kdim=None, vdim=None,"
              "    batch_first=False) -> ?",
              multiHeadAttention);
    table.add("rotary_embedding", Family::Matrix, Plain,
              "onnx:RotaryEmbedding(self~, cos_cache~, sin_cache~, position_ids=None / interleaved=0, num_heads=None, "
              "rotary_embedding_dim=0)",
              rotaryEmbedding);
}

} // namespace fuselens::ops
