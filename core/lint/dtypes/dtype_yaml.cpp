#include "core/base/wording.h"
#include "core/base/yaml_document.h"
#include "core/lint/dtypes/dtype_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace fuselens::lint {

namespace {

constexpr std::size_t mostArguments = 32;

DType readDtype(const YamlDocument& document, const YAML::Node& node)
{
    const std::string name = document.text(node, "a dtype");
    if (const std::optional<DType> dtype = dtypeNamed(name))
        return *dtype;
    std::vector<std::string> known;
    for (const DTypeInfo& info : dtypes())
        known.emplace_back(tableNameOf(info.dtype));
    throw document.error(node, unknownName("dtype", name, known));
}

void requireFewArguments(const YamlDocument& document, const YAML::Node& row)
{
    if (row.size() == 0 || row.size() > mostArguments)
        throw document.error(row, fmt::format("expected from 1 to {} arguments", mostArguments));
}

DtypeAlias readAlias(const YamlDocument& document, const YAML::Node& name, const YAML::Node& list)
{
    DtypeAlias alias{name.Scalar(), {}};
    for (const YAML::Node& item : document.list(list, "dtypes")) {
        if (const DType dtype = readDtype(document, item); std::ranges::count(alias.dtypes, dtype) == 0)
            alias.dtypes.push_back(dtype);
    }
    if (alias.dtypes.empty())
        throw document.error(name, fmt::format("the alias {} has no dtypes", alias.name));
    return alias;
}

OperatorDtypes::Row readRow(const YamlDocument& document, const YAML::Node& node, OperatorDtypes& entry,
                            const std::vector<std::string>& aliasNames)
{
    document.requireMap(node, "a row that gives each argument an alias", entry.arguments);
    requireFewArguments(document, node);
    if (entry.arguments.empty()) {
        for (const auto& column : node)
            entry.arguments.push_back(column.first.Scalar());
    }
    OperatorDtypes::Row row;
    for (const std::string& argument : entry.arguments) {
        const YAML::Node cell = document.field(node, argument);
        const std::string name = document.text(cell, "an alias");
        const auto alias = std::ranges::find(aliasNames, name);
        if (alias == aliasNames.end())
            throw document.error(cell, unknownName("alias", name, aliasNames));
        row.push_back(static_cast<std::size_t>(alias - aliasNames.begin()));
    }
    return row;
}

OperatorDtypes readOperator(const YamlDocument& document, const YAML::Node& node)
{
    document.requireMap(node, "an operator", {"func", "namespace", "inherits", "type_alias", "type_constraint"});
    OperatorDtypes entry{.name = document.text(document.field(node, "func"), "an operator's name")};
    entry.space = node["namespace"] ? document.text(node["namespace"], "a name") : "";
    entry.inherits = node["inherits"] ? document.text(node["inherits"], "a name") : "";

    const YAML::Node aliases = document.field(node, "type_alias");
    document.requireMap(aliases, "aliases such as T0: [Float, Double]");
    std::vector<std::string> names;
    for (const auto& alias : aliases) {
        entry.aliases.push_back(readAlias(document, alias.first, alias.second));
        names.push_back(entry.aliases.back().name);
    }
    for (const YAML::Node& row : document.list(document.field(node, "type_constraint"), "rows"))
        entry.rows.push_back(readRow(document, row, entry, names));
    return entry;
}

/// A row for each tuple, and an alias for each dtype.
OperatorDtypes readTuples(const YamlDocument& document, const std::vector<YAML::Node>& tuples)
{
    OperatorDtypes entry{.name = "tuples"};
    requireFewArguments(document, tuples.front());
    for (std::size_t i = 0; i < tuples.front().size(); ++i)
        entry.arguments.push_back(fmt::format("arg{}", i));
    for (const YAML::Node& tuple : tuples) {
        OperatorDtypes::Row& row = entry.rows.emplace_back();
        for (const YAML::Node& item : document.list(tuple, "dtypes")) {
            const std::vector<DType> single{readDtype(document, item)};
            row.push_back(static_cast<std::size_t>(std::ranges::find(entry.aliases, single, &DtypeAlias::dtypes)
                                                   - entry.aliases.begin()));
            if (row.back() == entry.aliases.size())
                entry.aliases.push_back({fmt::format("T{}", row.back()), single});
        }
        if (row.size() != entry.arguments.size()) {
            throw document.error(tuple,
                                 fmt::format("this tuple has {}, but the first has {}", counted(row.size(), "dtype"),
                                             entry.arguments.size()));
        }
    }
    return entry;
}

void print(YAML::Emitter& out, const OperatorDtypes& entry)
{
    out << YAML::BeginSeq << YAML::BeginMap << "func" << entry.name;
    out << "namespace" << (entry.space.empty() ? "edge" : entry.space);
    out << "inherits" << (entry.inherits.empty() ? entry.name : entry.inherits) << "type_alias" << YAML::BeginMap;
    for (const DtypeAlias& alias : entry.aliases) {
        out << alias.name << YAML::Flow << YAML::BeginSeq;
        for (const DType dtype : alias.dtypes)
            out << std::string(tableNameOf(dtype));
        out << YAML::EndSeq;
    }
    out << YAML::EndMap << "type_constraint" << YAML::BeginSeq;
    for (const OperatorDtypes::Row& row : entry.rows) {
        out << YAML::BeginMap;
        for (std::size_t i = 0; i < row.size(); ++i)
            out << entry.arguments[i] << entry.aliases[row[i]].name;
        out << YAML::EndMap;
    }
    out << YAML::EndSeq << YAML::EndMap << YAML::EndSeq;
}

} // namespace

DtypeTable parseDtypeTable(std::string_view text, const std::string& file)
{
    const YamlDocument document(text, file);
    const std::vector<YAML::Node> items = document.list(document.root(), "operators, or of dtype tuples");
    if (items.empty())
        throw document.error(document.root(), "the table is empty");
    if (items.front().IsSequence())
        return DtypeTable({readTuples(document, items)});

    std::vector<OperatorDtypes> operators;
    std::set<std::string> names;
    for (const YAML::Node& item : items) {
        operators.push_back(readOperator(document, item));
        if (!names.insert(operators.back().name).second)
            throw document.error(item, fmt::format("{} has an entry already", operators.back().name));
    }
    return DtypeTable(std::move(operators));
}

std::string printDtypeTable(const DtypeTable& table)
{
    std::string text;
    for (const OperatorDtypes& entry : table.operators()) {
        YAML::Emitter out;
        print(out, entry);
        text += fmt::format("{}{}\n", text.empty() ? "" : "\n", out.c_str());
    }
    return text;
}

} // namespace fuselens::lint
