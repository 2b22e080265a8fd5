#pragma once

#include "core/ir/graph_builder.h"

#include <string_view>
#include <unordered_map>

namespace fuselens::formats {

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
    void alias(std::string_view name, ValueId value) { slots_[name] = {value, true}; }

private:
    struct Slot {
        ValueId value;
        bool defined = false;
    };

    GraphBuilder& builder_;
    std::unordered_map<std::string_view, Slot> slots_;
};

} // namespace fuselens::formats
