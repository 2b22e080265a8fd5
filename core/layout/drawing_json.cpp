#include "core/layout/drawing_json.h"

#include "core/ir/names.h"

#include <nlohmann/json.hpp>

namespace fuselens::layout {
namespace {

/// The document is put together by hand, since building it as a tree would cost more than the layout.
void appendString(std::string& json, const std::string& text)
{
    if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; }))
        json.append(1, '"').append(text).append(1, '"');
    else
        json += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// The quoted names of boxes, side by side in memory: fetching one from the graph for each edge is much slower.
class Names {
public:
    explicit Names(const Diagram& diagram) : diagram_(diagram), spans_(diagram.graph().nodeCapacity()) {}

    void append(std::string& json, BoxKey key)
    {
        if (key.isOutput()) // Its value's name may be that of a node too.
            return appendString(json, fmt::format("output[{}]", key.index));
        if (!key.node())
            return appendString(json, diagram_.nameOf(key));
        auto& [start, length] = spans_[key.index];
        if (length == 0) {
            start = text_.size();
            appendString(text_, diagram_.nameOf(key));
            length = text_.size() - start;
        }
        json.append(text_, start, length);
    }

private:
    const Diagram& diagram_;
    std::vector<std::pair<std::size_t, std::size_t>> spans_;
    std::string text_;
};

void appendBox(std::string& json, const Diagram& diagram, Names& names, BoxKey key, const Rect& rect)
{
    json += R"({"name":)";
    names.append(json, key);
    if (!key.node()) {
        const char* kind = key.isGroup()            ? "group"
            : key.isOutput()                        ? "output"
            : diagram.graph().producer(key.value()) ? "outside"
                                                    : "ghost";
        fmt::format_to(std::back_inserter(json), R"(,"kind":"{}")", kind);
    }
    fmt::format_to(std::back_inserter(json), R"(,"x":{},"y":{},"w":{},"h":{},"inlined":[)", std::lround(rect.x),
                   std::lround(rect.y), std::lround(rect.width), std::lround(rect.height));
    std::vector<NodeId> inlined = key.node() ? diagram.inlinedIn(key.node()) : std::vector<NodeId>();
    for (std::size_t i = 0; i < inlined.size(); ++i) {
        json += i > 0 ? "," : "";
        appendString(json, nameOf(diagram.graph(), inlined[i]));
    }
    json += "]}";
}

void appendLanes(std::string& json, const Grid& grid, const Edge& edge, int top)
{
    int row = top + edge.startRow();
    for (std::size_t i = 0; i < edge.lanes.size(); ++i) {
        const Point point = grid.point(edge.lanes[i], ++row * double{grid.pitch()} + grid.depth() / 2);
        fmt::format_to(std::back_inserter(json), "{}[{},{}]", i == 0 ? R"(,"via":[)" : ",", std::lround(point.x),
                       std::lround(point.y));
    }
    json += edge.lanes.empty() ? "" : "]";
}

} // namespace

std::string toJson(const Drawing& drawing, const Diagram& diagram)
{
    std::string json = R"({"nodes":[)";
    json.reserve(drawing.boxCount() * 200);
    Names names(diagram);
    const auto startItem = [&] { json += json.back() == '[' ? "\n" : ",\n"; };
    for (std::size_t band = 0; band < drawing.bandCount(); ++band) {
        for (const Box& box : drawing.band(band).boxes) {
            startItem();
            appendBox(json, diagram, names, box.key, drawing.rect(band, box));
        }
    }
    json += "\n],\"edges\":[";
    for (std::size_t band = 0; band < drawing.bandCount(); ++band) {
        for (const Edge& edge : drawing.band(band).edges) {
            startItem();
            names.append(json += R"({"from":)", edge.from);
            names.append(json += R"(,"to":)", edge.to);
            json += edge.stub ? R"(,"stub":true)" : R"(,"stub":false)";
            appendLanes(json, drawing.grid(), edge, drawing.firstRow(band));
            json += '}';
        }
    }
    json += "\n]}\n";
    return json;
}

} // namespace fuselens::layout
