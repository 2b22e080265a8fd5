#include "core/formats/stack_trace.h"

#include "core/formats/text/strings.h"

#include <fmt/core.h>

namespace fuselens::formats {

Symbol sourceOfStackTrace(std::string_view trace)
{
    const std::size_t start = trace.rfind("File \"");
    if (start == nowhere)
        return {};
    const std::string_view frame = before(trace.substr(start), "\n");
    const std::string_view code = trimmed(before(after(trace.substr(start), "\n"), "\n"));
    return Symbol(fmt::format("{}:{} in {}{}{}", before(after(frame, "\""), "\""), before(after(frame, ", line "), ","),
                              after(frame, ", in "), code.empty() ? "" : ", code: ", code));
}

} // namespace fuselens::formats
