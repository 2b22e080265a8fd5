#pragma once

#include "core/ir/attribute.h"

#include <algorithm>

/// The fields of a SavedStage.
namespace fuselens::trace {

inline Attribute savedObject(Arguments fields)
{
    return Attribute::nest(Attribute::Kind::Call, std::move(fields));
}

/// Reads fields by name. One that is missing, or is of another kind, reads as empty.
class Fields {
public:
    explicit Fields(const Arguments& fields) : fields_(fields) {}

    bool has(std::string_view name) const { return !at(name).isNone(); }
    std::string text(std::string_view name) const { return std::string(at(name).asText().value_or("")); }
    std::size_t count(std::string_view name) const
    {
        return static_cast<std::size_t>(std::max<std::int64_t>(at(name).asInt().value_or(0), 0));
    }
    const Arguments& list(std::string_view name) const { return at(name).items(); }
    Fields object(std::string_view name) const { return Fields(list(name)); }

private:
    const Attribute& at(std::string_view name) const
    {
        static const Attribute none;
        const Attribute* found = findArgument(fields_, name);
        return found != nullptr ? *found : none;
    }

    const Arguments& fields_;
};

} // namespace fuselens::trace
