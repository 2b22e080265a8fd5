#pragma once

#include "core/ir/dtype.h"

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

/// Which dtypes each operator accepts, in the format of ExecuTorch's edge.yaml.
namespace fuselens::lint {

using DtypeTuple = std::vector<DType>;

struct DtypeAlias {
    std::string name;
    std::vector<DType> dtypes;

    bool operator==(const DtypeAlias&) const = default;
};

/// A tuple fits a row if each dtype is in its alias, and arguments under one alias have one dtype.
struct OperatorDtypes {
    using Row = std::vector<std::size_t>; ///< The index of an alias for each argument.

    std::string name{};                   ///< "aten::add.Tensor"
    std::vector<std::string> arguments{}; ///< Results too: "self", "other", "__ret_0".
    std::vector<DtypeAlias> aliases{};
    std::vector<Row> rows{};
    std::string space{}, inherits{}; ///< The file's `namespace` and `inherits`, kept only to be written back.

    /// DType::Unknown in `tuple` fits anything.
    bool fits(const Row& row, const DtypeTuple& tuple) const;
    bool allows(const DtypeTuple& tuple) const;
    /// Every tuple allowed, sorted. Throws Error past `mostTuples`.
    std::vector<DtypeTuple> expand() const;

    bool operator==(const OperatorDtypes&) const = default;
};

/// The limit on expanding or compressing one operator.
inline constexpr std::size_t mostTuples = 100'000;

class DtypeTable {
public:
    DtypeTable() = default;
    explicit DtypeTable(std::vector<OperatorDtypes> operators);

    const std::vector<OperatorDtypes>& operators() const { return operators_; }
    /// Null if the operator has no entry, and so takes anything.
    const OperatorDtypes* find(const std::string& name) const;

private:
    std::vector<OperatorDtypes> operators_;
    std::unordered_map<std::string, std::size_t> places_;
};

/// Reads a YAML table, or a JSON list of tuples as a table of one operator. Throws an Error located in `file`.
DtypeTable parseDtypeTable(std::string_view text, const std::string& file);
std::string printDtypeTable(const DtypeTable& table);

/// What PyTorch's own CPU kernels accept and return, for the common operators of the edge dialect.
const DtypeTable& builtInDtypeTable();

/// As tables spell it: "Float".
std::string_view tableNameOf(DType dtype);

} // namespace fuselens::lint
