#pragma once

#include "core/diff/phrases.h"
#include "core/diff/rewrites.h"

namespace fuselens::trace {

/// A rewrite in a few words.
struct Headline {
    std::string title;    ///< The same for like rewrites: "Conv, Relu → FusedConv".
    std::string sentence; ///< "Fused Conv and Relu into FusedConv, in layer1.0."
    Site site{};
};

Headline headlineOf(const Difference& difference, const Rewrite& rewrite);

/// Whether a title is one that headlineOf gives to a change that means nothing, such as a default written out.
bool isQuietTitle(std::string_view title);

} // namespace fuselens::trace
