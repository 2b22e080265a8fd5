#include "app/commands/commands.h"
#include "app/reports.h"
#include "app/terminal.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/wording.h"
#include "core/lint/dtypes/dtype_compression.h"

#include <fmt/core.h>

namespace fuselens::app {

namespace {

Json tableJson(const lint::Compression& result)
{
    const lint::OperatorDtypes& entry = result.entry;
    Json aliases = Json::object();
    for (const lint::DtypeAlias& alias : entry.aliases) {
        for (const DType dtype : alias.dtypes)
            aliases[alias.name].push_back(lint::tableNameOf(dtype));
    }
    Json constraints = Json::array();
    for (const lint::OperatorDtypes::Row& row : entry.rows) {
        Json& names = constraints.emplace_back(Json::array());
        for (const std::size_t alias : row)
            names.push_back(entry.aliases[alias].name);
    }
    return {{"name", entry.name},
            {"arguments", entry.arguments},
            {"aliases", std::move(aliases)},
            {"constraints", std::move(constraints)},
            {"tuples", result.tupleCount},
            {"minimal", result.minimal}};
}

Exit compressTable(const Invocation& call)
{
    if (call.operands().front() != "compress")
        throw Error(unknownName("action", call.operands().front(), {"compress"}));
    const std::string& path = call.operands().back();
    const lint::DtypeTable table = lint::parseDtypeTable(readFile(path), path);

    Json tables = Json::array();
    std::vector<lint::OperatorDtypes> compressed;
    std::vector<std::string> unproven;
    std::size_t before = 0;
    std::size_t after = 0;
    for (const lint::OperatorDtypes& entry : table.operators()) {
        call.progress().report(compressed.size(), table.operators().size());
        lint::Compression result = lint::compress(entry, call.progress());
        before += entry.rows.size();
        after += result.entry.rows.size();
        if (!result.minimal)
            unproven.push_back(entry.name);
        tables.push_back(tableJson(result));
        compressed.push_back(std::move(result.entry));
    }

    if (call.has("output") || !call.json())
        writeFile(call.has("output") ? call.value("output") : "-", printDtypeTable(lint::DtypeTable(compressed)));
    if (call.json()) {
        printJson({{"tables", std::move(tables)}});
    } else {
        printMessage(fmt::format("{} became {}, which allow exactly the same. {}", counted(before, "row"), after,
                                 unproven.empty() ? "No fewer can." : "Fewer might do for " + listed(unproven) + "."));
    }
    return Exit::Fine;
}

} // namespace

Command dtypesCommand()
{
    return {.name = "dtypes",
            .operands = "compress FILE",
            .leastOperands = 2,
            .mostOperands = 2,
            .summary = "Describe a dtype table, or a JSON list of dtype tuples, in the fewest rows",
            .options = {{"output", "FILE", "Write the YAML table here instead of printing it", 'o'}},
            .run = compressTable};
}

} // namespace fuselens::app
