/// A row is a partition of the arguments into blocks that must agree, with a set of dtypes for each block. This finds
/// every maximal row that lies inside the allowed tuples, and then the fewest of those that cover them.

#include "core/lint/dtypes/dtype_compression.h"

#include "core/lint/dtypes/set_cover.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <set>
#include <stdexcept>

namespace fuselens::lint {

namespace {

using DtypeSet = std::uint64_t;             ///< A bit for each DType.
using Partition = std::vector<std::size_t>; ///< The block of each argument, numbered in order of appearance.
using Box = std::vector<DtypeSet>;          ///< A set for each block.
using Relation = std::vector<std::string>;  ///< Sorted tuples, a character for each DType.

struct Row {
    Partition blocks;
    Box box;

    bool operator<(const Row& other) const { return std::tie(blocks, box) < std::tie(other.blocks, other.box); }
};

DtypeSet setOf(char dtype)
{
    return DtypeSet{1} << static_cast<unsigned>(dtype);
}

template <typename Items> Partition partitionBy(const Items& items)
{
    Partition blocks;
    std::size_t count = 0;
    for (auto item = items.begin(); item != items.end(); ++item) {
        const auto first = std::find(items.begin(), item, *item);
        blocks.push_back(first == item ? count++ : blocks[static_cast<std::size_t>(first - items.begin())]);
    }
    return blocks;
}

Partition refinement(const Partition& a, const Partition& b)
{
    Partition pairs;
    for (std::size_t i = 0; i < a.size(); ++i)
        pairs.push_back(a[i] * a.size() + b[i]);
    return partitionBy(pairs);
}

/// The tuples in which each block agrees, with one dtype a block.
Relation project(const Relation& tuples, const Partition& blocks)
{
    Relation projected;
    for (const std::string& tuple : tuples) {
        std::string cells;
        bool agrees = true;
        for (std::size_t i = 0; i < blocks.size() && agrees; ++i) {
            if (blocks[i] == cells.size())
                cells += tuple[i];
            agrees = cells[blocks[i]] == tuple[i];
        }
        if (agrees)
            projected.push_back(std::move(cells));
    }
    return projected;
}

Relation expand(const Row& row)
{
    Relation choices{""};
    for (const DtypeSet set : row.box) {
        Relation longer;
        for (const std::string& choice : choices) {
            for (DtypeSet rest = set; rest != 0; rest &= rest - 1)
                longer.push_back(choice + static_cast<char>(std::countr_zero(rest)));
        }
        choices = std::move(longer);
    }
    for (std::string& choice : choices) {
        std::string tuple;
        for (const std::size_t block : row.blocks)
            tuple += choice[block];
        choice = std::move(tuple);
    }
    return choices;
}

class RowFinder {
public:
    RowFinder(const Relation& tuples, const Progress& progress) : tuples_(tuples), progress_(progress) {}

    /// Adds every maximal row, unless the budget runs out first. Returns whether it lasted.
    bool addMaximalRows(std::set<Row>& rows)
    {
        for (const Partition& blocks : partitions()) {
            if (!spend(tuples_.size()))
                break;
            for (Box& box : maximalBoxes(project(tuples_, blocks)))
                rows.insert({blocks, std::move(box)});
        }
        return budget_ > 0;
    }

    /// Grows one row from each tuple that no grown row holds yet.
    void addGrownRows(std::set<Row>& rows) const
    {
        std::set<std::string> held;
        for (const std::string& tuple : tuples_) {
            progress_.check();
            if (held.contains(tuple))
                continue;
            Partition apart(tuple.size());
            std::iota(apart.begin(), apart.end(), 0);
            const Row a = grow(tuple, partitionBy(tuple));
            const Row b = grow(tuple, apart);
            const Row& larger = expand(a).size() >= expand(b).size() ? a : b;
            std::ranges::move(expand(larger), std::inserter(held, held.end()));
            rows.insert(larger);
        }
    }

private:
    bool spend(std::size_t work)
    {
        progress_.check();
        budget_ -= static_cast<std::int64_t>(work);
        return budget_ > 0;
    }

    /// A row need tell apart only arguments that differ in one of its tuples.
    std::set<Partition> partitions()
    {
        std::set<Partition> patterns;
        for (const std::string& tuple : tuples_)
            patterns.insert(partitionBy(tuple));
        std::set<Partition> closed;
        for (const Partition& pattern : patterns) {
            if (!spend(closed.size() * pattern.size()))
                break;
            for (const Partition& other : std::vector(closed.begin(), closed.end()))
                closed.insert(refinement(pattern, other));
            closed.insert(pattern);
        }
        return closed;
    }

    /// Each is a maximal box of what some first dtypes have in common, with all the first dtypes that admit it.
    std::vector<Box> maximalBoxes(const Relation& relation)
    {
        if (relation.front().empty())
            return {Box()};
        std::map<char, Relation> slices;
        for (const std::string& tuple : relation)
            slices[tuple.front()].push_back(tuple.substr(1));
        std::set<Relation> shared;
        for (const auto& [dtype, slice] : slices) {
            std::vector<Relation> found{slice};
            for (auto other = shared.begin(); other != shared.end() && spend(slice.size() + other->size()); ++other)
                std::ranges::set_intersection(slice, *other, std::back_inserter(found.emplace_back()));
            std::erase(found, Relation());
            shared.insert(std::make_move_iterator(found.begin()), std::make_move_iterator(found.end()));
        }
        std::set<Box> tails;
        for (auto common = shared.begin(); common != shared.end() && spend(common->size()); ++common)
            std::ranges::move(maximalBoxes(*common), std::inserter(tails, tails.end()));

        std::vector<Box> boxes;
        for (const Box& tail : tails) {
            Partition apart(tail.size());
            std::iota(apart.begin(), apart.end(), 0);
            const Relation cells = expand({apart, tail});
            if (!spend(cells.size() * slices.size()))
                break;
            Box& box = boxes.emplace_back(1, 0);
            for (const auto& [dtype, slice] : slices)
                box.front() |= std::ranges::includes(slice, cells) ? setOf(dtype) : 0;
            box.insert(box.end(), tail.begin(), tail.end());
        }
        return boxes;
    }

    Row grow(const std::string& tuple, const Partition& blocks) const
    {
        Row row{blocks, Box(std::ranges::max(blocks) + 1)};
        for (std::size_t i = 0; i < tuple.size(); ++i)
            row.box[blocks[i]] = setOf(tuple[i]);
        const auto isAllowed = [&](const std::string& other) { return std::ranges::binary_search(tuples_, other); };
        for (std::size_t block = 0; block < row.box.size(); ++block) {
            Row added = row;
            for (const DTypeInfo& info : dtypes()) {
                added.box[block] = setOf(static_cast<char>(info.dtype));
                if (std::ranges::all_of(expand(added), isAllowed))
                    row.box[block] |= added.box[block];
            }
        }
        return row;
    }

    const Relation& tuples_;
    const Progress& progress_;
    std::int64_t budget_ = 20'000'000;
};

/// Two blocks of one row need two names for one set, unless it has a single dtype.
void setRows(OperatorDtypes& entry, const std::vector<Row>& rows)
{
    entry.aliases.clear();
    entry.rows.clear();
    std::map<std::pair<DtypeSet, std::ptrdiff_t>, std::size_t> aliases;
    for (const Row& row : rows) {
        OperatorDtypes::Row& named = entry.rows.emplace_back();
        for (const std::size_t block : row.blocks) {
            const DtypeSet set = row.box[block];
            const std::ptrdiff_t copy = std::has_single_bit(set) ? 0 : std::count(row.box.data(), &row.box[block], set);
            const auto [alias, isNew] = aliases.try_emplace({set, copy}, entry.aliases.size());
            named.push_back(alias->second);
            if (!isNew)
                continue;
            entry.aliases.push_back({"T" + std::to_string(alias->second), {}});
            for (DtypeSet rest = set; rest != 0; rest &= rest - 1)
                entry.aliases.back().dtypes.push_back(static_cast<DType>(std::countr_zero(rest)));
        }
    }
}

} // namespace

Compression compress(const OperatorDtypes& entry, const Progress& progress)
{
    const std::vector<DtypeTuple> allowed = entry.expand();
    Relation tuples;
    for (const DtypeTuple& tuple : allowed)
        std::ranges::transform(tuple, std::back_inserter(tuples.emplace_back()),
                               [](DType d) { return static_cast<char>(d); });

    std::set<Row> found;
    RowFinder finder(tuples, progress);
    const bool complete = finder.addMaximalRows(found);
    if (!complete)
        finder.addGrownRows(found);
    const std::vector<Row> candidates(found.begin(), found.end());
    std::vector<std::vector<std::uint32_t>> sets;
    for (const Row& row : candidates) {
        std::vector<std::uint32_t>& set = sets.emplace_back();
        for (const std::string& tuple : expand(row))
            set.push_back(static_cast<std::uint32_t>(std::ranges::lower_bound(tuples, tuple) - tuples.begin()));
    }

    const Cover cover = minimumCover(sets, tuples.size(), progress);
    Compression result{entry, tuples.size(), complete && cover.minimal};
    std::vector<Row> rows;
    for (const std::size_t index : cover.chosen)
        rows.push_back(candidates[index]);
    if (rows.size() <= entry.rows.size())
        setRows(result.entry, rows);
    if (result.entry.expand() != allowed)
        throw std::logic_error("the compressed rows of " + entry.name + " do not describe its tuples");
    return result;
}

} // namespace fuselens::lint
