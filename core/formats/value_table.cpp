#include "core/formats/value_table.h"

namespace fuselens::formats {

ValueId ValueTable::find(std::string_view name) const
{
    const auto found = slots_.find(name);
    return found == slots_.end() ? ValueId() : found->second.value;
}

ValueId ValueTable::use(std::string_view name)
{
    Slot& slot = slots_[name];
    if (!slot.value)
        slot.value = builder_.addValue({std::string(name)});
    return slot.value;
}

ValueId ValueTable::define(std::string_view name, Type type)
{
    Slot& slot = slots_[name];
    Value value{std::string(name), std::move(type)};
    if (slot.value && !slot.defined)
        builder_.update(slot.value, std::move(value));
    else
        slot.value = builder_.addValue(std::move(value));
    slot.defined = true;
    return slot.value;
}

} // namespace fuselens::formats
