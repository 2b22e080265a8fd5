#pragma once

#include "core/base/progress.h"
#include "core/ir/graph.h"

#include <string>
#include <vector>

/// A graph as its own compiler would print it, for reading. Weights are left out, so it need not read back.
namespace fuselens::formats {

struct ListedLine {
    std::string text;
    NodeId node{}; ///< No id for a line that belongs to none.
};

/// In `.flg` if the dialect has no way to say what the graph holds.
std::vector<ListedLine> listGraph(const Graph& graph, const Progress& progress = {});

/// For a writer: what to put at the start of a node's line. It is empty unless the text is for a listing.
class LineTags {
public:
    explicit LineTags(bool listing) : listing_(listing) {}

    explicit operator bool() const { return listing_; }
    std::string operator()(NodeId node) const;

private:
    bool listing_;
};

} // namespace fuselens::formats
