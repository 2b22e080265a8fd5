#include "core/lint/dtypes/dtype_check.h"

#include "core/analysis/types.h"
#include "core/base/wording.h"
#include "core/formats/fx/spellings.h"
#include "core/ops/call.h"
#include "core/ops/conventions.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>

namespace fuselens::lint {

namespace {

const OperatorDtypes* entryFor(const DtypeTable& table, const ops::Call& call)
{
    for (const std::string& name : ops::schemaNamesOf(call)) {
        if (const OperatorDtypes* entry = table.find(name))
            return entry;
    }
    return nullptr;
}

/// Of a tensor, or of item `index` of a list or tuple.
DType dtypeIn(const Type& type, std::size_t index)
{
    if (type.kind == Type::Kind::List)
        index = 0;
    if (index < type.elements.size())
        return dtypeIn(type.elements[index], 0);
    return type.isTensor() && index == 0 ? type.dtype : DType::Unknown;
}

DType dtypeOf(const Subject& subject, ValueId value, std::size_t index = 0)
{
    const DType declared = dtypeIn(subject.graph.value(value).type, index);
    return declared != DType::Unknown ? declared : dtypeIn(subject.types.of(value), index);
}

std::optional<std::size_t> resultIndex(const ops::Call& call, std::string_view column)
{
    constexpr std::string_view prefix = "__ret_";
    std::size_t index = 0;
    if (column.starts_with(prefix)) {
        std::from_chars(column.data() + prefix.size(), column.data() + column.size(), index);
        return index;
    }
    for (; call.definition() != nullptr && index < call.resultNames().size(); ++index) {
        if (call.resultNames()[index] == column)
            return index;
    }
    return std::nullopt;
}

/// FX gives several results as one tuple, and declares their dtypes on the getitems.
void readResult(const Subject& subject, const ops::Call& call, std::size_t index, DtypeCheck& check)
{
    const std::vector<ValueId>& results = call.node().results;
    DtypeCheck::Column& column = check.columns.emplace_back(DtypeCheck::Column{{}, true});
    DType& dtype = check.dtypes.emplace_back(DType::Unknown);
    if (results.size() == 1 && !subject.types.of(results[0]).isTensor()
        && !subject.graph.value(results[0]).type.isTensor()) {
        for (const Use use : subject.graph.uses(results[0])) {
            const ops::Call user = ops::bind(subject.graph, use.user);
            if (user.is("getitem") && user.node().result() && user.integer("index") == static_cast<std::int64_t>(index))
                column.values.push_back(user.node().result());
        }
        dtype = column.values.empty() ? dtypeOf(subject, results[0], index) : dtypeOf(subject, column.values.front());
    } else if (index < results.size()) {
        column.values = {results[index]};
        dtype = dtypeOf(subject, results[index]);
    }
}

std::vector<ValueId> argumentValues(const ops::Call& call, std::string_view column)
{
    if (call.definition() == nullptr) // Only the first argument's name can be told without a signature.
        return column == "self" && !call.node().operands.empty() ? std::vector{call.node().operands[0]}
                                                                 : std::vector<ValueId>();
    for (std::size_t i = 0; i < call.argumentCount(); ++i) {
        if (call.schemaName(i) == column)
            return call.operands(call.argumentName(i));
    }
    return call.operands(column == "self" ? "input" : column);
}

bool appearsIn(const DtypeTable& table, DType dtype)
{
    const auto holds = [&](const DtypeAlias& alias) { return std::ranges::count(alias.dtypes, dtype) > 0; };
    return std::ranges::any_of(table.operators(),
                               [&](auto& entry) { return std::ranges::any_of(entry.aliases, holds); });
}

/// 0 for no cast, about 1 for one that loses nothing, and more as it loses more.
double harmOf(DType from, DType to)
{
    if (from == to || from == DType::Unknown)
        return 0;
    const DTypeInfo& a = infoOf(from);
    const DTypeInfo& b = infoOf(to);
    const bool keeps = from == DType::Bool || (b.category >= a.category && b.bits > a.bits);
    const bool dropsKind = (isFloat(from) && b.category < DTypeClass::Float) || to == DType::Bool;
    const double unusual = to == DType::F32 || to == DType::I64 ? 0 : 0.1;
    return 1 + (keeps ? 0 : 1.5) + (dropsKind ? 2 : 0) + unusual + (b.category == a.category ? 0 : 0.2)
        + b.bits / 1000.0;
}

} // namespace

std::optional<DtypeCheck> checkDtypes(const Subject& subject, NodeId node)
{
    const Node& record = subject.graph.node(node);
    const bool isEdge = formats::fx::isEdgeCall(record);
    if (record.kind != NodeKind::Call || record.callsBody() || !(subject.options.dtypeTable || isEdge))
        return std::nullopt;
    const DtypeTable& table = subject.options.dtypeTable ? *subject.options.dtypeTable : builtInDtypeTable();
    const ops::Call call = ops::bind(subject.graph, node);
    DtypeCheck check{node, entryFor(table, call), {}, {}};
    if (check.entry == nullptr)
        return std::nullopt;

    for (const std::string& column : check.entry->arguments) {
        // max.dim returns `indices`, and index_put takes them.
        std::vector<ValueId> values = argumentValues(call, column);
        if (const std::optional<std::size_t> index = values.empty() ? resultIndex(call, column) : std::nullopt) {
            readResult(subject, call, *index, check);
            continue;
        }
        std::erase_if(values, [&](ValueId value) { return dtypeOf(subject, value) == DType::Unknown; });
        check.dtypes.push_back(values.empty() ? DType::Unknown : dtypeOf(subject, values.front()));
        check.columns.push_back({std::move(values)});
    }
    // The built-in table does not claim to cover complex, quantized or 8-bit float tensors.
    const auto isCovered = [&](DType dtype) { return dtype == DType::Unknown || appearsIn(table, dtype); };
    if (!subject.options.dtypeTable && !std::ranges::all_of(check.dtypes, isCovered))
        return std::nullopt;
    return check;
}

std::optional<NearestRow> nearestRow(const DtypeCheck& check)
{
    const OperatorDtypes& entry = *check.entry;
    // No cast of an operand changes a result that a dtype argument fixes.
    const double resultWeight = std::ranges::count(entry.arguments, "dtype") > 0 ? 100 : 1;
    std::optional<NearestRow> nearest;
    double least = std::numeric_limits<double>::infinity();
    for (std::size_t index = 0; index < entry.rows.size(); ++index) {
        const OperatorDtypes::Row& row = entry.rows[index];
        const auto harmAt = [&](std::size_t i, DType dtype) {
            return harmOf(check.dtypes[i], dtype) * (check.columns[i].isResult ? resultWeight : 1.01);
        };
        NearestRow candidate{index, check.dtypes};
        double total = 0;
        for (std::size_t i = 0; i < row.size(); ++i) {
            if (check.dtypes[i] == DType::Unknown)
                continue;
            candidate.dtypes[i] = std::ranges::min(entry.aliases[row[i]].dtypes, {}, [&](DType dtype) {
                double harm = 0;
                for (std::size_t j = 0; j < row.size(); ++j)
                    harm += row[j] == row[i] ? harmAt(j, dtype) : 0;
                return harm;
            });
            total += harmAt(i, candidate.dtypes[i]);
        }
        if (total < least) {
            least = total;
            nearest = std::move(candidate);
        }
    }
    return nearest;
}

std::string toString(const OperatorDtypes& entry, const DtypeTuple& dtypes)
{
    std::string text;
    for (std::size_t i = 0; i < dtypes.size(); ++i) {
        if (dtypes[i] != DType::Unknown)
            text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", entry.arguments[i], tableNameOf(dtypes[i]));
    }
    return text;
}

std::string describeCasts(const Graph& graph, const DtypeCheck& check, const NearestRow& nearest)
{
    std::vector<std::string> casts;
    for (std::size_t i = 0; i < check.dtypes.size(); ++i) {
        const DtypeCheck::Column& column = check.columns[i];
        if (nearest.dtypes[i] == check.dtypes[i])
            continue;
        casts.push_back(
            column.isResult
                ? fmt::format("the {} result to {}", tableNameOf(nearest.dtypes[i]), tableNameOf(check.dtypes[i]))
                : fmt::format("{} to {}", graph.value(column.values.front()).name, tableNameOf(nearest.dtypes[i])));
    }
    return "cast " + listed(casts);
}

} // namespace fuselens::lint
