#pragma once

#include "core/diff/phrases.h"

#include <unordered_map>

namespace fuselens::trace {

/// Like rewrites of one pass.
struct RewriteKind {
    std::string title;
    bool quiet = false;               ///< They mean nothing: a constant restated, a default written out.
    std::vector<std::size_t> steps{}; ///< In order.
    std::vector<Site> sites{};        ///< One for each.
    std::size_t weight = 0;           ///< How many nodes they touch.
};

/// Sorts rewrites into kinds by their titles, whatever the order of the operators in those.
class KindSorter {
public:
    /// Returns whether it is the first of its kind.
    bool add(std::size_t step, const std::string& title, bool quiet, Site site, std::size_t weight);
    /// The heaviest first, and the quiet ones last.
    std::vector<RewriteKind> kinds() &&;

private:
    std::vector<RewriteKind> kinds_;
    std::unordered_map<std::string, std::size_t> byTitle_, byOperators_;
};

/// A name for each rewrite: its scope, with its node where the scope does not tell it from another.
std::vector<std::string> instanceNames(const RewriteKind& kind);
/// "in layers.0 to layers.31", "in embeddings", "at add_3 and 4 more"; empty if they are nowhere in particular.
std::string whereabouts(const RewriteKind& kind);

} // namespace fuselens::trace
