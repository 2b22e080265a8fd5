#pragma once

#include "core/lint/finding.h"

#include <string>
#include <unordered_map>
#include <vector>

namespace fuselens::lint {

/// Which values each block defines under each name, for the rule unique-ids.
class NameIndex {
public:
    explicit NameIndex(const Graph& graph);

    /// Files `values` anew, and appends the producers whose findings that may change.
    void update(const std::vector<ValueId>& values, std::vector<NodeId>& affected);

    /// Reports each result of the node whose name an earlier value of its block has.
    void check(NodeId id, std::vector<Finding>& found) const;

private:
    struct Key {
        BlockId block;
        std::string name;
        bool operator==(const Key&) const = default;
    };
    struct KeyHash {
        std::size_t operator()(const Key& key) const { return mixHash(key.block.index, TextHash{}(key.name)); }
    };
    /// The values under each key, in program order.
    using Holders = std::unordered_map<Key, std::vector<ValueId>, KeyHash>;

    Holders::value_type* file(ValueId value);

    const Graph& graph_;
    Holders holders_;
    std::vector<Holders::value_type*> entries_; ///< Where each value is filed.
};

} // namespace fuselens::lint
