#pragma once

#include "core/base/chunked_vector.h"
#include "core/ir/ids.h"

#include <array>
#include <memory>
#include <optional>
#include <vector>

/// A drawing is a grid of rows, all of one height. "Along" is the way that data flows, and "across" is the other axis.
namespace fuselens::layout {

enum class Direction : std::uint8_t { TopDown, LeftToRight };

struct Point {
    double x = 0, y = 0;
};

struct Rect {
    double x = 0, y = 0, width = 0, height = 0;

    bool operator==(const Rect&) const = default;
};

/// The sizes that a drawing is made of. Boxes are all alike, so any one of them fits the place of another.
struct Grid {
    static constexpr float boxWidth = 168, boxHeight = 44;
    static constexpr float spacing = 24; ///< Between neighbours in a row.

    Direction direction = Direction::TopDown;

    bool topDown() const { return direction == Direction::TopDown; }
    float breadth() const { return topDown() ? boxWidth : boxHeight; } ///< Of a box, across.
    float depth() const { return topDown() ? boxHeight : boxWidth; }   ///< Of a box, along.
    float pitch() const { return depth() + (topDown() ? 34.F : 64.F); }

    Point point(double across, double along) const { return topDown() ? Point{across, along} : Point{along, across}; }
    /// From one place across to another, and from the start of the first row to the end of the last.
    Rect span(double low, double high, int firstRow, int lastRow) const;

    bool operator==(const Grid&) const = default;
};

/// What a box stands for. The default names nothing.
struct BoxKey {
    enum class Kind : std::uint8_t {
        Node,
        Value,  ///< A value that no node of the block produces: a captured one, or the ghost of a missing one.
        Group,  ///< Nodes that a Folding hides.
        Output, ///< A named output of the graph, by its slot. The first has the box of the Output node itself.
    };

    Kind kind = Kind::Node;
    std::uint32_t index = NodeId::none;

    static BoxKey of(NodeId node) { return {Kind::Node, node.index}; }
    static BoxKey of(ValueId value) { return {Kind::Value, value.index}; }
    static BoxKey ofGroup(std::uint32_t group) { return {Kind::Group, group}; }
    static BoxKey ofOutput(std::uint32_t slot) { return {Kind::Output, slot}; }

    NodeId node() const { return kind == Kind::Node ? NodeId(index) : NodeId(); }
    ValueId value() const { return kind == Kind::Value ? ValueId(index) : ValueId(); }
    bool isGroup() const { return kind == Kind::Group; }
    bool isOutput() const { return kind == Kind::Output; }

    explicit operator bool() const { return index != NodeId::none; }
    auto operator<=>(const BoxKey&) const = default;
};

/// One value that one box takes from another.
struct Link {
    static constexpr std::uint32_t captured = NodeId::none;

    BoxKey from, to;
    ValueId value;
    Use use; ///< The slot is `captured` where a body of the user reads the value.

    bool operator==(const Link&) const = default;
};

struct Box {
    BoxKey key;
    int row = 0;                ///< Within its band.
    float across = 0;           ///< Of its centre.
    std::uint32_t stubsOut = 0; ///< How many of the edges that leave it are stubs.

    bool operator==(const Box&) const = default;
};

/// A Link as drawn: a line down the rows, or a stub, which is a label at each end and has no route.
struct Edge : Link {
    bool stub = false;
    int row = 0;                ///< Of the box that it ends at, within the band.
    float start = 0;            ///< The centre of the box that it leaves.
    float end = 0;              ///< Where it meets the box that it ends at.
    std::vector<float> lanes{}; ///< Where it passes each row between the two.

    /// Negative for a line that starts in an earlier band.
    int startRow() const { return row - static_cast<int>(lanes.size()) - 1; }

    bool operator==(const Edge&) const = default;
};

/// Consecutive rows, with their boxes and the edges that end at those.
struct Band {
    int rows = 0;
    int lead = 0; ///< Its first rows, which hold no box, so that lines can sweep sideways from the band before.
    std::vector<Box> boxes{};
    std::vector<Edge> edges{}; ///< Those of one box are adjacent.
    float low = 0, high = 0;   ///< The extent across, lines included.
    int reach = 0;             ///< How many rows before the band its lines start.

    const Box* find(BoxKey key) const;
    /// Spreads the ends of the lines that meet at one box, and measures the band. Call it after any change.
    void finish(const Grid& grid);

    bool operator==(const Band&) const = default;
};

/// Where a box is in a Drawing.
struct Place {
    std::size_t band = 0;
    int row = 0; ///< Within the drawing.
    float across = 0;
};

/// The boxes and routes of one block of a graph. Copies share their bands, and any thread may read one.
class Drawing {
public:
    /// No line passes more rows than this, which bounds the bands that can draw into a view.
    static constexpr int longestLine = 512;

    Drawing() = default;
    Drawing(Grid grid, std::vector<std::shared_ptr<const Band>> bands);

    const Grid& grid() const { return grid_; }
    /// Costs the number of bands.
    std::size_t boxCount() const;
    int rowCount() const { return firstRows_.back(); }
    /// Holds every box and line. It never narrows as the drawing is patched.
    Rect bounds() const;

    std::size_t bandCount() const { return bands_.size(); }
    const Band& band(std::size_t index) const { return *bands_[index]; }
    const std::shared_ptr<const Band>& sharedBand(std::size_t index) const { return bands_[index]; }
    int firstRow(std::size_t band) const { return firstRows_[band]; }
    /// The band that holds a row, or the nearest. The drawing must have a band.
    std::size_t bandAt(int row) const;
    bool isLeadRow(int row) const { return row - firstRow(bandAt(row)) < band(bandAt(row)).lead; }

    /// Calls `visit(index)` for each band with a box or a line in the rows from `first` to `last`.
    template <typename Visit> void forBandsIn(int first, int last, Visit visit) const
    {
        if (bands_.empty())
            return;
        for (std::size_t index = bandAt(first); index < bandCount() && firstRow(index) <= last + longestLine; ++index) {
            if (firstRow(index) - band(index).reach <= last)
                visit(index);
        }
    }

    std::optional<Place> find(BoxKey key) const;
    Rect rect(const Place& place) const;
    Rect rect(std::size_t band, const Box& box) const { return rect({band, firstRow(band) + box.row, box.across}); }

    /// Costs the size of the two bands, unless their numbers of rows differ.
    void replace(std::size_t index, std::shared_ptr<const Band> band);

    /// The same boxes and edges in the same places. Linear.
    bool operator==(const Drawing& other) const;

private:
    void enter(std::size_t index);
    void numberRows();

    Grid grid_;
    std::vector<std::shared_ptr<const Band>> bands_;
    std::vector<int> firstRows_{0};
    /// By kind of key and index: one more than the band that last held the box.
    std::array<ChunkedVector<std::uint32_t>, 4> homes_;
    float low_ = 0, high_ = 0;
};

} // namespace fuselens::layout

template <> struct std::hash<fuselens::layout::BoxKey> {
    std::size_t operator()(fuselens::layout::BoxKey key) const
    {
        return std::size_t{key.index} * 4 + static_cast<std::size_t>(key.kind);
    }
};
