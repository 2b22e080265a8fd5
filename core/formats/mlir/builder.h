#pragma once

#include "core/formats/mlir/parser.h"
#include "core/ir/graph.h"

namespace fuselens::formats::mlir {

/// An operation of a module's top level, with the dump that it comes from.
struct Member {
    const Operation* operation;
    const Module* module;
};

/// What the compiler said of an operation.
struct Diagnostic {
    const Operation* operation = nullptr; ///< Null for the module as a whole.
    std::string message;
};

/// The operations in a dump's module, or those that it has in place of one.
std::vector<Member> membersOf(const Module& module);

/// `outer` gives the heading of the module.
Graph buildGraph(const Module& outer, const std::vector<Member>& members, const Diagnostic& diagnostic,
                 const Progress& progress);

} // namespace fuselens::formats::mlir
