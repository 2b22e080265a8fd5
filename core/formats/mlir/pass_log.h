#pragma once

#include "core/base/progress.h"
#include "core/ir/graph.h"

#include <string>
#include <vector>

namespace fuselens::formats::mlir {

bool looksLikePassLog(std::string_view text);
/// The line that MLIR prints above the dump after a pass.
std::string bannerAfter(std::string_view pass);

/// What `-mlir-print-ir-after-all` and its kin print. Only the banners are read at first.
class PassLog {
public:
    struct Dump {
        std::string pass;     ///< The one that made it, which in a `Before` log is that of an earlier banner.
        std::string function; ///< That the pass ran on; empty for a pass on the module.
        int line = 0;
    };

    explicit PassLog(std::string text);

    const std::vector<Dump>& dumps() const { return dumps_; }
    /// The whole module at that dump, with the latest dump of each function spliced in. A failure is a lint error in
    /// it. Throws Error.
    Graph graphAt(std::size_t index, const Progress& progress) const;
    /// Sentences on the passes whose input or result the log lacks.
    std::vector<std::string> notices() const;

private:
    struct Section {
        std::string banner; ///< The pass that it names.
        std::size_t begin = 0, end = 0;
        bool isBefore = false, failed = false;
        std::string printed{}; ///< The function, if it is printed alone.
    };

    void addSection(std::size_t start);
    void namePasses();
    std::vector<std::size_t> sectionsFor(std::size_t index) const;

    std::string text_;
    std::vector<Section> sections_;
    std::vector<Dump> dumps_;
};

} // namespace fuselens::formats::mlir
