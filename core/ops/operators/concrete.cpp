// The operators that Concrete adds to NumPy's.
#include "core/ops/operators/rules.h"

namespace fuselens::ops {

namespace {

using Int = std::int64_t;

constexpr Int highestBit = 63;

const CellRule shiftedDown{Yields::Integral, nullptr,
                           [](Int x, Int bits) { return x >> std::clamp<Int>(bits, 0, highestBit); }};
const CellRule bitAt{Yields::Integral, nullptr,
                     [](Int x, Int bit) { return (x >> std::clamp<Int>(bit, 0, highestBit)) & 1; }};

Datum lookUp(const Args& args)
{
    const Array input = args.input();
    const Datum& table = args["table"];
    const bool isWhole = table.isTensor() || (table.isSequence() && !args.given("shortened"));
    if (!context().evaluating())
        return filledLike(input, 0, DType::I64).withoutCells();
    if (!isWhole)
        unsupported("a table that the dump does not show in full");
    const Array entries =
        table.isTensor() ? table.tensor() : Array::ofSizes({std::ssize(table.items())}, table.sizes());
    if (entries.rank() != 1)
        unsupported("a table for each element");
    return take(entries, {input});
}

/// The chosen bits, the first of them lowest.
Datum extractBits(const Args& args)
{
    const Array input = args.input();
    const Datum& chosen = args["bits"];
    if (chosen.kind() != Datum::Kind::Slice)
        return mapCells(bitAt, input, args.integer("bits"));
    const Data& bounds = chosen.items();
    const auto bound = [&](std::size_t i, Int fallback) {
        return bounds[i].isNone() ? fallback : std::clamp(bounds[i].size().number(), -highestBit, highestBit);
    };
    const Int step = bound(2, 1);
    const Int stop = bound(1, step > 0 ? highestBit : -1);
    if (step == 0 || bound(0, 0) < 0 || bound(1, 0) < 0)
        conventionFault("bits are counted from 0 upward, with a step that is not 0");
    // Concrete's manual stops short of bit 0 there, and its evaluator does not.
    if (stop == 0 && context().evaluating())
        unsupported("a range of bits that stops at 0");
    Array result = mapCells(bitAt, input, 0) * 0;
    Int weight = 1;
    for (Int bit = bound(0, 0); step > 0 ? bit < stop : bit > stop; bit += step) {
        result = result + mapCells(bitAt, input, bit) * weight;
        weight = cell::multiply.integer(weight, 2);
    }
    return result;
}

Datum dropLowBits(const Args& args)
{
    const Int bits = args.integer("lsbs_to_remove");
    if (bits < 0 || bits >= highestBit)
        conventionFault(fmt::format("it cannot remove {} bits", bits));
    const Int unit = Int{1} << bits;
    return mapCells(shiftedDown, args.input() + (args.flag("rounds") ? unit / 2 : 0), bits) * unit;
}

} // namespace

void enterConcrete(Table& table)
{
    const Family family = Family::Elementwise;
    table.add("tlu", family, Elementwise, "np:tlu(self, table, shortened=None)", lookUp);
    table.add("dynamic_tlu", Family::Indexing, Plain, "np:dynamic_tlu(self, table)", lookUp);
    table.add("extract_bit_pattern", family, Elementwise, "np:extract_bit_pattern(self, bits)", extractBits);
    table.add("round_bit_pattern", family, Elementwise,
              "np:round_bit_pattern(self, lsbs_to_remove, overflow_protection=True, exactness=None, !rounds=True)",
              dropLowBits);
    table.add("truncate_bit_pattern", family, Elementwise,
              "np:truncate_bit_pattern(self, lsbs_to_remove, !rounds=False)", dropLowBits);
    table.add("relu", Family::Activation, Elementwise, "np:relu(self)",
              [](const Args& args) -> Datum { return maximum(args.input(), 0); });
    // It refreshes the noise of a ciphertext, so it is no mere alias that a pass may drop.
    table.add("refresh", family, Plain, "np:identity(self, force_noise_refresh=False)", identityRule);
}

} // namespace fuselens::ops
