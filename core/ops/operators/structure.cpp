// Sizes, Python's containers and subscripts, attributes, guards and assertions.
#include "core/ir/dialect.h"
#include "core/ops/array/checked.h"
#include "core/ops/operators/assertions.h"
#include "core/ops/operators/rules.h"
#include "core/ops/refusals.h"

#include <utility>

namespace fuselens::ops {

namespace {

using Kind = Datum::Kind;

bool isEllipsis(const Datum& datum)
{
    return datum.isText() && (datum.string() == "Ellipsis" || datum.string() == "...");
}

/// A subscript as NumPy reads it: a view, and then perhaps advanced indices into that view.
struct Subscript {
    Array view;
    Indices indices;
};

Array indexArray(const Datum& entry)
{
    if (!entry.isSequence())
        return entry.array();
    if (!entry.items().empty() && entry.items().front().kind() == Kind::Bool)
        unsupported("a list of booleans as an index");
    if (entry.items().empty() || entry.items().front().isNumber())
        return Array::ofSizes({std::ssize(entry.items())}, entry.sizes());
    Arrays rows;
    std::ranges::transform(entry.items(), std::back_inserter(rows), indexArray);
    return stack(rows, 0);
}

int axesTakenBy(const Datum& entry)
{
    if (entry.isUnknown() || (entry.isTensor() && entry.tensor().dtype() == DType::Unknown))
        throw Undecided{};
    if (entry.kind() == Kind::Bool)
        unsupported("a boolean as an index");
    if (entry.isTensor() && entry.tensor().dtype() == DType::Bool)
        return entry.tensor().rank();
    return entry.isNone() || isEllipsis(entry) ? 0 : 1;
}

Array sliceBy(const Array& array, int axis, const Data& bounds)
{
    const auto bound = [](const Datum& datum) { return datum.isNone() ? std::nullopt : std::optional(datum.size()); };
    return slice(array, axis, bound(bounds[0]), bound(bounds[1]), bounds[2].isNone() ? 1 : bounds[2].size().number());
}

Array sliceOfTensor(const Array& array, int axis, const Data& bounds)
{
    const bool goesBack = !bounds[2].isNone() && bounds[2].size().number() < 0;
    if (goesBack && traitsOf(context().dialect).numerics == Numerics::Torch)
        shapeFault("a tensor cannot be sliced with a negative step");
    return sliceBy(array, axis, bounds);
}

Subscript subscriptOf(const Array& array, const Args& args)
{
    const Attribute* spelled = args.call().argument("index");
    const bool isTuple = args["index"].isSequence() && spelled->kind() != Attribute::Kind::List;
    const Data entries = isTuple ? args["index"].items() : Data{args["index"]};
    Subscript subscript{array, {}};
    int spare = subscript.view.rank();
    for (const Datum& entry : entries)
        spare -= axesTakenBy(entry);
    if (spare < 0)
        shapeFault(fmt::format("there are too many indices for a tensor of rank {}", subscript.view.rank()));
    // Beside an array, NumPy counts an integer as an advanced index too, which decides where the new axes go.
    const bool integersAreAdvanced =
        traitsOf(context().dialect).numerics == Numerics::NumPy && std::ranges::any_of(entries, [](const Datum& entry) {
            return entry.isSequence() || (entry.isTensor() && entry.tensor().rank() > 0);
        });
    int axis = 0;
    for (const Datum& entry : entries) {
        const bool isInteger = entry.isNumber()
            || (entry.isTensor() && entry.tensor().rank() == 0 && entry.tensor().dtype() != DType::Bool);
        if (isInteger && !integersAreAdvanced) {
            subscript.view = select(subscript.view, axis, entry.size());
            continue;
        }
        if (isInteger || entry.isTensor() || entry.isSequence()) {
            subscript.indices.emplace_back(indexArray(entry));
            axis += axesTakenBy(entry);
            continue;
        }
        if (entry.isNone())
            subscript.view = unsqueeze(subscript.view, axis);
        else if (!isEllipsis(entry))
            subscript.view = sliceOfTensor(subscript.view, axis, entry.items());
        const int passed = isEllipsis(entry) ? std::exchange(spare, 0) : 1;
        subscript.indices.resize(subscript.indices.size() + static_cast<std::size_t>(passed));
        axis += passed;
    }
    while (!subscript.indices.empty() && !subscript.indices.back())
        subscript.indices.pop_back();
    return subscript;
}

std::size_t positionIn(const Data& items, std::int64_t index)
{
    if (index < -std::ssize(items) || index >= std::ssize(items))
        shapeFault(fmt::format("the index {} is out of range for {} items", index, items.size()));
    return static_cast<std::size_t>(index < 0 ? index + std::ssize(items) : index);
}

Datum sliceOfList(const Data& items, const Data& bounds)
{
    const Context evaluation(context().dialect, std::numeric_limits<std::size_t>::max(), context().progress);
    Data picked;
    for (const std::int64_t position : sliceBy(iota(std::ssize(items)), 0, bounds).integers())
        picked.push_back(items[static_cast<std::size_t>(position)]);
    return Datum::list(std::move(picked));
}

Datum getItem(const Args& args)
{
    const Datum& container = args["input"];
    const Datum& index = args["index"];
    if (container.isUnknown())
        return {};
    if (container.isTensor()) {
        const Subscript subscript = subscriptOf(args.input(), args);
        return subscript.indices.empty() ? subscript.view : take(subscript.view, subscript.indices);
    }
    if (container.kind() == Kind::OpenList)
        return index.kind() == Kind::Slice ? container : container.anyItem();
    const Data& items = container.items();
    if (container.kind() == Kind::Dict) {
        for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
            if (items[i] == index)
                return items[i + 1];
        }
        throw Undecided{};
    }
    if (index.kind() == Kind::Slice)
        return sliceOfList(items, index.items());
    return index.size().isNumber() ? items[positionIn(items, index.size().code())] : container.anyItem();
}

/// Indexing by a tensor or a list copies.
Refinement refineGetItem(const Call& call)
{
    const auto copies = [&](const Attribute& entry) {
        const auto slot = entry.asSlot();
        return entry.kind() == Attribute::Kind::List
            || (slot && call.graph().value(call.node().operands.at(*slot)).type.kind != Type::Kind::Scalar);
    };
    const Attribute& index = *call.argument("index");
    const bool gathers = copies(index) || std::ranges::any_of(index.items(), [&](const Argument& item) {
                             return index.isSequence() && copies(item.value);
                         });
    return {.removed = gathers ? View : Plain};
}

Datum setItem(const Args& args)
{
    if (!context().evaluating())
        return args.call().has(InPlace) ? Datum::none() : args["input"];
    if (!args["input"].isTensor()) {
        Data& items = args["input"].items();
        if (args["input"].kind() == Kind::Dict)
            items.insert(items.begin(), {args["index"], args["value"]});
        else
            items[positionIn(items, args.integer("index"))] = args["value"];
        return args["input"];
    }
    const Subscript subscript = subscriptOf(args.input(), args);
    if (subscript.indices.empty() && args.tensor("value").rank() > 0)
        requireWritable(subscript.view, args);
    put(subscript.view, subscript.indices, args.tensor("value"));
    return Datum::none();
}

Datum sizeOf(const Args& args)
{
    const Array input = args.input();
    if (!input.isRanked())
        return args.given("dim") ? Dim() : Datum::nest(Kind::OpenList, {Dim()});
    return args.given("dim") ? input.dim(args.integer("dim")) : Datum::listOf(input.dims());
}

Datum dtypeOf(const Array& input)
{
    if (input.dtype() == DType::Unknown)
        return {};
    const DTypeInfo& info = infoOf(input.dtype());
    return traitsOf(context().dialect).dtypeSpelling == DTypeSpelling::TorchWord
        ? Datum::text("torch." + std::string(info.torchName))
        : Dim(info.scalarTypeCode);
}

Datum attributeOf(const Args& args)
{
    const std::string_view name = args.text("name");
    const Datum& object = args["input"];
    if (object.kind() == Kind::Results && object.items().size() == 2 && (name == "values" || name == "indices"))
        return object.items()[name == "values" ? 0 : 1];
    if (!object.isTensor())
        return {};
    const Array& input = object.tensor();
    if (name == "shape")
        return sizeOf(args);
    if (name == "dtype")
        return dtypeOf(input);
    if (name == "device")
        return Datum::text("cpu");
    if (name == "ndim")
        return Dim(input.rank());
    if (name == "data" || name == "real")
        return input;
    if (name == "mT" || name == "mH")
        return transpose(input, -2, -1);
    if (name != "T" && name != "H")
        return {};
    Ints order = axesFrom(input);
    std::ranges::reverse(order);
    return permute(input, order);
}

Datum lengthOf(const Args& args)
{
    const Datum& object = args["input"];
    if (object.isTensor())
        return object.tensor().dim(0);
    if (object.isText())
        return Dim(std::ssize(object.string()));
    if (object.isUnknown() || object.kind() == Kind::OpenList)
        return Dim();
    return Dim(std::ssize(object.items()) / (object.kind() == Kind::Dict ? 2 : 1));
}

Datum item(const Args& args)
{
    const Array input = args.input();
    if (input.isRanked())
        requireEqual(input.count(), 1, "the numbers of elements");
    return input.dtype() == DType::Unknown ? Datum() : Datum(reshape(input, {}).asWeak());
}

Datum isNone(const Args& args)
{
    const auto isCertain = [](const Datum& datum) {
        return datum.isNone() || (datum.isTensor() && datum.tensor().isRanked());
    };
    const Datum& a = args["input"];
    const Datum& b = args["other"];
    if (!context().evaluating() && !(isCertain(a) && isCertain(b)))
        return Datum::boolean(std::nullopt);
    if (!a.isNone() && !b.isNone())
        throw Undecided{};
    return Datum::boolean((a.isNone() && b.isNone()) != args.flag("negates"));
}

Datum construct(const Args& args)
{
    const Node& node = args.call().node();
    if (!context().evaluating() && node.result() && isMutatedList(args.call().graph(), node.result()))
        return {};
    return Datum::nest(args.call().is("dict") ? Kind::Dict : Kind::List, args["items"].items());
}

Datum unpack(const Args& args)
{
    const Datum& container = args["input"];
    if (container.kind() == Kind::OpenList)
        return Datum::results(Data(args.resultCount(), container.anyItem()));
    requireEqual(std::ssize(container.items()), static_cast<std::int64_t>(args.resultCount()),
                 "the numbers of items and of results");
    return Datum::results(container.items());
}

Datum append(const Args& args)
{
    if (context().evaluating()) {
        const Data more = args.call().signature()->name == "append" ? Data{args["item"]} : args["item"].items();
        if (args["item"].isSequence() && args.call().signature()->name == "append")
            unsupported("a list that grows lists");
        if (args["input"].items().size() + more.size() > longestList)
            unsupported("so long a list");
        std::ranges::copy(more, std::back_inserter(args["input"].items()));
    }
    return args["input"];
}

/// A specialised path gives the same numbers as its fallback, so a guard may always pass.
Datum guard(const Args& args)
{
    Data results = args.call().signature()->name == "TypeCheck" ? args["items"].items() : Data();
    results.push_back(Datum::boolean(context().evaluating() ? std::optional(true) : std::nullopt));
    return Datum::results(std::move(results));
}

Datum shapeTensor(const Args& args)
{
    if (!args.input().isRanked())
        return Array::typed(DType::I64, {Dim()});
    const Dims dims = args.input().dims();
    const Datum part = sliceOfList(Datum::listOf(dims).items(), {args["start"], args["end"], Datum::none()});
    return Array::ofSizes({std::ssize(part.items())}, part.sizes());
}

void enterSizes(Table& table)
{
    const auto add = [&](const char* name, const char* signatures, Rule rule) {
        return table.add(name, Family::Structure, Bookkeeping, signatures, rule);
    };
    add("size", "size|sym_size.int|prim:shape(self, dim=None)", sizeOf)
        .also("onnx:Shape(self / start=None, end=None)", shapeTensor);
    add("numel", "numel|sym_numel|nelement(self)", [](const Args& args) -> Datum {
        return args.input().isRanked() ? args.input().count() : Dim();
    }).also("onnx:Size(self)", [](const Args& args) -> Datum {
        return Array::ofSizes({}, {args.input().isRanked() ? args.input().count() : Dim()});
    });
    add("dim", "dim|ndimension(self)",
        [](const Args& args) -> Datum { return args.input().isRanked() ? Dim(args.input().rank()) : Dim(); });
    add("stride", "stride|sym_stride.int(self, dim=None)", [](const Args& args) -> Datum {
        const Array input = args.input();
        const Dims strides = context().evaluating() ? dimsOf(input.strides()) : Dims(input.dims().size());
        return args.given("dim") ? itemAt(strides, input.axis(args.integer("dim")), "dimension")
                                 : Datum::listOf(strides);
    });
    add("storage_offset", "storage_offset|sym_storage_offset(self)",
        [](const Args& args) -> Datum { return context().evaluating() ? Dim(args.input().offset()) : Dim(); });
    add("len", "len|op:len(self)", lengthOf);
    add("range_length", "__range_length(start, stop, step)", [](const Args& args) -> Datum {
        return greatest(floorDivide(args.size("start") - args.size("stop"), args.size("step")) * -1, 0);
    });
    add("range_index", "__derive_index(index, start, step)",
        [](const Args& args) -> Datum { return args.size("start") + args.size("index") * args.size("step"); });
    add("dtype", "prim:dtype(self)", [](const Args& args) { return dtypeOf(args.input()); });
    add("device", "prim:device|device(self)", [](const Args&) { return Datum::text("cpu"); });
    add("layout", "prim:layout(self)", [](const Args&) -> Datum { return Dim(0); });
    add("item", "item|_local_scalar_dense|ScalarImplicit(self)", item);
    add("int", "Int|IntImplicit|sym_int|op:int(self)", [](const Args& args) -> Datum { return args.size("input"); });
    add("float", "Float|FloatImplicit|sym_float|op:float(self)",
        [](const Args& args) -> Datum { return cast(reshape(args.input(), {}), DType::F64).asWeak(); });
    add("bool", "Bool|is_nonzero|op:bool|op:truth(self)",
        [](const Args& args) -> Datum { return cast(reshape(args.input(), {}), DType::Bool).asWeak(); });
    add("number_to_tensor", "prim:NumToTensor(self)",
        [](const Args& args) -> Datum { return reshape(args.input(), {}).asWeak(false); });
    add("broadcast_shapes", "broadcast_shapes|prim:BroadcastSizes(**items)", [](const Args& args) {
        // TorchScript's fuser emits these for shapes that never meet, as dead code.
        if (!context().evaluating() && context().dialect == Dialect::TorchScript)
            return Datum::nest(Kind::OpenList, {Dim()});
        Dims dims;
        for (const Datum& shape : args["items"].items())
            dims = broadcast(dims, shape.sizes());
        return Datum::listOf(dims);
    });
}

void enterContainers(Table& table)
{
    const auto add = [&](const char* name, Trait traits, const char* signatures, Rule rule) {
        return table.add(name, Family::Structure, traits | Bookkeeping, signatures, rule);
    };
    table.add("getitem", Family::Structure, View,
              "op:getitem|__getitem__|prim:TupleIndex|np:index|np:index.static(self, index)", getItem, refineGetItem);
    table.add("setitem", Family::Structure, InPlace, "op:setitem|__setitem__(self, index, value)", setItem);
    table.add("assign", Family::Indexing, Plain, "np:assign|np:assign.static(self, index, value)",
              [](const Args& args) -> Datum {
                  const Array result = context().evaluating() ? copyOf(args.input()) : args.input().withoutCells();
                  const Subscript subscript = subscriptOf(result, args);
                  put(subscript.view, subscript.indices, args.tensor("value"));
                  return result;
              });
    add("set_item", InPlace | Container, "_set_item(self, index, value)", setItem);
    add("getattr", View, "op:getattr(self, name)", attributeOf);
    add("get_attribute", ParameterAccess, "prim:GetAttr(self, name)", [](const Args&) { return Datum(); });
    add("list", Container, "prim:ListConstruct(**items)", construct)
        .also("list|op:list|op:tuple|Size(self)", [](const Args& args) { return Datum::list(args["input"].items()); });
    add("tuple", Container, "prim:TupleConstruct(**items)", construct);
    add("dict", Container, "prim:DictConstruct(**items)", construct);
    add("unpack", View, "prim:ListUnpack|prim:TupleUnpack(self)", unpack);
    add("append", InPlace | Container, "append|extend(self, item)", append);
    add("list_slice", Container, "script:slice(l>input:L, start, end, step)", [](const Args& args) {
        return sliceOfList(args["input"].items(), {args["start"], args["end"], args["step"]});
    });
    add("is", Plain, "__is__|op:is_(self, other); __isnot__|op:is_not(self, other, !negates=True)", isNone);
    add("unchecked_cast", View,
        "prim:unchecked_cast|prim:unchecked_unwrap_optional|_unwrap_optional(self);"
        "prim:profile|prim:profile_ivalue(self=None, profiled_type=None, seen_none=None)",
        identityRule);
    add("undefined", Plain, "jit:Undefined()", [](const Args&) {
        return Datum::none();
    }).also("prim:Uninitialized()", [](const Args&) { return Datum(); });
    add("guard", Container,
        "prim:TypeCheck|prim:TensorExprDynamicGuard(**items, types=None, striding_inputs_desc=None)", guard);
}

} // namespace

void enterStructure(Table& table)
{
    enterSizes(table);
    enterContainers(table);
    enterAssertions(table);
}

} // namespace fuselens::ops
