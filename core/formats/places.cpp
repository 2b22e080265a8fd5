#include "core/formats/places.h"

#include "core/formats/text/strings.h"

#include <fmt/core.h>

namespace fuselens::formats {

namespace {

constexpr std::string_view noModule = "_empty_nn_module_stack";

} // namespace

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

Symbol scopeOfNodeName(std::string_view name)
{
    std::string scope;
    std::string_view previous;
    const std::size_t last = name.rfind('/');
    for (const std::string_view piece : split(name.substr(0, last == nowhere ? 0 : last), '/')) {
        const bool repeats =
            !previous.empty() && piece.starts_with(previous) && piece.substr(previous.size()).starts_with('.');
        if (!piece.empty())
            appendItem(scope, repeats ? piece.substr(previous.size() + 1) : piece, ".");
        previous = piece;
    }
    return Symbol(scope);
}

Symbol scopeOfNameScopes(std::string_view list)
{
    const std::vector<std::string_view> pieces = split(list, '\'');
    const std::string_view path = pieces.size() >= 5 ? pieces[pieces.size() - 4] : "";
    return Symbol(path.starts_with(noModule) ? "" : path);
}

Symbol scopeOfModuleStack(std::string_view frames)
{
    const std::string_view innermost = frames.substr(frames.rfind(';') + 1);
    const std::string_view path = before(after(innermost, ","), ",");
    if (path.starts_with(noModule))
        return {};
    const std::size_t dot = path.rfind('.');
    return Symbol(!contains(innermost, ",torch.nn.modules.") ? path : path.substr(0, dot == nowhere ? 0 : dot));
}

} // namespace fuselens::formats
