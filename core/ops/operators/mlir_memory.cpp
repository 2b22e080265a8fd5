// tensor, memref and bufferization: making arrays, viewing them and copying between them.

#include "core/ir/traversal.h"
#include "core/ops/array/checked.h"
#include "core/ops/mlir/memory.h"
#include "core/ops/operators/hlo.h"
#include "core/ops/operators/mlir.h"

namespace fuselens::ops {

namespace {

/// The declared shape, with the operands for its open extents.
Dims shapeWith(const Args& args, const Dims& open)
{
    const Array declared = mlir::declaredResult(args);
    Dims dims = declared.dims();
    std::int64_t next = 0;
    for (Dim& extent : dims)
        extent = extent.isNumber() ? extent : itemAt(open, next++, "size");
    return dims;
}

Datum allocate(const Args& args)
{
    const Array array = Array::blank(mlir::declaredResult(args).dtype(), shapeWith(args, args.sizes("sizes")));
    mlir::forget(array);
    return array;
}

Array windowOf(Array array, const Args& args)
{
    const Ints offsets = args.integers("offsets"), sizes = args.integers("sizes"), strides = args.integers("strides");
    for (const Ints* list : {&offsets, &sizes, &strides})
        requireEqual(std::ssize(*list), array.rank(), "the numbers of bounds and dimensions");
    for (int axis = 0; axis < array.rank(); ++axis) {
        const std::int64_t extent = array.dim(axis).number();
        if (strides[axis] <= 0)
            unsupported("a stride that is not positive");
        if (offsets[axis] < 0 || sizes[axis] < 0
            || (sizes[axis] > 0
                && (offsets[axis] >= extent || sizes[axis] - 1 > (extent - 1 - offsets[axis]) / strides[axis])))
            shapeFault(fmt::format("{} elements from {} on do not lie within the extent {}", sizes[axis], offsets[axis],
                                   extent));
        array = stepped(array, axis, offsets[axis], sizes[axis], strides[axis]);
    }
    return array;
}

Datum takeWindow(const Args& args)
{
    Array window = windowOf(args.input(), args);
    const Array declared = mlir::declaredResult(args);
    for (int axis = 0; window.rank() > declared.rank() && axis < window.rank();) {
        if (window.dim(axis).is(1) && (axis >= declared.rank() || !declared.dim(axis).is(1)))
            window = select(window, axis, 0);
        else
            ++axis;
    }
    return window;
}

Datum insertWindow(const Args& args)
{
    const Array result = copyOf(args.tensor("destination")), window = windowOf(result, args);
    assign(window, reshape(args.input(), window.dims()));
    return result;
}

Datum insertElement(const Args& args)
{
    const Array result = copyOf(args.tensor("destination"));
    Array place = result;
    for (const std::int64_t index : args.integers("indices")) {
        if (index < 0)
            shapeFault(fmt::format("the index {} lies outside its tensor", index));
        place = select(place, 0, index);
    }
    assign(place, args.input());
    return result;
}

Datum regroup(const Args& args)
{
    const Array input = args.input();
    Dims dims;
    if (args.given("shape")) {
        dims = args.sizes("shape");
    } else {
        for (const Datum& group : args["reassociation"].items()) {
            dims.emplace_back(1);
            for (const std::int64_t axis : numbersOf(group.sizes()))
                dims.back() = dims.back() * input.dim(axis);
        }
    }
    const Array result = reshape(input, dims);
    if (args.call().node().op.view().starts_with("memref") && !result.sharesStorage(input))
        unsupported("a new shape for memory with gaps");
    return result;
}

Datum reinterpretMemory(const Args& args)
{
    const Ints sizes = args.integers("sizes"), strides = args.integers("strides");
    const std::int64_t offset = itemAt(args.integers("offsets"), 0, "offset");
    requireEqual(std::ssize(sizes), std::ssize(strides), "the numbers of sizes and strides");
    auto last = static_cast<double>(offset);
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        if (strides[axis] < 0 || sizes[axis] <= 0)
            unsupported("a view that is empty or runs backwards");
        last += static_cast<double>(sizes[axis] - 1) * static_cast<double>(strides[axis]);
    }
    if (offset < 0 || last >= static_cast<double>(args.input().storage().count()))
        shapeFault(fmt::format("its view reaches element {} of a buffer of {}",
                               offset < 0 ? static_cast<double>(offset) : last, args.input().storage().count()));
    return args.input().view(dimsOf(sizes), strides, offset);
}

Array indexOf(std::int64_t number)
{
    return Array::of(DType::I64, {}, Ints{number});
}

Datum describeMemory(const Args& args)
{
    const Array input = args.input();
    Data results{input.view({}, {}, 0), indexOf(input.offset())};
    for (const Ints& numbers : {input.shape(), input.strides()})
        std::ranges::transform(numbers, std::back_inserter(results), indexOf);
    return mlir::packed(std::move(results));
}

Datum copyInto(const Args& args)
{
    const Array target = args.tensor("destination");
    if (args.input().dims() != target.dims())
        shapeFault("the shapes differ");
    assign(target, args.input());
    return target;
}

Datum pad(const Args& args)
{
    const Graph& graph = args.call().graph();
    const BlockId body = itemAt(args.call().node().bodies, 0, "region");
    Data indices;
    for (const NodeId input : inputsOf(graph, body)) {
        if (graph.useCount(graph.node(input).result()) > 0)
            unsupported("padding that depends on the place");
        indices.emplace_back(indexOf(0));
    }
    requireEqual(std::ssize(args.sizes("low")), args.input().rank(), "the numbers of amounts and dimensions");
    requireEqual(std::ssize(args.sizes("high")), args.input().rank(), "the numbers of amounts and dimensions");
    return padded(args.input(), args.sizes("low"), args.sizes("high"),
                  itemAt(args.machine().run(body, indices), 0, "padding").array());
}

Datum deallocate(const Args& args)
{
    mlir::forget(args.input());
    return Datum::none();
}

Datum extentOf(const Args& args)
{
    return indexOf(args.input().dim(args.integer("dim")).number());
}

Datum fromElements(const Args& args)
{
    return reshape(stack(args.tensors("elements"), 0), mlir::declaredResult(args).dims());
}

Datum splat(const Args& args)
{
    return copyOf(expand(args.input(), shapeWith(args, args.sizes("sizes"))));
}

Datum splatConstant(const Args& args)
{
    return copyOf(expand(args.tensor("splat"), mlir::declaredResult(args).dims()));
}

/// The declared types are all that inference learns of these.
template <Rule rule> Datum declared(const Args& args)
{
    return context().evaluating() ? rule(args) : mlir::declaredResults(args);
}

} // namespace

void enterMlirMemory(Table& table)
{
    using mlir::signatureOf;
    constexpr Trait writes = Effect | WritesMemory | Container;
    table.add("allocate", Family::Creation, Bookkeeping,
              signatureOf("tensor.empty memref.alloc memref.alloca bufferization.alloc_tensor", "**sizes"),
              declared<allocate>);
    table.add("deallocate", Family::Structure, writes | Bookkeeping, signatureOf("memref.dealloc", "self"),
              declared<deallocate>);
    table.add("copy_into", Family::Layout, writes, signatureOf("memref.copy", "self, destination", "writes=[]"),
              declared<copyInto>);
    table.add("clone", Family::Layout, Plain,
              signatureOf("bufferization.clone bufferization.to_tensor bufferization.to_buffer bufferization.to_memref",
                          "self"),
              declared<identityRule>);
    table.add("retype", Family::Layout, View | MayAlias, signatureOf("tensor.cast memref.cast", "self"),
              declared<identityRule>);
    table.add("strided_slice", Family::Layout, View | MayAlias,
              signatureOf("tensor.extract_slice memref.subview", "self", "offsets, sizes, strides"),
              declared<takeWindow>);
    table.add("insert_slice", Family::Layout, Plain,
              signatureOf("tensor.insert_slice", "self, destination", "offsets, sizes, strides"),
              declared<insertWindow>);
    table.add("insert_element", Family::Indexing, Plain, signatureOf("tensor.insert", "self, destination, **indices"),
              declared<insertElement>);
    table.add("reshape", Family::Layout, View | MayAlias,
              signatureOf("tensor.expand_shape memref.expand_shape", "self", "reassociation, shape") + "; "
                  + signatureOf("tensor.collapse_shape memref.collapse_shape", "self", "reassociation"),
              declared<regroup>);
    table.add("view_memory", Family::Layout, View | MayAlias,
              signatureOf("memref.reinterpret_cast", "self", "offsets, sizes, strides"), declared<reinterpretMemory>);
    table.add("describe_memory", Family::Structure, Container | Bookkeeping,
              signatureOf("memref.extract_strided_metadata", "self"), declared<describeMemory>);
    table.add("extent", Family::Structure, Bookkeeping, signatureOf("tensor.dim memref.dim", "self, dim"),
              declared<extentOf>);
    table.add("pad_with_region", Family::Layout, Plain, signatureOf("tensor.pad", "self", "low, high"), declared<pad>);
    table.add("from_elements", Family::Creation, Plain, signatureOf("tensor.from_elements", "**elements"),
              declared<fromElements>);
    table.add("splat", Family::Creation, Plain, signatureOf("tensor.splat", "self, **sizes"), declared<splat>);
    table.add("splat", Family::Creation, Plain,
              signatureOf("arith.constant stablehlo.constant mhlo.constant tosa.const memref.get_global", "", "splat"),
              declared<splatConstant>);
    table.add("cat", Family::Layout, Plain, signatureOf("tensor.concat", "**tensors~", "dim"),
              [](const Args& args) -> Datum { return concatenate(args.tensors("tensors"), args.integer("dim")); });
}

} // namespace fuselens::ops
