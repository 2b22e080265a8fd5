#include "core/lint/dtypes/dtype_check.h"
#include "core/lint/rules.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::lint {

void checkDtypeTable(const Subject& subject, NodeId id, std::vector<Finding>& found)
{
    const std::optional<DtypeCheck> check = checkDtypes(subject, id);
    if (!check || check->holds())
        return;
    const OperatorDtypes& entry = *check->entry;
    Finding finding{.rule = "dtype-constraint",
                    .node = id,
                    .message =
                        fmt::format("The table does not allow {}({}).", entry.name, toString(entry, check->dtypes))};
    if (const std::optional<NearestRow> nearest = nearestRow(*check)) {
        finding.message += fmt::format(" The nearest row has ({}): {}.", toString(entry, nearest->dtypes),
                                       describeCasts(subject.graph, *check, *nearest));
        const std::vector<ValueId>& operands = subject.graph.node(id).operands;
        for (std::size_t i = 0; i < check->columns.size() && !finding.slot; ++i) {
            if (check->columns[i].isResult || nearest->dtypes[i] == check->dtypes[i])
                continue;
            const ValueId guilty = check->columns[i].values.front();
            if (const auto slot = std::ranges::find(operands, guilty); slot != operands.end())
                finding.slot = static_cast<std::uint32_t>(slot - operands.begin());
            if (const NodeId producer = subject.graph.producer(guilty))
                finding.related = {producer};
        }
    }
    found.push_back(std::move(finding));
}

} // namespace fuselens::lint
