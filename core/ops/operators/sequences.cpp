// ONNX's sequences, which are immutable lists of tensors.
#include "core/ops/operators/rules.h"

namespace fuselens::ops {

namespace {

/// `beyond` is 1 where the position may be one past the end.
Data::iterator placeIn(Data& items, const Args& args, std::ptrdiff_t beyond)
{
    const std::int64_t position = args.given("position") ? args.integer("position") : std::ssize(items) - 1 + beyond;
    if (position < -std::ssize(items) || position >= std::ssize(items) + beyond || (items.empty() && beyond == 0))
        shapeFault(fmt::format("the position {} is out of range for {} items", position, items.size()));
    return (position < 0 ? items.end() : items.begin()) + position;
}

Datum splitToSequence(const Args& args)
{
    const Array input = args.input();
    const std::int64_t axis = args.integer("axis");
    if (args.given("split") && args.tensor("split").rank() > 0)
        return Datum::listOf(split(input, axis, args.sizes("split")));
    const std::int64_t length = args.given("split") ? args.integer("split") : 1;
    if (length <= 0 || input.dim(axis).number() / length > static_cast<std::int64_t>(longestList))
        unsupported("pieces of this length");
    Arrays pieces;
    for (std::int64_t start = 0; start < input.dim(axis).number(); start += length)
        pieces.push_back(args.given("split") || args.flag("keepdims") ? slice(input, axis, start, Dim(start) + length)
                                                                      : select(input, axis, start));
    return Datum::listOf(pieces);
}

} // namespace

void enterSequences(Table& table)
{
    const auto add = [&](const char* name, const char* signatures, Rule rule) {
        table.add(name, Family::Structure, Container | Bookkeeping, signatures, rule);
    };
    add("list", "onnx:SequenceConstruct(*items~); onnx:SequenceEmpty(/ dtype=None, !items=[])",
        [](const Args& args) { return args["items"]; });
    add("len", "onnx:SequenceLength(self)", [](const Args& args) -> Datum {
        return Array::ofSizes({}, {args["input"].isSequence() ? Dim(std::ssize(args["input"].items())) : Dim()});
    });
    add("sequence_at", "onnx:SequenceAt(self, position)", [](const Args& args) {
        return args["input"].isSequence() && args.size("position").isNumber() ? *placeIn(args["input"].items(), args, 0)
                                                                              : args["input"].anyItem();
    });
    add("sequence_insert", "onnx:SequenceInsert(self, item, position=None)", [](const Args& args) {
        Data items = args["input"].items();
        if (!context().evaluating() && items.size() > 64)
            return Datum::nest(Datum::Kind::OpenList, {either(args["input"].anyItem(), args["item"])});
        items.insert(placeIn(items, args, 1), args["item"]);
        return Datum::list(std::move(items));
    });
    add("sequence_erase", "onnx:SequenceErase(self, position=None)", [](const Args& args) {
        Data items = args["input"].items();
        items.erase(placeIn(items, args, 0));
        return Datum::list(std::move(items));
    });
    add("split_to_sequence", "onnx:SplitToSequence(self, split=None / axis=0, keepdims=1)", splitToSequence);
    table.add("concat_sequence", Family::Layout, Plain, "onnx:ConcatFromSequence(tensors / axis, new_axis=0) -> ?",
              [](const Args& args) -> Datum {
                  return args.flag("new_axis") ? stack(args.tensors("tensors"), args.integer("axis"))
                                               : concatenate(args.tensors("tensors"), args.integer("axis"));
              });
}

} // namespace fuselens::ops
