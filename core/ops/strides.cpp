#include "core/ops/strides.h"

#include "core/base/text.h"
#include "core/ops/array/layout.h"

#include <algorithm>
#include <charconv>
#include <numeric>

namespace fuselens::ops {

namespace {

/// FX prints "f32[4, 8][8, 1]cpu", and TorchScript "Float(4, 8, strides=[8, 1])".
std::size_t startOfStrides(std::string_view spelling)
{
    return std::min(spelling.find("]["), spelling.find("=["));
}

} // namespace

bool printsStrides(const Type& type)
{
    return startOfStrides(type.spelling.view()) != std::string_view::npos;
}

std::optional<Ints> declaredStridesOf(const Type& type)
{
    std::string_view text = type.spelling.view();
    const std::size_t start = startOfStrides(text);
    if (start == std::string_view::npos || !type.isTensor() || !type.shape)
        return std::nullopt;
    text.remove_prefix(start + 2);
    Ints strides;
    for (const std::string_view piece : pieces(text.substr(0, text.find(']')), ',')) {
        if (std::from_chars(piece.begin(), piece.end(), strides.emplace_back()).ptr != piece.end())
            return std::nullopt;
    }
    return strides.size() == type.shape->size() ? std::optional(strides) : std::nullopt;
}

Array laidOutLike(const Array& array, const Ints& strides)
{
    Ints order(strides.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::int64_t axis) { return strides[axis]; });
    if (std::ssize(order) != array.rank() || std::ranges::is_sorted(order) || std::ranges::count(strides, 0) > 0)
        return array;
    Ints back(order.size());
    for (std::size_t place = 0; place < order.size(); ++place)
        back[order[place]] = static_cast<std::int64_t>(place);
    return permute(contiguous(permute(array, order)), back);
}

} // namespace fuselens::ops
