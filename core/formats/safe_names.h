#pragma once

#include "core/rewrite/fresh_names.h"

namespace fuselens::formats {

/// Gives a writer a stand-in for each name that its syntax cannot spell. Equal names stay equal, and others distinct.
class SafeNames {
public:
    using Rule = bool (*)(std::string_view name);

    /// `isSafe` must hold for any ASCII identifier with a number appended.
    SafeNames(const Graph& graph, Rule isSafe) : graph_(graph), isSafe_(isSafe), fresh_(graph) {}

    const std::string& operator()(ValueId value);
    /// A safe name like `base` that nothing else has. An empty base gives a number.
    std::string take(std::string_view base);

private:
    const Graph& graph_;
    Rule isSafe_;
    FreshNames fresh_;
    std::unordered_map<std::string_view, std::string> standIns_;
};

} // namespace fuselens::formats
