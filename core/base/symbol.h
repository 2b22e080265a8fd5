#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace fuselens {

/// An interned string, for text that many nodes repeat: operator spellings, argument names, scopes.
/// Copying, comparing and hashing cost one pointer. Making one takes a lock, so hot code keeps it in a static.
class Symbol {
public:
    Symbol() = default;
    explicit Symbol(std::string_view text);

    const std::string& str() const;
    std::string_view view() const { return text_ != nullptr ? std::string_view(*text_) : std::string_view(); }
    bool empty() const { return text_ == nullptr; }

    /// Differs between runs: never let it decide an order.
    std::size_t hash() const { return std::hash<const void*>{}(text_); }

    bool operator==(const Symbol&) const = default;
    bool operator==(std::string_view text) const { return view() == text; }

private:
    const std::string* text_ = nullptr;
};

/// Lets a map keyed by std::string be searched with a string_view.
struct TextHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
};

} // namespace fuselens

template <> struct std::hash<fuselens::Symbol> {
    std::size_t operator()(fuselens::Symbol symbol) const { return symbol.hash(); }
};
