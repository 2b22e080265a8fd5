#include "core/base/symbol.h"

#include <mutex>
#include <unordered_set>

namespace fuselens {

namespace {

struct Pool {
    std::mutex mutex;
    std::unordered_set<std::string, TextHash, std::equal_to<>> texts;
};

} // namespace

Symbol::Symbol(std::string_view text)
{
    if (text.empty())
        return;
    // Never destroyed, so that a Symbol stays valid in other objects' static destructors.
    static Pool& pool = *new Pool;
    const std::lock_guard lock(pool.mutex);
    auto found = pool.texts.find(text);
    if (found == pool.texts.end())
        found = pool.texts.emplace(text).first;
    text_ = &*found;
}

const std::string& Symbol::str() const
{
    static const std::string nothing;
    return text_ != nullptr ? *text_ : nothing;
}

} // namespace fuselens
