#pragma once

#include "core/formats/listing.h"
#include "core/formats/text/text_dump.h"

#include <map>

/// MLIR text of any dialect, in generic or custom form.
///
/// A module is one graph, whose top level is the main function. Each call has a copy of its callee, as in HLO. An
/// operation keeps its own text for writing, and has as arguments what bears on its values. In a function of one block,
/// an operation that writes a buffer has a further result, the buffer's new content, which later operations read.
namespace fuselens::formats::mlir {

void read(TextDump& dump);
/// Throws Error for an operation whose attributes were edited, since only its dialect knows how to print those.
std::string write(const Graph& graph);
std::string write(const Graph& graph, const LineTags& tags);

/// How often each operation occurs, a shared function counting once.
std::map<std::string, std::size_t> operationCounts(const Graph& graph);

/// Hashes of what a kept text says of a node, and of a function. The text holds for as long as they stay the same.
std::int64_t fingerprintOf(const Graph& graph, const Node& node);
std::int64_t fingerprintOf(const Graph& graph, BlockId function);

/// Keys in `declared` lists. A text has the marks of Operation::text, with slots for the numbers of uses.
inline constexpr std::string_view textKey = "text", fingerprintKey = "fits", spellingKey = "spelling",
                                  labelKey = "label", impliedKey = "implied", aliasesKey = "aliases",
                                  symbolsKey = "symbols", resourcesKey = "resources";

} // namespace fuselens::formats::mlir
