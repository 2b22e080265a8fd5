#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>

namespace fuselens {

/// A dense index into one of a Graph's tables, stable for the life of a Trace. A default id names nothing.
template <typename Tag> struct Id {
    static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
    std::uint32_t index = none;

    constexpr Id() = default;
    constexpr explicit Id(std::size_t position) : index(static_cast<std::uint32_t>(position)) {}

    constexpr explicit operator bool() const { return index != none; }
    constexpr auto operator<=>(const Id&) const = default;
};

using NodeId = Id<struct NodeTag>;
using ValueId = Id<struct ValueTag>;
using BlockId = Id<struct BlockTag>;

/// One edge's far end: `user` reads the value as its operand number `slot`.
struct Use {
    NodeId user;
    std::uint32_t slot = 0;

    auto operator<=>(const Use&) const = default;
};

} // namespace fuselens

template <typename Tag> struct std::hash<fuselens::Id<Tag>> {
    std::size_t operator()(fuselens::Id<Tag> id) const { return id.index; }
};
