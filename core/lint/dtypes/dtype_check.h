#pragma once

#include "core/lint/dtypes/dtype_table.h"
#include "core/lint/rules.h"
#include "core/rewrite/rewriter.h"

#include <optional>

namespace fuselens::lint {

/// One node, held against its operator's entry in a dtype table.
struct DtypeCheck {
    /// What stands in one of the entry's columns: an operand, the operands of a list, or a result.
    struct Column {
        std::vector<ValueId> values;
        bool isResult = false;
    };

    NodeId node;
    const OperatorDtypes* entry = nullptr; ///< Lives as long as its table.
    std::vector<Column> columns;
    DtypeTuple dtypes; ///< Unknown in a column that is not checked: a scalar, or an argument that is absent.

    bool holds() const { return entry->allows(dtypes); }
};

/// Nothing if no table applies to the node, or the table has no entry for it.
std::optional<DtypeCheck> checkDtypes(const Subject& subject, NodeId node);

/// The allowed combination that takes the fewest and least harmful casts.
struct NearestRow {
    std::size_t row = 0;
    DtypeTuple dtypes;
};
/// Nothing if the entry has no rows.
std::optional<NearestRow> nearestRow(const DtypeCheck& check);

/// "self: Float, mat2: Double", without the columns that are not checked.
std::string toString(const OperatorDtypes& entry, const DtypeTuple& dtypes);
/// "cast x to Double"; "cast m to Byte and the result back to Bool".
std::string describeCasts(const Graph& graph, const DtypeCheck& check, const NearestRow& nearest);

/// Inserts the casts that make the node fit the table, with its users seeing the dtypes that they saw before. Returns
/// the Step to commit. Throws Error if there is nothing to mend.
Step mendDtypes(Rewriter& rewriter, const Subject& subject, NodeId node);

} // namespace fuselens::lint
