#pragma once

#include "core/formats/formats.h"

namespace fuselens::formats {

bool looksLikeZip(std::string_view bytes);

/// What torch.export.save() writes, as FX graphs whose lifted inputs hold their weights. Nothing is unpickled.
Dump readPt2(std::string_view bytes, const Progress& progress = {});

/// One of the archive's JSON programs, with no weights.
Graph readExportedJson(std::string_view json, const Progress& progress = {});

} // namespace fuselens::formats
