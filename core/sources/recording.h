#pragma once

#include "core/base/text.h"
#include "core/sources/series.h"
#include "core/trace/trace.h"

#include <memory>
#include <string>

/// A recording is a folder of dumps with a manifest, `recording.json`. docs/recording.md has the format.
namespace fuselens::trace {

inline constexpr int recordingVersion = 2;

/// Writes the input, the graph after each stage and the pipeline's inputs, for the window and every command to open.
/// Makes the folder if need be. Throws Error.
void writeRecording(const std::shared_ptr<const Trace>& trace, const std::string& folder,
                    const Progress& progress = {});

bool isRecording(const std::string& folder);
/// Reads only the manifest. Throws Error.
Series readRecording(const std::string& folder);

/// Writes NAME.npy for each tensor, as --inputs reads them. Throws Error.
void writeTensors(const Tensors& tensors, const std::string& folder);
/// "03_fold_bn": a file name, less its extension, that sorts by `index` and gives the pass its name back.
std::string dumpFileStem(std::size_t index, std::string_view pass);

using fuselens::fileSafe;

} // namespace fuselens::trace
