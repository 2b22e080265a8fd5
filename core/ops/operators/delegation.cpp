#include "core/ops/operators/delegation.h"

#include "core/base/internal_error.h"

#include <fmt/core.h>

namespace fuselens::ops {

Args withArguments(const Args& args, std::initializer_list<std::pair<std::string_view, Datum>> replacements)
{
    Data arguments = args.all();
    for (const auto& [name, datum] : replacements) {
        if (const std::size_t index = args.call().signature()->indexOf(name); index < arguments.size())
            arguments[index] = datum;
    }
    return {args.call(), std::move(arguments), args.machine()};
}

const Signature& torchSignature(std::string_view name, const Table& table)
{
    const Signatures& signatures = table.spelled("torch", name);
    if (signatures.empty())
        throw InternalError(fmt::format("the table of operators has no {}", name));
    return *signatures.front();
}

void addSpellings(Table& table, std::string_view name, std::string_view signatures)
{
    const Signature& model = torchSignature(name, table);
    const Definition& definition = *model.definition;
    if (model.cells != nullptr)
        table.add(definition.name, definition.family, *model.cells, signatures, model.rule);
    else
        table.add(definition.name, definition.family, definition.traits, signatures, model.rule, model.refine);
}

} // namespace fuselens::ops
