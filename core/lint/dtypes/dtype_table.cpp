#include "core/lint/dtypes/dtype_table.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace fuselens::lint {

bool OperatorDtypes::fits(const Row& row, const DtypeTuple& tuple) const
{
    for (std::size_t i = 0; i < row.size(); ++i) {
        if (tuple[i] == DType::Unknown)
            continue;
        if (std::ranges::count(aliases[row[i]].dtypes, tuple[i]) == 0)
            return false;
        for (std::size_t j = 0; j < i; ++j) {
            if (row[j] == row[i] && tuple[j] != DType::Unknown && tuple[j] != tuple[i])
                return false;
        }
    }
    return true;
}

bool OperatorDtypes::allows(const DtypeTuple& tuple) const
{
    return std::ranges::any_of(rows, [&](const Row& row) { return fits(row, tuple); });
}

std::vector<DtypeTuple> OperatorDtypes::expand() const
{
    const auto requireFew = [&](std::size_t count) {
        if (count > mostTuples)
            throw Error(fmt::format("{} allows more than the limit of {}", name, counted(mostTuples, "tuple")));
    };
    std::set<DtypeTuple> allowed;
    for (const Row& row : rows) {
        std::vector<DtypeTuple> tuples{DtypeTuple(row.size())};
        for (const std::size_t alias : std::set(row.begin(), row.end())) {
            requireFew(tuples.size() * aliases[alias].dtypes.size());
            std::vector<DtypeTuple> longer;
            for (DtypeTuple& tuple : tuples) {
                for (const DType dtype : aliases[alias].dtypes) {
                    for (std::size_t i = 0; i < row.size(); ++i)
                        tuple[i] = row[i] == alias ? dtype : tuple[i];
                    longer.push_back(tuple);
                }
            }
            tuples = std::move(longer);
        }
        allowed.insert(tuples.begin(), tuples.end());
        requireFew(allowed.size());
    }
    return {allowed.begin(), allowed.end()};
}

DtypeTable::DtypeTable(std::vector<OperatorDtypes> operators) : operators_(std::move(operators))
{
    for (std::size_t i = 0; i < operators_.size(); ++i)
        places_.emplace(operators_[i].name, i);
}

const OperatorDtypes* DtypeTable::find(const std::string& name) const
{
    const auto found = places_.find(name);
    return found == places_.end() ? nullptr : &operators_[found->second];
}

const DtypeTable& builtInDtypeTable()
{
    static const std::string path = ":/tables/dtypes.yaml";
    static const DtypeTable table = parseDtypeTable(readFile(path), path);
    return table;
}

std::string_view tableNameOf(DType dtype)
{
    const DTypeInfo& info = infoOf(dtype);
    return info.scalarType.empty() ? info.name : info.scalarType;
}

} // namespace fuselens::lint
