// Gathering and scattering.
#include "core/ops/operators/rules.h"
#include "core/ops/refusals.h"

namespace fuselens::ops {

namespace {

/// New cells to write into. Inference gets none, since it may not know what is written.
Array writableCopy(const Array& array)
{
    return context().evaluating() ? copyOf(array) : array.withoutCells();
}

Indices indicesOf(const Datum& list)
{
    Indices indices;
    for (const Datum& item : list.isTensor() ? Data{list} : list.items()) {
        const Array index = item.isNone() ? Array() : item.array();
        indices.push_back(item.isNone() ? std::nullopt
                                        : std::optional(index.dtype() == DType::U8 ? cast(index, DType::Bool) : index));
    }
    return indices;
}

/// "index" as a vector, for the operators that pick whole slices.
Array sliceIndices(const Args& args)
{
    const Array index = args.tensor("index");
    requireRank(index, "the index", 0, 1);
    return flatten(args.call().is("index_fill") ? index : unsignedIndices(args, index));
}

/// Null where the new value simply replaces the old.
const CellRule* combinationOf(std::string_view name)
{
    if (name.empty() || name == "none")
        return nullptr;
    if (name == "add" || name == "sum" || name == "mean")
        return &cell::add;
    if (name == "mul" || name == "multiply" || name == "prod")
        return &cell::multiply;
    if (!name.ends_with("max") && !name.ends_with("min"))
        unsupported(fmt::format("the reduction '{}'", name));
    return name.ends_with("max") ? &cell::maximum : &cell::minimum;
}

/// PyTorch gathers from a scalar, and scatters into one, as if it were a vector.
Array asVector(const Array& array)
{
    return array.rank() == 0 ? flatten(array) : array;
}

Array scattered(const Args& args, const Array& input, const Indices& indices, const Array& values)
{
    Array result = writableCopy(input);
    const CellRule* combine = args.flag("accumulate") ? &cell::add : combinationOf(args.text("reduce"));
    const bool includesSelf = !args.given("include_self") || args.flag("include_self");
    if (!includesSelf) {
        // Any of the values that reach a cell is neutral for max and min.
        put(result, indices, combine == &cell::add ? 0 : (combine == &cell::multiply ? 1 : values));
    }
    put(result, indices, values, combine);
    if (args.text("reduce") != "mean" || !result.hasCells())
        return result;
    const Array counts = full(result.dims(), includesSelf ? 1 : 0, DType::I64);
    put(counts, indices, 1, &cell::add);
    const Array quotient = result / maximum(counts, 1);
    return isFloat(result.dtype()) ? quotient
                                   : cast(mapReals(quotient, [](double x) { return std::floor(x); }), result.dtype());
}

Datum scatter(const Args& args)
{
    const Array input = asVector(args.input());
    const Array index = asVector(unsignedIndices(args, args.tensor("index")));
    if (index.count().is(0))
        return args.input();
    Array values = args.tensor("src");
    if (!values.isWeak())
        requireSameDType(input, values);
    for (int axis = 0; axis < values.rank(); ++axis)
        values = narrow(values, axis, 0, index.dim(axis));
    return reshape(scattered(args, input, perCell(input, args.integer("dim"), index), values), args.input().dims());
}

Datum scatterSlices(const Args& args)
{
    const Array input = asVector(args.input());
    Array values = args.tensor("src");
    if (args.given("alpha"))
        values = values * args.tensor("alpha");
    return reshape(scattered(args, input, alongAxis(input, args.integer("dim"), sliceIndices(args)), values),
                   args.input().dims());
}

Datum selectSlices(const Args& args)
{
    const Array input = args.input();
    if (args.isOnnx())
        return take(input, alongAxis(input, args.integer("dim"), args.tensor("index")));
    const Array picked = take(asVector(input), alongAxis(asVector(input), args.integer("dim"), sliceIndices(args)));
    return input.rank() == 0 ? reshape(picked, {}) : picked;
}

Datum gather(const Args& args)
{
    const Array input = asVector(args.input());
    const Array index = unsignedIndices(args, args.tensor("index"));
    if (index.count().is(0))
        return Array::blank(input.dtype(), index.dims());
    return reshape(take(input, perCell(input, args.integer("dim"), asVector(index))), index.dims());
}

/// ONNX's index tuples, which lie along the last axis, after one index for each batch axis.
Indices tuplesOf(const Args& args, std::int64_t batchRank)
{
    const Array tuples = args.tensor("indices");
    requireIndices(tuples);
    const std::int64_t length = tuples.dim(-1).number();
    if (batchRank < 0 || batchRank >= tuples.rank() || batchRank + length > args.input().rank())
        shapeFault(fmt::format("tuples of {} indices are too long", length));
    Indices indices;
    for (int axis = 0; axis < batchRank; ++axis)
        indices.emplace_back(along(iota(tuples.dim(axis)), axis, tuples.rank() - 1));
    for (std::int64_t i = 0; i < length; ++i)
        indices.emplace_back(select(tuples, -1, i));
    return indices;
}

Datum embedding(const Args& args)
{
    const Array table = args.isModule()
        ? args.state("weight", {args.size("num_embeddings"), args.size("embedding_dim")}, Role::Data, DType::F32)
        : args.tensor("weight");
    const Array indices = unsignedIndices(args, args.tensor("indices"));
    if (args.given("max_norm") && context().evaluating())
        unsupported("an embedding that renormalizes its table");
    requireIndices(indices);
    if (!table.isRanked() || !indices.isRanked())
        return Array::unranked(table.dtype());
    return take(table, alongAxis(table, 0, indices));
}

/// With a `max_norm`, the function rescales the rows that it reads, in the table itself.
Refinement refineEmbedding(const Call& call)
{
    return {.added = call.operand("weight") && call.given("max_norm") ? Opaque : Plain};
}

Datum embeddingBackward(const Args& args)
{
    const Array gradient = args.tensor("grad_output");
    const Array indices = args.tensor("indices");
    if (args.flag("scale_grad_by_freq") && context().evaluating())
        unsupported("gradients scaled by frequency");
    const Array result =
        Array::blank(gradient.dtype(), {args.size("num_weights"), gradient.dim(-1)}, context().evaluating());
    put(result, alongAxis(result, 0, indices),
        where(unsqueeze(equal(indices, args.tensor("padding_idx")), -1), 0, gradient), &cell::add);
    return result;
}

Datum embeddingBag(const Args& args)
{
    const Array table = args.tensor("weight");
    const Array offsets = args.tensor("offsets");
    const Dim bags = offsets.dim(0) - (args.flag("include_last_offset") ? 1 : 0);
    Array rows = take(table, alongAxis(table, 0, unsignedIndices(args, args.tensor("indices"))));
    if (!context().evaluating())
        return Datum::results({Array::typed(table.dtype(), {bags, table.dim(1)}), {}, {}, {}});
    const Array kept = mapCells(cell::unequal, args.tensor("indices"), args.optionalTensor("padding_idx").value_or(-1));
    if (args.given("per_sample_weights"))
        rows = rows * unsqueeze(args.tensor("per_sample_weights"), 1);
    Ints starts = offsets.integers();
    starts.push_back(rows.dim(0).number());
    const Array result = Array::blank(table.dtype(), {bags, table.dim(1)});
    const std::int64_t mode = args.integer("mode");
    for (std::int64_t i = 0; i < bags.number(); ++i) {
        const Array bag = take(slice(rows, 0, starts[i], starts[i + 1]), {slice(kept, 0, starts[i], starts[i + 1])});
        if (!bag.dim(0).is(0))
            assign(select(result, 0, i), (mode == 0 ? sum : (mode == 1 ? mean : amax))(bag, {0}, false));
    }
    // The other three results are the kernel's own notes for its gradient.
    return Datum::results({result, {}, {}, {}});
}

/// slice_scatter and its kin: a copy in which one view is overwritten. The gradient of a view starts from zeros.
Datum overwriteView(const Args& args)
{
    const Array source = args.tensor("src");
    const Array result = args.given("input_sizes")
        ? Array::blank(source.dtype(), args.sizes("input_sizes"), context().evaluating())
        : writableCopy(args.input());
    Array view;
    if (args.call().name().starts_with("slice"))
        view = slice(result, args.integer("dim"), args.optionalSize("start"), args.optionalSize("end"),
                     args.integer("step"));
    else if (args.call().name().starts_with("select"))
        view = select(result, args.integer("dim"), args.size("index"));
    else
        view = diagonal(result, args.integer("offset"), args.integer("dim1"), args.integer("dim2"));
    if (args.given("input_sizes") || !view.isRanked() || !source.isRanked() || source.rank() == view.rank())
        assign(view, source);
    else
        shapeFault(fmt::format("the source must have the shape {}", toString(view.dims())));
    return result;
}

Datum maskedScatter(const Args& args)
{
    const Array result = writableCopy(expand(args.input(), broadcast(args.input().dims(), args.tensor("mask").dims())));
    if (result.hasCells()) {
        const Array mask = expand(args.tensor("mask"), result.dims());
        put(result, {mask}, narrow(flatten(args.tensor("source")), 0, 0, nonzero(mask).dim(0)));
    }
    return result;
}

Datum nonzeroRule(const Args& args)
{
    const Array coordinates = nonzero(args.input());
    if (!args.flag("as_tuple"))
        return args.isOnnx() ? transpose(coordinates, 0, 1) : coordinates;
    Arrays columns;
    for (int axis = 0; axis < args.input().rank(); ++axis)
        columns.push_back(select(coordinates, 1, axis));
    return Datum::listOf(columns);
}

Datum compress(const Args& args)
{
    const Array input = args.given("dim") ? args.input() : flatten(args.input());
    return take(
        input,
        alongAxis(input, args.given("dim") ? args.integer("dim") : 0, select(nonzero(args.tensor("condition")), 1, 0)));
}

Datum oneHot(const Args& args)
{
    const Array indices = cast(unsignedIndices(args, args.input()), DType::I64);
    Dim classes = args.size("num_classes");
    if (classes.is(-1))
        classes = amax(indices, axesFrom(indices), false).sizes().front() + 1;
    if (!args.isOnnx() && indices.hasNumbers() && !indices.count().is(0))
        take(iota(classes), {indices}); // Faults on a class that is out of range.
    const int axis = indices.axis(args.integer("dim"), 1);
    const Array hot = equal(unsqueeze(where(indices < 0, indices + classes.code(), indices), axis),
                            along(iota(classes), axis, indices.rank() + 1));
    if (!args.isOnnx())
        return cast(hot, DType::I64);
    return where(hot, select(args.tensor("values"), 0, 1), select(args.tensor("values"), 0, 0));
}

Datum searchSorted(const Args& args)
{
    const Array values = unsqueeze(args.input(), -1);
    Array sequence = args.tensor("sorted_sequence");
    if (args.given("sorter"))
        sequence = take(sequence, perCell(sequence, -1, args.tensor("sorter")));
    const Array bounds = sequence.rank() > 1 ? unsqueeze(sequence, -2) : sequence;
    const bool right = args.flag("right") || args.text("side") == "right";

    return cast(sum(cast(equal(right ? bounds > values : bounds >= values, 0), DType::I64), {-1}, false),
                args.flag("out_int32") ? DType::I32 : DType::I64);
}

void enterGathers(Table& table)
{
    const auto add = [&](const char* name, const char* signatures, Rule rule, Refine refine = nullptr) {
        return table.add(name, Family::Indexing, Plain, signatures, rule, refine);
    };
    add("index", "index.Tensor|_unsafe_index(self, indices)",
        [](const Args& args) -> Datum { return take(args.input(), indicesOf(args["indices"])); });
    add("index_select", "index_select(self, dim, index); onnx:Gather(self, index / axis>dim=0)", selectSlices);
    add("gather", "gather(self, dim, index, sparse_grad=False); onnx:GatherElements(self, index / axis>dim=0)", gather)
        .also("take_along_dim(self, indices>index, dim=None)", [](const Args& args) -> Datum {
            if (!args.given("dim"))
                return take(flatten(args.input()), {flatten(args.tensor("index"))});
            const std::int64_t axis = args.integer("dim");
            const Dims common =
                broadcast(reducedDims(args.input(), {axis}, true), reducedDims(args.tensor("index"), {axis}, true));
            const auto spread = [&](const Array& array) { return expand(array, broadcast(array.dims(), common)); };
            return take(spread(args.input()), perCell(spread(args.input()), axis, spread(args.tensor("index"))));
        });
    add("gather_nd", "onnx:GatherND(self, indices / batch_dims=0)",
        [](const Args& args) -> Datum { return take(args.input(), tuplesOf(args, args.integer("batch_dims"))); });
    add("take", "take(self, index)",
        [](const Args& args) -> Datum { return take(flatten(args.input()), {args.tensor("index")}); });
    add("embedding",
        "embedding(weight, indices, padding_idx=-1, scale_grad_by_freq=False, sparse=False);"
        "F:embedding(input>indices, weight, padding_idx=None, max_norm=None, norm_type=2, scale_grad_by_freq=False, "
        "sparse=False);"
        "nn:Embedding(self>indices / num_embeddings, embedding_dim, padding_idx=None, max_norm=None, norm_type=2, "
        "scale_grad_by_freq=False, sparse=False)",
        embedding, refineEmbedding);
    add("embedding_bag",
        "_embedding_bag|_embedding_bag_forward_only|embedding_bag(weight, indices, offsets, scale_grad_by_freq=False, "
        "mode=0, sparse=False,"
        "per_sample_weights=None, include_last_offset=False, padding_idx=-1) -> ?",
        embeddingBag);
    add("masked_select", "masked_select(self, mask)", [](const Args& args) -> Datum {
        const Dims dims = broadcast(args.input().dims(), args.tensor("mask").dims());
        return take(flatten(expand(args.input(), dims)), {flatten(expand(args.tensor("mask"), dims))});
    });
    add("nonzero",
        "nonzero(self, as_tuple=False) -> ?; where|nonzero_numpy(condition>input, !as_tuple=True) -> ?; "
        "onnx:NonZero(self) -> i64",
        nonzeroRule);
    add("compress", "onnx:Compress(self, condition / axis>dim=None)", compress);
    add("one_hot",
        "one_hot(self, num_classes=-1, !dim=-1) -> i64; onnx:OneHot(self, depth>num_classes, values / axis>dim=-1) -> "
        "?",
        oneHot);
    add("searchsorted",
        "searchsorted(sorted_sequence, self, out_int32=False, right=False, side=None, sorter=None) -> ?;"
        "bucketize(self, boundaries>sorted_sequence, out_int32=False, right=False) -> ?",
        searchSorted);
}

void enterScatters(Table& table)
{
    const auto add = [&](const char* name, const char* signatures, Rule rule) {
        table.add(name, Family::Indexing, Plain, signatures, rule);
    };
    add("index_put",
        "index_put|_unsafe_index_put(self, indices, values, accumulate=False); _index_put_impl(self, indices, values, "
        "accumulate=False, unsafe=False)",
        [](const Args& args) -> Datum {
            return scattered(args, args.input(), indicesOf(args["indices"]), args.tensor("values"));
        });
    add("scatter",
        "scatter.src(self, dim, index, src, reduce=None); scatter.value(self, dim, index, value>src, reduce=None);"
        "onnx:ScatterElements|onnx:Scatter(self~, index, src~ / axis>dim=0, reduction>reduce=None)",
        scatter);
    add("scatter_add", "scatter_add(self~, dim, index, src~, !reduce='add')", scatter);
    add("scatter_reduce", "scatter_reduce.two(self~, dim, index, src~, reduce, include_self=True)", scatter);
    add("scatter_nd", "onnx:ScatterND(self~, indices, updates~ / reduction>reduce=None)",
        [](const Args& args) -> Datum {
            return scattered(args, args.input(), tuplesOf(args, 0), args.tensor("updates"));
        });
    add("index_copy", "index_copy(self~, dim, index, source>src~)", scatterSlices);
    add("index_fill", "index_fill(self, dim, index, value>src)", scatterSlices);
    add("index_add", "index_add(self~, dim, index, source>src~, alpha=1, !reduce='add')", scatterSlices);
    add("index_reduce", "index_reduce(self~, dim, index, source>src~, reduce, include_self=True)", scatterSlices);
    add("put", "put(self~, index, source~, accumulate=False)", [](const Args& args) -> Datum {
        return reshape(
            scattered(args, flatten(args.input()), {flatten(args.tensor("index"))}, flatten(args.tensor("source"))),
            args.input().dims());
    });
    add("masked_scatter", "masked_scatter(self~, mask, source~)", maskedScatter);
    add("slice_scatter", "slice_scatter(self, src, dim=0, start=None, end=None, step=1)", overwriteView);
    add("select_scatter", "select_scatter(self, src, dim, index)", overwriteView);
    add("diagonal_scatter", "diagonal_scatter(self, src, offset=0, dim1=0, dim2=1)", overwriteView);
    add("slice_backward", "slice_backward(grad_output>src, input_sizes, dim, start, end, step)", overwriteView);
    add("select_backward", "select_backward(grad_output>src, input_sizes, dim, index)", overwriteView);
    add("embedding_backward",
        "embedding_dense_backward(grad_output, indices, num_weights, padding_idx, scale_grad_by_freq)",
        embeddingBackward);
}

} // namespace

void enterIndexing(Table& table)
{
    enterGathers(table);
    enterScatters(table);
}

} // namespace fuselens::ops
