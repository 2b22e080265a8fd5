#pragma once

#include "core/formats/listing.h"
#include "core/formats/text/text_dump.h"

/// torch.fx. All forms of one graph give the same IR, as far as their text allows, with the spellings of str(graph).
namespace fuselens::formats::fx {

/// str(graph)
void readGraphText(TextDump& dump);
/// print_tabular()
void readTabular(TextDump& dump);
/// gm.code, print(gm), print_readable(), str(ExportedProgram), Inductor's files, and what writePython() gives.
void readPython(TextDump& dump);

/// A module that torch runs, with a function for each nested graph.
std::string writePython(const Graph& graph);
std::string writePython(const Graph& graph, const LineTags& tags);

} // namespace fuselens::formats::fx
