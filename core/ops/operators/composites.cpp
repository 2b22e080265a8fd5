// Less common products, and ways to scale and to join tensors.
#include "core/ops/array/checked.h"
#include "core/ops/operators/delegation.h"
#include "core/ops/operators/rules.h"

namespace fuselens::ops {

namespace {

/// How sharded training lays its gradients out: each padded to whole chunks, and joined chunk by chunk.
Datum chunkAndJoin(const Args& args)
{
    Arrays parts = args.tensors("tensors");
    const Dim chunks = args.size("num_chunks");
    const int axis = itemAt(parts, 0, "tensor").axis(args.integer("dim"));
    for (Array& part : parts) {
        const Dim each = ceilDivide(part.dim(axis), chunks);
        Dims after(part.dims().size(), 0);
        after[axis] = each * chunks - part.dim(axis);
        part = flatten(unflatten(padded(part, Dims(after.size(), 0), after, 0), axis, {chunks, each}), axis + 1);
    }
    return concatenate(parts, -1);
}

Datum staticNonzero(const Args& args)
{
    const Dim size = args.size("size");
    if (!context().evaluating())
        return Array::typed(DType::I64, {size, args.input().rank()});
    const Array found = nonzero(args.input());
    return padded(found, {0, 0}, {size - found.dim(0), 0}, args.tensor("fill_value"));
}

Datum kronecker(const Args& args)
{
    const Array a = args.input();
    const Array b = args.tensor("other");
    Dims left;
    Dims right;
    Dims dims;
    for (int axis = -std::max(a.rank(), b.rank()); axis < 0; ++axis) {
        const auto extent = [=](const Array& array) { return -axis <= array.rank() ? array.dim(axis) : Dim(1); };
        left.insert(left.end(), {extent(a), 1});
        right.insert(right.end(), {1, extent(b)});
        dims.push_back(extent(a) * extent(b));
    }
    return reshape(reshape(a, left) * reshape(b, right), dims);
}

Datum renorm(const Args& args)
{
    const Array input = args.input();
    requireRank(input, "the input", 2, anyRank);
    Ints axes = axesFrom(input);
    std::erase(axes, input.axis(args.integer("dim")));
    const Args ofNorm = withArguments(args, {{"dim", Datum::listOf(dimsOf(axes))}});
    const Array norms = torchSignature("linalg_vector_norm").rule(ofNorm).array();
    const double most = args.number("maxnorm");
    return cast(input * where(norms > most, most / (norms + 1e-7), 1), input.dtype());
}

/// The kernel of bilinear layers: three operands, each with axes put in, multiplied and summed.
Datum trilinear(const Args& args)
{
    const auto spread = [&](const char* name, const char* axesName) {
        Array array = args.tensor(name);
        Ints axes = args.integers(axesName);
        const auto added = static_cast<int>(axes.size());
        for (std::int64_t& axis : axes)
            axis = array.axis(axis, added);
        std::ranges::sort(axes);
        for (const std::int64_t axis : axes)
            array = unsqueeze(array, axis);
        return array;
    };
    return sum(spread("input", "expand1") * spread("i2", "expand2") * spread("i3", "expand3"), args.integers("sumdim"),
               false);
}

} // namespace

void enterComposites(Table& table)
{
    table.add("nonzero_static", Family::Indexing, Plain, "nonzero_static(self, size, fill_value=-1) -> i64",
              staticNonzero);
    table.add("chunk_cat", Family::Layout, Plain, "_chunk_cat(tensors, dim, num_chunks) -> ?", chunkAndJoin);
    table.add("kron", Family::Matrix, Plain, "kron(self, other) -> ?", kronecker);
    table.add("renorm", Family::Normalization, Plain, "renorm(self, p>ord, dim, maxnorm, !keepdim=True)", renorm);
    table.add("trilinear", Family::Matrix, Plain,
              "_trilinear(i1>input, i2, i3, expand1, expand2, expand3, sumdim, unroll_dim=1)", trilinear);
}

} // namespace fuselens::ops
