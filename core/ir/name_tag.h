#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace fuselens {

/// Four bytes that equal names share, and other names seldom do. A Graph keeps them side by side, so that a search by
/// name need not visit every record. They are the same in every run.
class NameTag {
public:
    /// Of the empty name, and of no other.
    NameTag() = default;
    explicit NameTag(std::string_view name);

    explicit operator bool() const { return code_ != 0; }
    /// Of a name that is a bare number below 2^31.
    std::optional<std::uint32_t> number() const
    {
        return (code_ & numberBit) != 0 ? std::optional(code_ & ~numberBit) : std::nullopt;
    }
    std::uint32_t code() const { return code_; }

    auto operator<=>(const NameTag&) const = default;

private:
    static constexpr std::uint32_t numberBit = 1U << 31U;

    std::uint32_t code_ = 0;
};

} // namespace fuselens
