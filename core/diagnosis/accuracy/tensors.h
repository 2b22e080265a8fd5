#pragma once

#include "core/diagnosis/accuracy.h"
#include "core/ops/array/array.h"

#include <fstream>
#include <map>

namespace fuselens::accuracy {

bool isNarrowFloat(DType dtype);

/// Adds two arrays of as many elements to a Loss, whatever their shapes.
void accumulate(Loss& loss, const ops::Array& expected, const ops::Array& actual);
/// Whether every element is within `absolute` plus `relative` times the expected magnitude.
bool isWithin(const ops::Array& expected, const ops::Array& actual, double relative, double absolute);
/// `expected`, except that what is not finite in it, and the fills of masks, are as `actual` has them.
ops::Array withMasksOf(const ops::Array& expected, const ops::Array& actual);
/// `actual` less `expected`, in the shape of that, and 0 in the elements that a Loss leaves out.
ops::Array errorOf(const ops::Array& expected, const ops::Array& actual);

/// What is kept of a tensor after it is gone. Tensors of as many elements are sampled at the same places.
struct Sketch {
    Sketch() = default;
    explicit Sketch(const ops::Array& array);
    /// Takes in the extremes of the same tensor under other inputs.
    void widen(const Sketch& other);

    DType dtype = DType::Unknown;
    std::int64_t count = 0;
    std::vector<float> sample;
    Range extremes; ///< Of the finite elements, the fills of masks apart.
};

/// The numbers that a quantiser with one scale can give.
struct Grid {
    double scale = 1, zero = 0;
    Range levels{};

    Range range() const { return {(levels.least - zero) * scale, (levels.greatest - zero) * scale}; }
    ops::Array realsOf(const ops::Array& quantised) const;
    ops::Array levelsOf(const ops::Array& reals) const;
};

Range levelsOf(DType integer);

/// Keeps tensors in memory up to a limit, and the rest in a temporary file.
class TensorStore {
public:
    explicit TensorStore(std::size_t memoryLimit) : room_(memoryLimit) {}

    /// Throws Unevaluable if the file cannot be written.
    void put(std::size_t key, const ops::Array& array);
    bool holds(std::size_t key) const { return tensors_.contains(key); }
    ops::Array get(std::size_t key) const;

private:
    struct Entry {
        Tensor tensor; ///< Elided if it is in the file.
        std::streamoff offset = 0, length = 0;
    };

    void openFile();

    std::size_t room_;
    std::map<std::size_t, Entry> tensors_;
    mutable std::fstream file_;
};

} // namespace fuselens::accuracy
