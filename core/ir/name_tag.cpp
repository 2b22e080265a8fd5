#include "core/ir/name_tag.h"

#include "core/base/symbol.h"

#include <algorithm>
#include <charconv>

namespace fuselens {

NameTag::NameTag(std::string_view name)
{
    if (name.empty())
        return;
    std::uint32_t number = 0;
    const auto [stop, failure] = std::from_chars(name.begin(), name.end(), number);
    if (stop == name.end() && failure == std::errc() && number < numberBit)
        code_ = number | numberBit;
    else
        code_ = std::max(static_cast<std::uint32_t>(TextHash{}(name)) & ~numberBit, 1U);
}

} // namespace fuselens
