#pragma once

#include "core/formats/listing.h"
#include "core/formats/text/text_dump.h"

#include <map>

/// XLA's HLO text.
///
/// An instruction is a node with one result, which may be a tuple. Each caller has a copy of the computations that it
/// calls, under their names. Attributes that bear on values are arguments, and so are the parts of the result's type
/// that an opcode such as `reshape` depends on. The other attributes are kept as text.
namespace fuselens::formats::hlo {

void read(TextDump& dump);
/// A computation that several callers share is written once, unless their copies have come to differ.
std::string write(const Graph& graph);
std::string write(const Graph& graph, const LineTags& tags);

/// The types that the entry takes and gives. A module's header holds for as long as those stay the same.
std::string signatureOf(const Graph& graph);

/// How often each opcode occurs, a shared computation counting once.
std::map<std::string, std::size_t> opcodeCounts(const Graph& graph);

/// Keys in `declared` lists, each of a Text.
inline constexpr std::string_view attributesKey = "attributes", literalKey = "literal", headerKey = "header",
                                  tablesKey = "tables", signatureKey = "signature", calleesKey = "callees";

} // namespace fuselens::formats::hlo
