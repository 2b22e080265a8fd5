#include "core/ops/open_settings.h"

#include "core/base/error.h"

#include <fmt/core.h>

namespace fuselens::ops {

bool isOpen(const Args& args, std::string_view setting)
{
    return args[setting].isText() && args.text(setting) == "?";
}

void requireShown(const Args& args, std::string_view setting)
{
    if (context().evaluating() && isOpen(args, setting))
        throw Unevaluable(fmt::format("the dump does not show the module's {0}, on which its result depends; "
                                      "record it again, or declare the module with its {0}",
                                      setting));
}

} // namespace fuselens::ops
