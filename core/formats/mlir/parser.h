#pragma once

#include "core/base/progress.h"
#include "core/formats/text/scanner.h"

#include <map>

/// The shape of MLIR text, which takes next to no knowledge of dialects. The parsers throw SyntaxError.
namespace fuselens::formats::mlir {

struct BasicBlock;

struct Parameter {
    std::string name;
    std::string type{}; ///< Empty if it is not printed.
    std::string location{};
};

using Region = std::vector<BasicBlock>;

struct Operation {
    std::vector<std::string> results; ///< "%5:2" gives "5#0" and "5#1".
    std::string name;                 ///< With its dialect, even where the text leaves that out.
    bool isGeneric = false;
    /// From the name on, with "%u0" for the first use, "%a0" for the first parameter, "%r0" for the first region, and
    /// "%%" for a '%' in a string. Aliases of affine maps are spelled out.
    std::string text;
    std::vector<std::string> uses;
    std::vector<Parameter> parameters; ///< Those of its regions that the text itself defines.
    std::vector<Region> regions;
    std::string location; ///< "loc(#loc4)"
};

struct BasicBlock {
    std::string label{}; ///< "^bb1"; empty if it has no heading.
    std::vector<Parameter> parameters{};
    std::vector<Operation> operations{};
};

struct Module {
    std::vector<Operation> operations;
    std::map<std::string, std::string, std::less<>> aliases; ///< By "#loc4" or "!type".
    std::string aliasText;                                   ///< Their definitions, for writing.
    std::string resources;                                   ///< "{-# … #-}"
    bool isCutShort = false;
};

/// Whether a module or a function begins here.
bool opensModule(Scanner scanner);
bool seesAlias(Scanner scanner);

/// Reads a module, or a run of functions, with the aliases around it. A `lone` operation is not followed by others.
Module parseModule(Scanner& scanner, bool lone, const Progress& progress);
/// The text of a region without its braces.
Region parseRegion(std::string_view text);

/// The name of a function or a global, without its '@'.
std::string symbolOf(const Operation& operation);

} // namespace fuselens::formats::mlir
