#include "core/judge/runs.h"

#include "core/ops/array/layout.h"
#include "core/ops/array/precision.h"
#include "core/ops/cells.h"

#include <algorithm>
#include <cmath>

namespace fuselens::judge {

namespace {

using ops::Array;
using ops::Datum;

/// Stores what `change` makes of each element of `from` in `to`, which may be the same array.
template <typename Change> void transfer(const Array& from, const Array& to, Change change)
{
    ops::forEachRun({&to, &from}, [&](const ops::Run& run) {
        double elements[ops::Run::longest];
        from.storage().load(run.first[1], run.stride[1], run.count, elements);
        std::transform(elements, elements + run.count, elements, change);
        to.storage().store(run.first[0], run.stride[0], run.count, elements);
    });
}

/// In storage of its own and of the current precision, with the same layout.
Datum copied(const Datum& datum)
{
    if (datum.isSequence()) {
        ops::Data items;
        std::ranges::transform(datum.items(), std::back_inserter(items), copied);
        return Datum::nest(datum.kind(), std::move(items));
    }
    if (!datum.isTensor())
        return datum;
    const Array& array = datum.tensor();
    const Array copy = ops::blankLike(array, array.dtype(), array.dims(), true);
    if (isFloat(array.dtype()))
        transfer(array, copy, std::identity());
    else
        ops::assign(copy, array);
    return copy;
}

/// Imitates the roundings of a run, while ExactFloats keep the real ones out of it.
class Rounding : public eval::Interposer {
public:
    explicit Rounding(Arithmetic arithmetic) : arithmetic_(arithmetic), random_(arithmetic.draw / 2, "rounding") {}

    /// Reordering a sum moves it as far as rounding each of its terms does.
    Datum read(const ops::Call& call, Datum operand) override
    {
        if (!operand.isTensor())
            return operand;
        lastRead_ = operand.tensor();
        if (arithmetic_.kind != Arithmetic::Kind::Noisy || !isFloat(lastRead_.dtype()) || !sums(call))
            return operand;
        const Array terms = ops::blankLike(lastRead_, lastRead_.dtype(), lastRead_.dims(), true);
        // Running statistics are written in place.
        if (call.has(ops::Effect) && lastRead_.rank() == 1)
            return operand;
        transfer(lastRead_, terms,
                 [&, amplitude = amplitudeOf(terms.dtype())](double term) { return disturbed(term, amplitude); });
        return terms;
    }

    void made(const ops::Call& call, Datum& result) override
    {
        for (Datum& item :
             result.isSequence() && !call.has(ops::Container) ? std::span(result.items()) : std::span<Datum>())
            made(call, item);
        if (!result.isTensor() || !isFloat(result.tensor().dtype()) || call.definition() == nullptr)
            return;
        const Array& array = result.tensor();
        const DType dtype = array.dtype();
        const bool isCast = call.is("cast") || call.is("copy");
        const bool isAlias = call.has(ops::Container | ops::ControlFlow)
            || (call.has(ops::MayAlias) && !call.has(ops::InPlace) && (!isCast || array.sharesStorage(lastRead_)));
        const bool onlyRounds = (isCast && !arithmetic_.castsAreNoise) || infoOf(dtype).bits <= 8;
        if (isAlias || (arithmetic_.kind == Arithmetic::Kind::Exact && !onlyRounds))
            return;
        transfer(array, array, [&, amplitude = onlyRounds ? 0 : amplitudeOf(dtype)](double exact) {
            return roundedWith(amplitude, dtype, exact);
        });
    }

    double rounded(DType dtype, double exact) override
    {
        return arithmetic_.kind == Arithmetic::Kind::Exact ? exact : roundedWith(amplitudeOf(dtype), dtype, exact);
    }

private:
    /// What needs no rounding gets no noise, so that a tie stays a tie.
    double roundedWith(double amplitude, DType dtype, double exact)
    {
        const bool isExact = ops::roundTo(dtype == DType::F64 ? DType::F32 : dtype, exact) == exact;
        return isExact ? exact : ops::roundTo(dtype, disturbed(exact, amplitude));
    }

    static bool sums(const ops::Call& call)
    {
        using ops::Family;
        const std::string_view name = call.name();
        const bool selects = name.find("max") < 2 || name.find("min") < 2
            || name.find("max_pool") != std::string_view::npos || name.starts_with("arg") || name == "sort"
            || name == "topk" || name == "hardmax";
        return !selects && !call.has(ops::ControlFlow)
            && std::ranges::count(std::array{Family::Reduction, Family::Matrix, Family::Convolution, Family::Pooling,
                                             Family::Normalization},
                                  call.family())
            > 0;
    }

    /// Wide floats can afford enough noise to cross any threshold that real roundings could.
    static double amplitudeOf(DType dtype)
    {
        return ops::epsilonOf(dtype) * (infoOf(dtype).bits > 16 ? 8 : infoOf(dtype).bits > 8 ? 0.75 : 0);
    }

    double disturbed(double value, double amplitude)
    {
        const double direction = arithmetic_.draw % 2 == 0 ? 1 : -1;
        return value * (1 + amplitude * direction * (2 * random_.next() - 1));
    }

    Arithmetic arithmetic_;
    eval::Generator random_;
    Array lastRead_;
};

Reading readingOf(const Datum& datum, std::size_t place, std::vector<Array>& storages)
{
    Reading reading{.place = place, .type = datum.type(), .alias = storages.size()};
    if (datum.isTensor() || datum.isNumber()) {
        const Array array = datum.array();
        reading.elements = array.reals();
        if (infoOf(array.dtype()).bits == 64 && isInteger(array.dtype()))
            reading.integers = array.integers();
        for (int axis = 0; axis < array.rank() && !reading.elements.empty(); ++axis)
            reading.strides.push_back(array.dim(axis).is(1) ? 0 : array.strides()[axis]);
        reading.alias = static_cast<std::size_t>(
            std::ranges::find_if(storages, [&](const Array& other) { return array.sharesStorage(other); })
            - storages.begin());
    } else {
        reading.text = toString(datum);
    }
    storages.push_back(datum.isTensor() ? datum.tensor() : Array());
    return reading;
}

} // namespace

Runner::Runner(const Excerpt& excerpt, const eval::Inputs& inputs)
    : excerpt_(excerpt), feed_(inputs, excerpt.graphs[before], nullptr, {.assumesTypes = excerpt.hasElidedConstants})
{
}

Run Runner::run(std::size_t side, const ops::Data& values, Arithmetic arithmetic, const eval::Observer& observer)
{
    const bool isReal = arithmetic.kind == Arithmetic::Kind::Real;
    std::optional<ops::ExactFloats> exact;
    Rounding rounding(arithmetic);
    eval::Execution execution(excerpt_.graphs[side], feed_, observer);
    if (!isReal) {
        exact.emplace();
        execution.interpose(rounding);
    }
    Run run;
    try {
        eval::refusing([&] {
            std::vector<Array> storages;
            for (std::size_t index = 0; index < values.size(); ++index) {
                Datum value = excerpt_.hasWrites || !isReal ? copied(values[index]) : values[index];
                if (const DType dtype = excerpt_.typeOf(index, side).dtype;
                    value.isTensor() && value.tensor().dtype() != dtype)
                    value = ops::cast(value.tensor(), dtype);
                storages.push_back(value.isTensor() ? value.tensor() : Array());
                execution.set(ValueId(index), std::move(value));
            }
            const ops::Data outputs = execution.run(Graph::root, {});
            for (std::size_t probe = 0; probe < outputs.size(); ++probe) {
                for (const Datum& leaf : ops::flattened({outputs[probe]}))
                    run.readings.push_back(readingOf(leaf, probe, storages));
            }
            for (std::size_t index = 0; excerpt_.hasWrites && index < values.size(); ++index) {
                if (excerpt_.inputs[index].outlivesCall && values[index].isTensor())
                    run.readings.emplace_back(readingOf(Array(storages[index]), index, storages)).isState = true;
            }
        });
    } catch (const eval::NodeRefusal& refusal) {
        if (!refusal.raises)
            throw;
        run.refusal = refusal;
    }
    return run;
}

} // namespace fuselens::judge
