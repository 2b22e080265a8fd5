#include "core/ops/mlir/program.h"

#include "core/base/error.h"
#include "core/ops/array/precision.h"
#include "core/ops/mlir/memory.h"

#include <fmt/format.h>

namespace fuselens::ops::mlir {

using Code = Instruction::Code;

Frame::Frame(Machine& machine) : machine_(machine), imitatesRounding_(ExactFloats::areOn()) {}

Slot Frame::add(std::string_view name)
{
    scalars_.push_back({.integer = 0});
    held_.push_back({name});
    return static_cast<Slot>(held_.size() - 1);
}

void Frame::set(Slot slot, Datum datum)
{
    Held& held = held_[slot];
    held.datum = std::move(datum);
    held.shape = held.datum.isTensor() ? held.datum.tensor().shape() : Ints();
    if (held.datum.isTensor() && !held.datum.tensor().hasNumbers())
        unsupported("elements of this type in a loop");
    if (held.datum.isTensor() && held.shape.empty())
        scalars_[slot] = scalarsOf(held.datum.tensor()).front();
}

void Frame::run(const Program& program)
{
    for (const Instruction& instruction : program) {
        switch (instruction.code) {
        case Code::Compute:
            compute(instruction);
            break;
        case Code::Move:
            scalars_[instruction.result] = scalars_[instruction.a];
            break;
        case Code::Load:
            load(instruction);
            break;
        case Code::Store:
            store(instruction);
            break;
        case Code::For:
            loop(instruction);
            break;
        case Code::If:
            run(scalars_[instruction.a].integer != 0 ? instruction.body : instruction.other);
            break;
        case Code::Do:
            instruction.action();
            break;
        }
    }
}

void Frame::compute(const Instruction& instruction)
{
    Scalar result = instruction.function(scalars_[instruction.a], scalars_[instruction.b], scalars_[instruction.c],
                                         instruction.bits);
    const DType dtype = instruction.dtype;
    if (dtype == DType::F32 && !imitatesRounding_)
        result.real = static_cast<float>(result.real);
    else if (dtype != DType::I64 && !isFloat(dtype))
        result.integer = wrapped(dtype, result.integer);
    else if (dtype != DType::I64)
        result.real = imitatesRounding_ ? machine_.rounded(dtype, result.real) : roundTo(dtype, result.real);
    scalars_[instruction.result] = result;
}

void Frame::refuse(const Instruction& instruction, std::string_view why) const
{
    Ints index;
    for (const Slot slot : instruction.indices)
        index.push_back(scalars_[slot].integer);
    shapeFault(fmt::format("it {} {}[{}], {}", instruction.code == Code::Load ? "reads" : "writes",
                           held_[instruction.a].name, fmt::join(index, ","), why));
}

std::int64_t Frame::placeOf(const Instruction& instruction) const
{
    const Held& held = held_[instruction.a];
    if (!held.datum.isTensor() || held.shape.size() != instruction.indices.size())
        refuse(instruction, "which has another rank");
    const Array& array = held.datum.tensor();
    std::int64_t place = array.offset();
    for (std::size_t axis = 0; axis < held.shape.size(); ++axis) {
        const std::int64_t index = scalars_[instruction.indices[axis]].integer;
        if (index < 0 || index >= held.shape[axis])
            refuse(instruction, fmt::format("which lies outside its shape [{}]", fmt::join(held.shape, ",")));
        place += index * array.strides()[axis];
    }
    return place;
}

void Frame::load(const Instruction& instruction)
{
    const std::int64_t place = placeOf(instruction);
    const Storage& storage = held_[instruction.a].datum.tensor().storage();
    Scalar& result = scalars_[instruction.result];
    if (storage.cell() == Storage::Cell::Integer)
        result.integer = storage.data<std::int64_t>()[place];
    else
        result.real =
            storage.cell() == Storage::Cell::Float ? storage.data<float>()[place] : storage.data<double>()[place];
    if (instruction.needsContent
        && (storage.cell() == Storage::Cell::Integer ? result.integer == unwrittenInteger : isUnwritten(result.real)))
        refuse(instruction, "which nothing has written");
}

void Frame::store(const Instruction& instruction)
{
    const std::int64_t place = placeOf(instruction);
    const Storage& storage = held_[instruction.a].datum.tensor().storage();
    const Scalar value = scalars_[instruction.b];
    if (storage.cell() == Storage::Cell::Integer)
        storage.data<std::int64_t>()[place] = value.integer;
    else if (storage.cell() == Storage::Cell::Float)
        storage.data<float>()[place] = static_cast<float>(value.real);
    else
        storage.data<double>()[place] = value.real;
}

void Frame::loop(const Instruction& instruction)
{
    constexpr std::uint64_t turnsBetweenPolls = 1U << 14U, mostTurns = 1ULL << 32U;
    const std::int64_t end = scalars_[instruction.b].integer, step = scalars_[instruction.c].integer;
    if (step <= 0)
        shapeFault(fmt::format("its loop has the step {}", step));
    for (std::int64_t index = scalars_[instruction.a].integer; index < end;) {
        if (++turns_ % turnsBetweenPolls == 0)
            context().progress.check();
        if (turns_ > mostTurns)
            throw Unevaluable(fmt::format("its loops were stopped after {} turns", mostTurns));
        scalars_[instruction.result].integer = index;
        run(instruction.body);
        if (__builtin_add_overflow(index, step, &index))
            break;
    }
}

} // namespace fuselens::ops::mlir
