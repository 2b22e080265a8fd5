#pragma once

#include "core/ir/graph_builder.h"

#include <string_view>
#include <vector>

namespace fuselens::formats {

/// What one name stands for while a scope is read.
struct NameSlot {
    ValueId value{};
    bool defined = false;

    /// The latest value of the name, or a new one that waits for its definition.
    ValueId use(GraphBuilder& builder, std::string_view name);
    /// Fills in the value that waits, or makes a new one.
    ValueId define(GraphBuilder& builder, Value record);
};

/// The names of one scope while it is read. A name that is used before its definition, or never defined, still gets
/// a value, and one that is defined twice gets two. The text of the names must outlive the table.
class ValueTable {
public:
    explicit ValueTable(GraphBuilder& builder) : builder_(builder) {}

    /// No id if the name has not been met.
    ValueId find(std::string_view name) const;
    /// The latest value of this name, or a new one that waits for its definition.
    ValueId use(std::string_view name);
    /// The value that waits under this name, or a new one.
    ValueId define(std::string_view name, Type type = {});
    void alias(std::string_view name, ValueId value);

private:
    struct Slot : NameSlot {
        std::string_view name;
    };
    struct Bucket {
        std::uint32_t hash = 0;
        std::uint32_t slot = 0; ///< One past its index in slots_; 0 for an empty bucket.
    };

    std::size_t bucketOf(std::string_view name, std::uint32_t hash) const;
    Slot& slotOf(std::string_view name);

    GraphBuilder& builder_;
    // Open addressing: std::unordered_map, with its node for each name, took a quarter of the time to read a dump.
    std::vector<Slot> slots_;
    std::vector<Bucket> buckets_ = std::vector<Bucket>(16);
};

} // namespace fuselens::formats
