// The attention, rotary and embedding operators that onnxruntime's transformer optimiser writes.
#include "core/ops/array/product.h"
#include "core/ops/operators/attention.h"
#include "core/ops/operators/rules.h"

namespace fuselens::ops {

namespace {

/// An attribute for which 0 means the same as leaving it out.
bool isSet(const Args& args, std::string_view name)
{
    return args.given(name) && args.number(name) != 0;
}

Array scoresOf(const Args& args, const Array& query, const Array& key)
{
    const Array scale = isSet(args, "scale") ? args.tensor("scale") : 1 / sqrt(query.dim(-1).code());
    return matmul(widened(query), transpose(widened(sharedHeads(key, query)), -1, -2)) * scale;
}

/// Which keys each query sees, shaped to broadcast over [batch, heads, queries, keys].
Array visibleKeys(const Array& mask, Dim batch, Dim keys)
{
    requireRank(mask, "the mask", 1, 4);
    if (mask.rank() == 4)
        unsupported("a mask of four dimensions");
    if (mask.rank() > 1)
        return unsqueeze(mask.rank() == 2 ? unsqueeze(mask, 1) : mask, 1) > 0;
    // Where each sequence ends, and then perhaps where each starts.
    const auto bound = [&](Dim first) { return along(narrow(mask, 0, first, batch), 0, 4); };
    if (mask.dim(0) == batch)
        return iota(keys) < bound(0);
    if (mask.dim(0) != batch * 2)
        unsupported("a mask of cumulative lengths");
    return (iota(keys) < bound(0)) & (iota(keys) >= bound(batch));
}

/// Attends with heads that are already split, the past among the keys and values.
Array attended(const Args& args, const Array& query, const Array& key, const Array& value, Dim past)
{
    Array scores = scoresOf(args, query, key);
    if (args.given("attn_bias"))
        scores = scores + widened(args.tensor("attn_bias"));
    const std::optional<Array> mask = args.optionalTensor("mask");
    // A mask with one column stands for none.
    if (mask && context().evaluating() && !(mask->rank() == 2 && mask->dim(1).is(1)))
        scores =
            where(visibleKeys(*mask, scores.dim(0), scores.dim(-1)), scores, scores + args.number("mask_filter_value"));
    if (args.flag("is_causal") && context().evaluating() && !scores.dim(-2).is(1))
        scores = where(iota(scores.dim(-1)) <= unsqueeze(iota(scores.dim(-2)), 1) + past.code(), scores, -infinity);
    return cast(joinHeads(matmul(softmax(scores, -1), widened(value))), query.dtype());
}

/// `projected` has the queries, keys and values side by side.
Datum attendToProjection(const Args& args, const Array& projected)
{
    if (isSet(args, "past_present_share_buffer") || (isSet(args, "do_rotary") && context().evaluating()))
        unsupported("rotation or a shared buffer within Attention, which only onnxruntime's GPU kernels have");
    requireRank(projected, "the input", 3, 3);
    const Dims widths =
        args.given("qkv_hidden_sizes") ? args.sizes("qkv_hidden_sizes") : Dims(3, floorDivide(projected.dim(-1), 3));
    if (widths.size() != 3)
        shapeFault("'qkv_hidden_sizes' must have three entries");
    Arrays parts = split(projected, -1, widths);
    for (Array& part : parts)
        part = splitHeads(part, args.size("num_heads"));
    const std::optional<Array> past = args.optionalTensor("past");
    if (past) {
        requireRank(*past, "the past", 5, 5);
        for (const int part : {1, 2})
            parts[part] = concatenate({select(*past, 0, part - 1), parts[part]}, 2);
    }
    Data results{attended(args, parts[0], parts[1], parts[2], past ? past->dim(3) : 0)};
    if (args.resultCount() > 1)
        results.emplace_back(stack({parts[1], parts[2]}, 0));
    return Datum::results(std::move(results));
}

Datum projectedAttention(const Args& args)
{
    const Array projected = matmul(args.input(), args.tensor("weight"));
    return attendToProjection(args, args.given("bias") ? projected + args.tensor("bias") : projected);
}

Datum quantizedAttention(const Args& args)
{
    const auto real = [&](const std::string& name) {
        const Array zero = cast(args.optionalTensor(name + "_zero").value_or(0), DType::F32);
        return (cast(args.tensor(name), DType::F32) - zero) * widened(args.tensor(name + "_scale"));
    };
    const Array bias = args.tensor("bias");
    return attendToProjection(args, cast(matmul(real("input"), real("weight")), bias.dtype()) + bias);
}

Datum multiHeadAttention(const Args& args)
{
    if (args.input().rank() != 3 || !args.given("key") || !args.given("value"))
        unsupported("packed queries, keys or values, which only onnxruntime's GPU kernels take");
    if (args.given("past_length") || args.given("cache_indirection") || args.resultCount() > 3)
        unsupported("the buffers and scores of a beam search");
    const Dim width = args.input().dim(-1);
    const auto heads = [&](const char* name, Dim biasStart, const char* past) {
        Array part = args.tensor(name);
        // Keys and values that are already split have had their bias.
        if (part.rank() == 4)
            return part;
        if (args.given("bias"))
            part = part + narrow(args.tensor("bias"), 0, biasStart, part.dim(-1));
        part = splitHeads(part, args.size("num_heads"));
        return args.given(past) ? concatenate({args.tensor(past), part}, 2) : part;
    };
    const Array key = heads("key", width, "past_key");
    const Array value = heads("value", width * 2, "past_value");
    const Dim past = args.given("past_key") ? args.tensor("past_key").dim(2) : 0;
    return Datum::results({attended(args, heads("input", 0, ""), key, value, past), key, value});
}

/// `positions` is [batch or 1, sequence].
Array rotatedAt(const Args& args, const Array& heads, const Array& positions, Dim half)
{
    const auto angles = [&](const char* name) {
        return unsqueeze(narrow(take(args.tensor(name), {cast(positions, DType::I64)}), -1, 0, half), 1);
    };
    return rotated(heads, angles("cos_cache"), angles("sin_cache"), isSet(args, "interleaved"));
}

Datum rotaryEmbedding(const Args& args)
{
    if (isSet(args, "is_packed_batching"))
        unsupported("packed batching");
    const Array input = args.input();
    requireRank(input, "the input", 3, 4);
    const bool isPartial = isSet(args, "rotary_embedding_dim");
    const Dim half = isPartial ? floorDivide(args.size("rotary_embedding_dim"), 2) : args.tensor("cos_cache").dim(1);
    const bool isFlat = input.rank() == 3;
    const Array heads =
        !isFlat ? input : splitHeads(input, isPartial ? args.size("num_heads") : floorDivide(input.dim(-1), half * 2));
    Array positions = args.tensor("position_ids");
    // One number is where the positions start.
    if (positions.rank() < 2)
        positions = unsqueeze(iota(heads.dim(2)) + positions, 0);
    const Array output = rotatedAt(args, heads, positions, half);
    return isFlat ? joinHeads(output) : output;
}

/// A cache of `length` places, which holds each sequence's past and then its new heads.
Array cacheOf(const std::optional<Array>& past, const Array& heads, const Array& pastLengths, Dim length)
{
    const Dims dims{heads.dim(0), heads.dim(1), length, heads.dim(3)};
    if (!context().evaluating())
        return Array::typed(heads.dtype(), dims);
    Array cache = Array::blank(heads.dtype(), dims);
    const Ints starts = pastLengths.integers();
    for (std::int64_t row = 0; row < std::ssize(starts); ++row) {
        if (starts[row] < 0 || (starts[row] > 0 && !past))
            shapeFault("'seqlens_k' does not fit the past");
        const Array own = select(cache, 0, row);
        if (starts[row] > 0)
            assign(narrow(own, 1, 0, starts[row]), narrow(select(*past, 0, row), 1, 0, starts[row]));
        assign(narrow(own, 1, starts[row], heads.dim(2)), select(heads, 0, row));
    }
    return cache;
}

/// A softmax in which a sink takes part of the weight, if there is one.
Array groupWeights(const Args& args, const Array& scores)
{
    if (!args.given("head_sink") && args.integer("smooth_softmax") != 1)
        return softmax(scores, -1);
    const Array sink = args.given("head_sink") ? along(widened(args.tensor("head_sink")), 1, 4) : 0;
    const Array top = maximum(amax(scores, {-1}, true), sink);
    const Array powers = exp(scores - top);
    return powers / (sum(powers, {-1}, true) + exp(sink - top));
}

Datum groupQueryAttention(const Args& args)
{
    if (isSet(args, "qk_output"))
        unsupported("the scores as a result");
    requireRank(args.input(), "the query", 3, 3);
    const Dim heads = args.size("num_heads");
    const Dim shared = args.size("kv_num_heads");
    Arrays parts = args.given("key") ? Arrays{splitHeads(args.input(), heads), splitHeads(args.tensor("key"), shared),
                                              splitHeads(args.tensor("value"), shared)}
                                     : split(splitHeads(args.input(), heads + shared * 2), 1, {heads, shared, shared});
    const Dim queries = parts[0].dim(2);
    const Dim total = reshape(args.tensor("total_length"), {1}).sizes().front();
    const Array lengths = reshape(cast(args.tensor("last_positions"), DType::I64), {parts[0].dim(0), 1}) + 1;
    // A first prompt may be padded, so that its length says nothing of a past.
    const Array pastLengths = total == queries || !context().evaluating() ? lengths * 0 : lengths - queries.code();
    const Array places = pastLengths + iota(queries);
    if (isSet(args, "do_rotary")) {
        for (const int part : {0, 1})
            parts[part] = rotatedAt(args, parts[part], args.optionalTensor("position_ids").value_or(places),
                                    args.tensor("cos_cache").dim(1));
    }
    const std::optional<Array> pastKey = args.optionalTensor("past_key");
    const Dim length = total.isUnknown() || !pastKey ? total : greatest(total, pastKey->dim(2));
    const Array key = cacheOf(pastKey, parts[1], pastLengths, length);
    const Array value = cacheOf(args.optionalTensor("past_value"), parts[2], pastLengths, length);

    Array scores = scoresOf(args, parts[0], narrow(key, 2, 0, total));
    if (isSet(args, "softcap"))
        scores = tanh(scores / args.number("softcap")) * args.number("softcap");
    if (args.given("attn_bias"))
        scores = scores + widened(args.tensor("attn_bias"));
    if (context().evaluating()) {
        const Array own = unsqueeze(unsqueeze(places, 1), -1);
        Array visible = (iota(total) <= own) & (iota(total) < unsqueeze(unsqueeze(lengths, 1), 1));
        if (const std::int64_t window = args.integer("local_window_size"); window >= 0)
            visible = visible & (iota(total) > own - window);
        scores = where(visible, scores, -infinity);
    }
    const Array output = matmul(groupWeights(args, scores), widened(sharedHeads(narrow(value, 2, 0, total), parts[0])));
    return Datum::results({cast(joinHeads(output), args.input().dtype()), key, value});
}

/// A table or a weight, which the quantized operator gives with a scale and a zero point.
Array realOf(const Args& args, const std::string& name, const Array& stored)
{
    if (!args.given(name + "_scale"))
        return widened(stored);
    return (cast(stored, DType::F32) - cast(args.tensor(name + "_zero"), DType::F32)) * args.tensor(name + "_scale");
}

Datum embedAndNormalize(const Args& args)
{
    const Array ids = args.input();
    requireRank(ids, "the input", 2, 2);
    const auto rows = [&](const char* table, const Array& indices) {
        return realOf(args, table, take(args.tensor(table), {cast(indices, DType::I64)}));
    };
    Array total =
        rows("words", ids) + rows("positions", args.optionalTensor("position_ids").value_or(iota(ids.dim(1))));
    if (args.given("segment_ids"))
        total = total + rows("segments", args.tensor("segment_ids"));
    const Array normalized = (total - mean(total, {-1}, true)) / sqrt(variance(total, {-1}, true) + args.tensor("eps"));
    const Array output =
        normalized * realOf(args, "weight", args.tensor("weight")) + realOf(args, "bias", args.tensor("bias"));
    const DType dtype = args.given("weight_scale") ? DType::F32 : args.tensor("weight").dtype();
    const Array lengths = args.given("mask") ? sum(cast(equal(args.tensor("mask"), 1), DType::I32), {1}, false)
                                             : full({ids.dim(0)}, 0, DType::I32);
    return Datum::results({cast(output, dtype), lengths, cast(total, dtype)});
}

} // namespace

void enterRuntimeAttention(Table& table)
{
    const std::string settings = "num_heads, scale=None, mask_filter_value=-10000, unidirectional>is_causal=0";
    const std::string projecting = settings + ", do_rotary=0, past_present_share_buffer=0";
    table.add("projected_attention", Family::Matrix, Plain,
              "onnx:com.microsoft::Attention(self~, weight~, bias~=None, mask=None, past~=None, attn_bias~=None, "
              "past_length=None / "
                  + projecting + ", qkv_hidden_sizes=None, rotary_embedding_dim=0)",
              projectedAttention);
    table.add("quantized_attention", Family::Matrix, Plain,
              "onnx:com.microsoft::QAttention(self, weight, bias, input_scale, weight_scale, mask=None, "
              "input_zero=None, weight_zero=None, past=None / "
                  + projecting + ") -> ?",
              quantizedAttention);
    table.add("masked_attention", Family::Matrix, Plain,
              "onnx:com.microsoft::MultiHeadAttention(self~, key~=None, value~=None, bias~=None, mask=None, "
              "attn_bias~=None, past_key~=None, past_value~=None, past_length=None, cache_indirection=None / "
                  + settings + ")",
              multiHeadAttention);
    table.add("group_query_attention", Family::Matrix, Plain,
              "onnx:com.microsoft::GroupQueryAttention(self~, key~=None, value~=None, past_key~=None, "
              "past_value~=None, last_positions, total_length, cos_cache~=None, sin_cache~=None, position_ids=None, "
              "attn_bias~=None, head_sink~=None / num_heads, kv_num_heads, scale=None, softcap=0, do_rotary=0, "
              "rotary_interleaved>interleaved=0, local_window_size=-1, smooth_softmax=-1, qk_output=0)",
              groupQueryAttention);
    table.add("rotary_embedding", Family::Matrix, Plain,
              "onnx:com.microsoft::RotaryEmbedding(self~, position_ids, cos_cache~, sin_cache~ / interleaved=0, "
              "num_heads=0, rotary_embedding_dim=0, is_packed_batching=0, scale=1)",
              rotaryEmbedding);
    const std::string tables = "self, segment_ids=None, words~, positions~, segments~=None, weight~, bias~, mask=None";
    table.add("embed_layer_norm", Family::Normalization, Plain,
              "onnx:com.microsoft::EmbedLayerNormalization(" + tables
                  + ", position_ids=None / epsilon>eps=1e-12, mask_index_type=1) -> ?;"
                    "onnx:com.microsoft::QEmbedLayerNormalization("
                  + tables
                  + ", words_scale, positions_scale, segments_scale=None, weight_scale, bias_scale, words_zero, "
                    "positions_zero, segments_zero=None, weight_zero, bias_zero / epsilon>eps=1e-12) -> ?",
              embedAndNormalize);
}

} // namespace fuselens::ops
