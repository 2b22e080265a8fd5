#include "core/ops/array/array.h"

#include "core/base/error.h"
#include "core/ops/array/complex.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace fuselens::ops {

namespace {

template <typename Cell> std::vector<Cell> loadAll(const Array& array)
{
    // A broadcast view can be far larger than its storage.
    const auto count = static_cast<std::size_t>(array.count().number());
    if (context().evaluating() && count > context().budget->limit / sizeof(Cell))
        throw Unevaluable(fmt::format("a {} tensor is past the memory limit", toString(array.type())));
    std::vector<Cell> cells(count);
    Cell* next = cells.data();
    forEachRun({&array}, [&](const Run& run) {
        array.storage().load(run.first[0], run.stride[0], run.count, next);
        next += run.count;
    });
    return cells;
}

template <typename Cell> Array filled(DType dtype, Dims dims, const std::vector<Cell>& cells)
{
    Array array = Array::blank(dtype, std::move(dims));
    if (array.hasCells()) {
        if (array.storage().count() != std::ssize(cells))
            shapeFault(fmt::format("{} elements cannot fill the shape {}", cells.size(), toString(array.dims())));
        array.storage().store(0, 1, std::ssize(cells), cells.data());
    }
    return array;
}

/// One loop of the nest that visits some arrays.
struct Loop {
    std::int64_t extent = 1;
    std::array<std::int64_t, Run::mostArrays> stride{};
    std::int64_t at = 0;
};

/// Innermost first, with neighbours merged where every array allows it.
std::vector<Loop> loopsOver(std::initializer_list<const Array*> arrays)
{
    const Dims& dims = (*arrays.begin())->dims();
    std::vector<Loop> loops;
    for (std::size_t axis = dims.size(); axis-- > 0;) {
        Loop loop{dims[axis].code()};
        if (loop.extent == 1)
            continue;
        bool continues = !loops.empty();
        for (std::size_t i = 0; i < arrays.size(); ++i) {
            loop.stride[i] = arrays.begin()[i]->strides()[axis];
            continues = continues && loop.stride[i] == loops.back().stride[i] * loops.back().extent;
        }
        if (continues)
            loops.back().extent *= loop.extent;
        else
            loops.push_back(loop);
    }
    if (loops.empty())
        loops.emplace_back();
    return loops;
}

} // namespace

Array::Array() = default;
Array::Array(const Array& other) = default;
Array::Array(Array&& other) noexcept = default;
Array& Array::operator=(const Array& other) = default;
Array& Array::operator=(Array&& other) noexcept = default;
Array::~Array() = default;

Array::Array(double number) : Array(blank(DType::F64, {}))
{
    weak_ = true;
    if (storage_)
        *data<double>() = number;
}

Array::Array(std::int64_t number) : Array(blank(DType::I64, {}))
{
    weak_ = true;
    if (storage_) {
        *data<std::int64_t>() = number;
        storage_->symbolic = !context().evaluating() && !Dim(number).isNumber();
    }
}

Array Array::unranked(DType dtype)
{
    Array array;
    array.dtype_ = dtype;
    return array;
}

Array Array::typed(DType dtype, Dims dims)
{
    for (const Dim dim : dims) {
        if (dim.isNumber() && dim.code() < 0)
            shapeFault(fmt::format("the result would have the negative extent {}", dim.code()));
    }
    Array array = unranked(dtype);
    array.ranked_ = true;
    array.dims_ = std::move(dims);
    return array;
}

Array Array::blank(DType dtype, Dims dims, bool wanted)
{
    Array array = typed(dtype, std::move(dims));
    const Context& now = context();
    if (!wanted || (!now.evaluating() && now.foldedCells() < 0))
        return array;
    const Dim count = array.count();
    if (now.evaluating()) {
        if (!hasKernels(dtype) && !isComplex(dtype))
            unsupported(fmt::format("{} tensors", infoOf(dtype).name));
        if (!count.isNumber())
            throw Unevaluable(fmt::format("a {} tensor is past the memory limit", toString(array.type())));
    } else if (!hasKernels(dtype) || !std::ranges::all_of(array.dims_, &Dim::isNumber) || !count.isNumber()
               || count.code() > now.foldedCells()) {
        return array;
    }
    array.storage_ = std::make_shared<Storage>(dtype, count.code());
    array.strides_ = contiguousStrides(array.shape());
    return array;
}

Array Array::of(DType dtype, Dims dims, const Reals& cells)
{
    return filled(dtype, std::move(dims), cells);
}

Array Array::of(DType dtype, Dims dims, const Ints& cells)
{
    return filled(dtype, std::move(dims), cells);
}

Array Array::ofSizes(Dims dims, const Dims& cells)
{
    Ints codes(cells.size());
    std::ranges::transform(cells, codes.begin(), &Dim::code);
    Array array = of(DType::I64, std::move(dims), codes);
    if (array.storage_)
        array.storage_->symbolic = !std::ranges::all_of(cells, &Dim::isNumber);
    return array;
}

Array Array::asWeak(bool weak) const
{
    Array array = *this;
    array.weak_ = weak;
    return array;
}

const Dims& Array::dims() const
{
    if (!ranked_)
        throw Undecided{};
    return dims_;
}

int Array::axis(std::int64_t index, int extra) const
{
    // As in PyTorch, a scalar answers to the axes 0 and -1.
    const int range = std::max(rank() + extra, 1);
    if (index < -range || index >= range)
        shapeFault(fmt::format("there is no dimension {} in a tensor of rank {}", index, rank() + extra));
    return static_cast<int>(index < 0 ? index + range : index);
}

Dim Array::dim(std::int64_t index) const
{
    if (rank() == 0)
        shapeFault(fmt::format("a scalar has no dimension {}", index));
    return dims_[axis(index)];
}

Array Array::withoutCells() const
{
    Array array = unranked(dtype_);
    array.ranked_ = ranked_;
    array.weak_ = weak_;
    array.dims_ = dims_;
    return array;
}

bool Array::isContiguous() const
{
    std::int64_t expected = 1;
    for (std::size_t axis = dims_.size(); axis-- > 0;) {
        if (!dims_[axis].is(1) && strides_[axis] != expected)
            return count().is(0);
        expected *= dims_[axis].code();
    }
    return true;
}

Array Array::view(Dims dims, Ints strides, std::int64_t offset) const
{
    Array array = typed(dtype_, std::move(dims));
    if (!storage_)
        return array;
    const Dim count = array.count();
    if (context().evaluating() && !count.isNumber())
        throw Unevaluable(fmt::format("a {} tensor is past the memory limit", toString(array.type())));
    if (!context().evaluating()
        && (!count.isNumber() || count.code() > context().foldedCells()
            || !std::ranges::all_of(array.dims_, &Dim::isNumber)))
        return array;
    array.storage_ = storage_;
    array.strides_ = std::move(strides);
    array.offset_ = offset;
    return array;
}

Reals Array::reals() const
{
    if (!hasNumbers())
        throw Undecided{};
    return loadAll<double>(*this);
}

Ints Array::integers() const
{
    return hasNumbers() ? loadAll<std::int64_t>(*this) : numbersOf(sizes());
}

Dims Array::sizes() const
{
    if (hasCells())
        return dimsOf(loadAll<std::int64_t>(*this));
    constexpr std::int64_t mostSizes = 256;
    if (count().number() > mostSizes)
        throw Undecided{};
    return Dims(static_cast<std::size_t>(count().code()));
}

Type Array::type() const
{
    if (!ranked_)
        return Type::tensor(dtype_);
    Shape shape(dims_.size());
    std::ranges::transform(dims_, shape.begin(), &Dim::extent);
    return Type::tensor(dtype_, std::move(shape));
}

Ints contiguousStrides(const Ints& shape)
{
    Ints strides(shape.size(), 1);
    for (std::size_t axis = shape.size(); axis-- > 1;)
        strides[axis - 1] = (Dim(strides[axis]) * std::max<std::int64_t>(shape[axis], 1)).code();
    return strides;
}

void forEachRun(std::initializer_list<const Array*> arrays, const std::function<void(const Run&)>& visit)
{
    if ((*arrays.begin())->count().is(0))
        return;
    std::vector<Loop> loops = loopsOver(arrays);
    const Loop inner = loops.front();
    const Progress& progress = context().progress;
    Run run;
    std::array<std::int64_t, Run::mostArrays> base{};
    for (std::size_t i = 0; i < arrays.size(); ++i) {
        base[i] = arrays.begin()[i]->offset();
        run.stride[i] = inner.stride[i];
    }
    for (std::size_t level = 0; level < loops.size();) {
        for (std::int64_t done = 0; done < inner.extent; done += Run::longest) {
            progress.check();
            run.count = std::min(Run::longest, inner.extent - done);
            for (std::size_t i = 0; i < Run::mostArrays; ++i)
                run.first[i] = base[i] + done * inner.stride[i];
            visit(run);
        }
        for (level = 1; level < loops.size(); ++level) {
            Loop& loop = loops[level];
            const bool wraps = ++loop.at == loop.extent;
            for (std::size_t i = 0; i < Run::mostArrays; ++i)
                base[i] += wraps ? loop.stride[i] * (1 - loop.extent) : loop.stride[i];
            if (!wraps)
                break;
            loop.at = 0;
        }
    }
}

void countFlops(Dim flops)
{
    if (flops.isNumber())
        context().flops += static_cast<double>(flops.code());
    else
        context().counted = false;
}

void countMatrixFlops(Dim flops)
{
    countFlops(flops);
    if (flops.isNumber())
        context().matrixFlops += static_cast<double>(flops.code());
}

Uncounted::~Uncounted()
{
    context().flops = flops_;
    context().matrixFlops = matrixFlops_;
    context().counted = counted_;
}

} // namespace fuselens::ops
