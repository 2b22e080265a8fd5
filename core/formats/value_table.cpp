#include "core/formats/value_table.h"

#include <utility>

namespace fuselens::formats {

namespace {

std::uint32_t hashOf(std::string_view name)
{
    return static_cast<std::uint32_t>(TextHash{}(name));
}

} // namespace

ValueId NameSlot::use(GraphBuilder& builder, std::string_view name)
{
    if (!value && !defined)
        value = builder.addValue({std::string(name)});
    return value;
}

ValueId NameSlot::define(GraphBuilder& builder, Value record)
{
    if (value && !defined)
        builder.update(value, std::move(record));
    else
        value = builder.addValue(std::move(record));
    defined = true;
    return value;
}

std::size_t ValueTable::bucketOf(std::string_view name, std::uint32_t hash) const
{
    for (std::size_t at = hash;; ++at) {
        at &= buckets_.size() - 1;
        const Bucket& bucket = buckets_[at];
        if (bucket.slot == 0 || (bucket.hash == hash && slots_[bucket.slot - 1].name == name))
            return at;
    }
}

ValueTable::Slot& ValueTable::slotOf(std::string_view name)
{
    if (2 * slots_.size() >= buckets_.size()) {
        for (const Bucket& old : std::exchange(buckets_, std::vector<Bucket>(2 * buckets_.size()))) {
            if (old.slot != 0)
                buckets_[bucketOf(slots_[old.slot - 1].name, old.hash)] = old;
        }
    }
    const std::uint32_t hash = hashOf(name);
    Bucket& bucket = buckets_[bucketOf(name, hash)];
    if (bucket.slot == 0) {
        slots_.push_back({{}, name});
        bucket = {hash, static_cast<std::uint32_t>(slots_.size())};
    }
    return slots_[bucket.slot - 1];
}

ValueId ValueTable::find(std::string_view name) const
{
    const Bucket& bucket = buckets_[bucketOf(name, hashOf(name))];
    return bucket.slot == 0 ? ValueId() : slots_[bucket.slot - 1].value;
}

void ValueTable::alias(std::string_view name, ValueId value)
{
    slotOf(name) = {{value, true}, name};
}

ValueId ValueTable::use(std::string_view name)
{
    return slotOf(name).use(builder_, name);
}

ValueId ValueTable::define(std::string_view name, Type type)
{
    return slotOf(name).define(builder_, {std::string(name), std::move(type)});
}

} // namespace fuselens::formats
