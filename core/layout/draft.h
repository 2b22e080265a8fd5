#pragma once

#include "core/layout/layout.h"
#include "core/layout/patch.h"
#include "core/layout/router.h"

#include <map>

namespace fuselens::layout {

/// A drawing in the middle of being patched: its boxes can change, and some links are waiting to be drawn.
class Draft {
public:
    /// How a link was drawn before it was taken up.
    enum class Was : std::uint8_t { Line, Stub, Absent };
    struct Waiting {
        Link link;
        Was was = Was::Absent;
    };

    explicit Draft(Drawing& drawing) : drawing_(drawing) {}

    const Drawing& drawing() const { return drawing_; }
    std::vector<Waiting>& waiting() { return waiting_; }

    /// Removes the chosen edges of a band, and notes their lanes as good places for new lines.
    std::vector<Edge> takeEdges(std::size_t band, const std::function<bool(const Edge&)>& chosen);
    /// Puts back an edge that was taken, or a copy of it.
    void restore(std::size_t band, Edge edge);

    /// It must have no edges into it.
    void removeBox(BoxKey key);
    void addBox(BoxKey key, int row, float across);

    /// Lays one band out afresh, with some more boxes in it. The lines that touch it are left waiting.
    void redoBand(std::size_t band, const std::vector<BoxKey>& newcomers, Job& job);

    /// Draws the links that are waiting, and gives the record of all that changed.
    Patch finish(const Progress& progress) &&;

private:
    struct Copy {
        std::shared_ptr<const Band> original;
        std::shared_ptr<Band> band;
    };

    Band& edit(std::size_t band);
    /// Tells the drawing that the boxes or rows of an edited band have changed.
    void announce(std::size_t band) { drawing_.replace(band, copies_.at(band).band); }
    void takeUpLinesAt(std::size_t band);
    void draw(const Waiting& waiting);

    Drawing& drawing_;
    std::map<std::size_t, Copy> copies_;
    std::vector<Waiting> waiting_;
    std::vector<Hint> hints_;
    std::map<BoxKey, int> stubsGained_;
};

} // namespace fuselens::layout
