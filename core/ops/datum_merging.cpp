// The part of datum.h with which inference compares and combines what it knows.
#include "core/ops/datum.h"

#include <algorithm>
#include <bit>

namespace fuselens::ops {

namespace {

bool sameArray(const Array& a, const Array& b)
{
    if (a.dtype() != b.dtype() || a.isRanked() != b.isRanked() || a.hasCells() != b.hasCells())
        return false;
    if (a.isRanked() && a.dims() != b.dims())
        return false;
    return !a.hasCells() || (isFloat(a.dtype()) ? a.toTensor() == b.toTensor() : a.sizes() == b.sizes());
}

Array eitherArray(const Array& a, const Array& b)
{
    const DType dtype = a.dtype() == b.dtype() ? a.dtype() : DType::Unknown;
    if (!a.isRanked() || !b.isRanked() || a.rank() != b.rank())
        return Array::unranked(dtype);
    Dims dims = a.dims();
    std::ranges::transform(dims, b.dims(), dims.begin(), [](Dim x, Dim y) { return x == y ? x : Dim(); });
    return Array::typed(dtype, std::move(dims));
}

Array filledArray(const Array& known, const Array& declared)
{
    if (known.hasCells())
        return known;
    const DType dtype = known.dtype() != DType::Unknown ? known.dtype() : declared.dtype();
    if (!known.isRanked())
        return declared.isRanked() ? Array::typed(dtype, declared.dims()) : Array::unranked(dtype);
    Dims dims = known.dims();
    if (declared.isRanked() && declared.rank() == known.rank())
        std::ranges::transform(dims, declared.dims(), dims.begin(), [](Dim x, Dim y) { return x.isUnknown() ? y : x; });
    return Array::typed(dtype, std::move(dims));
}

} // namespace

bool Datum::operator==(const Datum& other) const
{
    const auto bits = [](const std::optional<double>& real) {
        return real ? std::optional(std::bit_cast<std::uint64_t>(*real)) : std::nullopt;
    };
    return kind_ == other.kind_ && integer_ == other.integer_ && bits(real_) == bits(other.real_)
        && sameArray(array_, other.array_) && (!text_ || *text_ == *other.text_)
        && (items_ == other.items_ || *items_ == *other.items_);
}

Datum either(const Datum& a, const Datum& b)
{
    using Kind = Datum::Kind;
    if (a == b)
        return a;
    if (a.isSequence() && b.isSequence() && a.items_->size() == b.items_->size()) {
        Data items(a.items_->size());
        std::ranges::transform(*a.items_, *b.items_, items.begin(),
                               [](const Datum& x, const Datum& y) { return either(x, y); });
        return Datum::nest(a.kind_, std::move(items));
    }
    if ((a.isSequence() || a.kind_ == Kind::OpenList) && (b.isSequence() || b.kind_ == Kind::OpenList))
        return Datum::nest(Kind::OpenList, {either(a.anyItem(), b.anyItem())});
    if (a.kind_ != b.kind_)
        return {};
    if (a.isTensor())
        return eitherArray(a.array_, b.array_);
    return a.isNumber() ? Datum::of(a.type()) : Datum();
}

Datum filledIn(const Datum& known, const Datum& declared)
{
    using Kind = Datum::Kind;
    if (known.isUnknown() || (known.kind_ == Kind::Int && declared.kind_ == Kind::Int && known.integer_.isUnknown()))
        return declared;
    if (known.isTensor() && declared.isTensor())
        return filledArray(known.array_, declared.array_);
    const bool isOpen = declared.kind_ == Kind::OpenList;
    const bool pairsOff =
        known.isSequence() && declared.isSequence() && known.items_->size() == declared.items_->size();
    if (!pairsOff && !(isOpen && (known.isSequence() || known.kind_ == Kind::OpenList)))
        return known;
    Data items(known.items_->size());
    for (std::size_t i = 0; i < items.size(); ++i)
        items[i] = filledIn((*known.items_)[i], (*declared.items_)[isOpen ? 0 : i]);
    return Datum::nest(known.kind_, std::move(items));
}

} // namespace fuselens::ops
