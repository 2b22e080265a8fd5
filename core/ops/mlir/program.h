#pragma once

#include "core/ops/args.h"
#include "core/ops/mlir/scalars.h"

#include <deque>

/// Loops over scalars, compiled so that a turn costs a few nanoseconds. nest.h makes them from nodes.
namespace fuselens::ops::mlir {

/// An index into a Frame.
using Slot = std::uint32_t;
using Slots = std::vector<Slot>;

struct Instruction;
using Program = std::vector<Instruction>;

struct Instruction {
    enum class Code : std::uint8_t {
        Compute, ///< result = function(a, b, c)
        Move,    ///< result = a
        Load,    ///< result = a[indices]
        Store,   ///< a[indices] = b
        For,     ///< Runs `body` for each `result` from a up to b, c apart.
        If,      ///< Runs `body` if a holds, and else `other`.
        Do,      ///< Calls `action`, for all that is done to whole arrays.
    };

    Code code;
    Slot result = 0, a = 0, b = 0, c = 0;
    DType dtype = DType::I64;  ///< Of the result.
    int bits = 64;             ///< Of a.
    bool needsContent = false; ///< What is loaded is computed with, so something must have written it.
    ScalarFunction function = nullptr;
    Slots indices{};
    Program body{}, other{};
    std::function<void()> action{};
};

/// What a Program works on. Each slot holds a scalar, or else any Datum.
class Frame {
public:
    /// `machine` rounds the floats, in a run that imitates roundings.
    explicit Frame(Machine& machine);

    /// `name` is for messages.
    Slot add(std::string_view name = {});
    Scalar& scalar(Slot slot) { return scalars_[slot]; }
    const Datum& datum(Slot slot) const { return held_[slot].datum; }
    /// A lone element can then be read as a scalar too.
    void set(Slot slot, Datum datum);

    /// Faults on a read or a write out of bounds, and on computing with what nothing wrote.
    void run(const Program& program);

private:
    struct Held {
        std::string_view name;
        Datum datum{};
        Ints shape{};
    };

    void compute(const Instruction& instruction);
    void load(const Instruction& instruction);
    void store(const Instruction& instruction);
    void loop(const Instruction& instruction);
    std::int64_t placeOf(const Instruction& instruction) const;
    [[noreturn]] void refuse(const Instruction& instruction, std::string_view why) const;

    Machine& machine_;
    bool imitatesRounding_;
    std::vector<Scalar> scalars_;
    std::vector<Held> held_;
    std::uint64_t turns_ = 0;
};

} // namespace fuselens::ops::mlir
