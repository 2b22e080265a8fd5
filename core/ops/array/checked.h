#pragma once

#include "core/ops/array/context.h"

#include <fmt/core.h>

#include <iterator>

namespace fuselens::ops {

/// An item at an index that a call's arguments decide, and so may be missing. `what` names one: "dimension".
template <typename Items> decltype(auto) itemAt(Items&& items, std::int64_t index, std::string_view what)
{
    if (index < 0 || index >= std::ssize(items))
        shapeFault(fmt::format("there is no {} {} among the {}", what, index, std::size(items)));
    return items[static_cast<std::size_t>(index)];
}

} // namespace fuselens::ops
