// scf, affine and linalg, and the accesses to single elements. mlir/nest.h evaluates all of them.

#include "core/ir/traversal.h"
#include "core/ops/array/checked.h"
#include "core/ops/mlir/nest.h"
#include "core/ops/operators/mlir.h"

namespace fuselens::ops {

namespace {

Datum runOrDeclare(const Args& args)
{
    return context().evaluating() ? mlir::packed(mlir::runNest(args)) : mlir::declaredResults(args);
}

Datum access(const Args& args)
{
    const Arrays operands = args.tensors("operands");
    const std::int64_t place = args.call().is("store") ? 1 : 0;
    const std::int64_t indices =
        args.given("map") ? std::ssize(mlir::AffineMap(args.text("map")).results) : std::ssize(operands) - place - 1;
    requireEqual(indices, itemAt(operands, place, "operand").rank(), "the numbers of indices and dimensions");
    if (place > 0)
        requireSameDType(operands[0], operands[1]);
    return runOrDeclare(args);
}

/// Nothing unless the bounds are constants.
std::optional<double> turnsOf(const Call& call)
{
    const auto boundOf = [&](std::string_view name, std::size_t operand) -> std::optional<double> {
        if (!call.given("lower")) {
            const std::optional<Attribute> literal = operand < call.node().operands.size()
                ? literalOf(call.graph(), call.node().operands[operand])
                : std::nullopt;
            const Tensor* tensor = literal ? literal->asTensor() : nullptr;
            return tensor != nullptr && tensor->hasData() && tensor->cellCount() == 1 && hasKernels(tensor->dtype())
                ? std::optional(Array::from(*tensor).reals().front())
                : std::nullopt;
        }
        if (name == "step")
            return call.number(name);
        const mlir::AffineMap map(call.text(name).value_or(""));
        return map.results.size() == 1 && map.results[0].kind == mlir::AffineExpression::Kind::Number
            ? std::optional<double>(map.results[0].number)
            : std::nullopt;
    };
    const auto lower = boundOf("lower", 0), upper = boundOf("upper", 1), step = boundOf("step", 2);
    return lower && upper && step > 0 ? std::optional(std::max(std::ceil((*upper - *lower) / *step), 0.0))
                                      : std::nullopt;
}

/// The arithmetic on floats of one run of a region, each loop in it counting as often as it turns.
double flopsOf(const Graph& graph, BlockId block)
{
    double flops = 0;
    for (const NodeId id : graph.nodes(block)) {
        const Call call = bind(graph, id);
        if (call.has(Elementwise) && !call.is("cast") && call.node().result()
            && isFloat(graph.value(call.node().result()).type.dtype))
            flops += graph.value(call.node().result()).type.cellCount().value_or(1);
        const std::optional<double> turns = call.is("for_loop") && !call.has(Opaque) ? turnsOf(call) : 1;
        context().counted = context().counted && turns;
        for (const BlockId body : call.node().bodies)
            flops += turns.value_or(1) * flopsOf(graph, body);
    }
    return flops;
}

Datum loop(const Args& args)
{
    if (!context().evaluating()) {
        const std::optional<double> turns = turnsOf(args.call());
        context().counted = turns.has_value();
        context().flops +=
            turns.value_or(1) * flopsOf(args.call().graph(), itemAt(args.call().node().bodies, 0, "region"));
    }
    return runOrDeclare(args);
}

Datum linalg(const Args& args)
{
    const std::vector<mlir::AffineMap> maps = mlir::indexingMapsOf(args.call());
    const Arrays operands = args.tensors("operands");
    requireEqual(std::ssize(maps), std::ssize(operands), "the numbers of maps and operands");
    Dims extents(itemAt(maps, 0, "map").inputs);
    for (std::size_t index = 0; index < maps.size(); ++index) {
        requireEqual(std::ssize(extents), static_cast<std::int64_t>(maps[index].inputs), "the maps' numbers of loops");
        requireEqual(std::ssize(maps[index].results), operands[index].rank(), "the ranks of a map and its operand");
        for (int axis = 0; axis < operands[index].rank(); ++axis) {
            if (const mlir::AffineExpression& result = maps[index].results[axis];
                result.kind == mlir::AffineExpression::Kind::Input)
                extents[result.number] =
                    requireEqual(extents[result.number], operands[index].dim(axis), "the extents of one loop");
        }
    }
    if (!context().evaluating()) {
        const Dim flops = product(extents)
            * static_cast<std::int64_t>(flopsOf(args.call().graph(), itemAt(args.call().node().bodies, 0, "region")));
        countFlops(flops);
    }
    return runOrDeclare(args);
}

Refinement byBuffers(const Call& call)
{
    return {.added = call.flag("on_buffers").value_or(false) ? Effect | WritesMemory : Plain};
}

} // namespace

void enterMlirLoops(Table& table)
{
    const auto signatureOf = [](std::string_view spellings, const std::string& attributes) {
        return mlir::signatureOf(spellings, "**operands",
                                 attributes + (attributes.empty() ? "" : ", ") + "computes=None, writes=[]");
    };
    table.add("load", Family::Indexing, ControlFlow, signatureOf("memref.load affine.load tensor.extract", "map=None"),
              access);
    table.add("store", Family::Indexing, ControlFlow | Effect | WritesMemory,
              signatureOf("memref.store affine.store", "map=None"), access);
    table.add("index_arithmetic", Family::Structure, ControlFlow | Bookkeeping,
              signatureOf("affine.apply affine.min affine.max", "map") + "; " + signatureOf("linalg.index", "dim"),
              runOrDeclare);
    table.add("for_loop", Family::Fused, ControlFlow,
              signatureOf("scf.for", "") + "; " + signatureOf("affine.for", "lower, upper, step=1"), loop);
    table.add("parallel_loop", Family::Control, ControlFlow, signatureOf("scf.parallel", ""), runOrDeclare);
    table.add("repeat_while", Family::Control, ControlFlow, signatureOf("scf.while", ""), runOrDeclare);
    table.add("if_else", Family::Control, ControlFlow,
              signatureOf("scf.if scf.execute_region", "") + "; " + signatureOf("affine.if", "condition"),
              runOrDeclare);

    const auto structured = [&](std::string_view name, Family family, std::string_view spellings) {
        table.add(name, family, ControlFlow, signatureOf(spellings, "indexing_maps, on_buffers=False"), linalg,
                  byBuffers);
    };
    structured("loop_nest", Family::Fused, "linalg.generic");
    structured("structured_map", Family::Elementwise,
               "linalg.map linalg.add linalg.sub linalg.mul linalg.div linalg.max linalg.min linalg.powf linalg.abs "
               "linalg.exp linalg.log "
               "linalg.negf linalg.sqrt linalg.rsqrt linalg.tanh linalg.erf linalg.ceil linalg.floor");
    structured("structured_copy", Family::Layout, "linalg.fill linalg.copy linalg.transpose linalg.broadcast");
    structured("structured_reduce", Family::Reduction, "linalg.reduce");
    structured("structured_product", Family::Matrix,
               "linalg.matmul linalg.batch_matmul linalg.matvec linalg.vecmat linalg.dot linalg.contract "
               "linalg.matmul_transpose_a linalg.matmul_transpose_b linalg.batch_matmul_transpose_b");
    structured(
        "structured_convolution", Family::Convolution,
        "linalg.conv_2d linalg.conv_1d_nwc_wcf linalg.conv_1d_ncw_fcw linalg.conv_2d_nhwc_hwcf "
        "linalg.conv_2d_nhwc_fhwc linalg.conv_2d_nchw_fchw "
        "linalg.depthwise_conv_2d_nhwc_hwc linalg.depthwise_conv_2d_nhwc_hwcm linalg.depthwise_conv_2d_nchw_chw");
    structured("structured_pooling", Family::Pooling,
               "linalg.pooling_nhwc_max linalg.pooling_nhwc_min linalg.pooling_nhwc_sum linalg.pooling_nchw_max "
               "linalg.pooling_nchw_sum");
}

} // namespace fuselens::ops
