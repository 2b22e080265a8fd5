#pragma once

#include "core/lint/finding.h"

#include <unordered_map>
#include <vector>

namespace fuselens::lint {

/// Which values each block defines under each name, for the rule unique-ids.
class NameIndex {
public:
    /// Where the names are known to be `distinct`, filing is put off for as long as a few sweeps can show that they
    /// still are. A lone edit in a large graph then never pays for it.
    explicit NameIndex(const Graph& graph, bool distinct = false);

    /// Files `values` anew, and appends the producers whose findings that may change.
    void update(const std::vector<ValueId>& values, std::vector<NodeId>& affected);

    /// Reports each result of the node whose name an earlier value of its block has.
    void check(NodeId id, std::vector<Finding>& found) const;

private:
    /// A block and a NameTag; 0 for a value that is not filed.
    using Key = std::uint64_t;
    struct Entry {
        Key key = 0;
        ValueId next{}; ///< In its bucket.
    };

    Key keyOf(ValueId value) const;
    bool staysDistinct(const std::vector<ValueId>& values);
    void fileAll();
    Key file(ValueId value);
    Key unfile(ValueId value);
    /// The link to the value that stands for `key` in its bucket, or the bucket's end.
    ValueId& linkTo(Key key);
    void sort(std::vector<ValueId>& crowd) const;

    const Graph& graph_;
    int sweepsLeft_ = 3;
    std::vector<ValueId> buckets_;                         ///< Empty until the values are filed.
    std::vector<Entry> entries_;                           ///< By value.
    std::unordered_map<Key, std::vector<ValueId>> crowds_; ///< The values that share a key, in program order.
};

} // namespace fuselens::lint
