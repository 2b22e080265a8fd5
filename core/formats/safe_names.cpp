#include "core/formats/safe_names.h"

#include "core/formats/text/strings.h"

#include <algorithm>

namespace fuselens::formats {

const std::string& SafeNames::operator()(ValueId value)
{
    const std::string& name = graph_.value(value).name;
    if (isSafe_(name))
        return name;
    const auto [entry, isNew] = standIns_.try_emplace(name);
    if (isNew)
        entry->second = take(name.empty() ? "value" : name);
    return entry->second;
}

std::string SafeNames::take(std::string_view base)
{
    std::string stem(base);
    std::ranges::replace_if(stem, [](char c) { return !isNameCharacter(c) || (c & 0x80) != 0; }, '_');
    if (!stem.empty() && (isDigit(stem.front()) || stem.starts_with("__")))
        stem.insert(0, "v");
    if (!stem.empty() && !isSafe_(stem))
        fresh_.reserve(stem);
    return fresh_.take(stem);
}

} // namespace fuselens::formats
