#include "core/formats/mlir/locations.h"

#include "core/base/limits.h"
#include "core/formats/hlo/places.h"

#include <fmt/core.h>

namespace fuselens::formats::mlir {

void Locations::place(std::string_view location, const Module& module, Node& node)
{
    const Place found = placeOf(location, module, 0);
    node.scope = found.scope;
    node.source = found.source;
}

/// A call site names its callee first, so the first line that is found is the innermost.
Locations::Place Locations::placeOf(std::string_view text, const Module& module, int depth)
{
    Place found;
    for (std::size_t at = 0;
         found.source.empty() && depth < limits::nesting && (at = text.find_first_of("\"#", at)) != nowhere;) {
        Scanner scanner(text, at + 1);
        Place next;
        if (text[at] == '"') {
            const std::string_view words = before(scanner.rest(), "\"");
            scanner.skip(words.size() + 1);
            if (scanner.eat(":"))
                next.source = Symbol(fmt::format("{}:{}", words, scanner.name()));
            else
                next.scope = hlo::scopeOf(words);
        } else if (const auto alias = module.aliases.find(text.substr(at, scanner.name("$.-").size() + 1));
                   alias != module.aliases.end()) {
            if (aliases_.try_emplace(&alias->second).second)
                aliases_[&alias->second] = placeOf(alias->second, module, depth + 1);
            next = aliases_[&alias->second];
        }
        found = {found.scope.empty() ? next.scope : found.scope, next.source};
        at = scanner.offset();
    }
    return found;
}

} // namespace fuselens::formats::mlir
