#pragma once

#include "core/formats/mlir/parser.h"
#include "core/ir/node.h"

namespace fuselens::formats::mlir {

/// Scopes and source lines, from `loc(…)`.
class Locations {
public:
    void place(std::string_view location, const Module& module, Node& node);

private:
    struct Place {
        Symbol scope, source;
    };
    Place placeOf(std::string_view text, const Module& module, int depth);

    std::map<const std::string*, Place> aliases_;
};

} // namespace fuselens::formats::mlir
