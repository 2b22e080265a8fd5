#include "core/formats/listing.h"

#include "core/base/error.h"
#include "core/formats/concrete/concrete.h"
#include "core/formats/defined_calls.h"
#include "core/formats/flg/flg.h"
#include "core/formats/fx/fx.h"
#include "core/formats/hlo/hlo.h"
#include "core/formats/jit/jit.h"
#include "core/formats/mlir/mlir.h"
#include "core/formats/onnx_text/onnx_text.h"

#include <fmt/core.h>

namespace fuselens::formats {

namespace {

/// Writers escape control characters, so no name or string holds this one.
constexpr std::string_view tagMark = "\x1f";

std::string taggedText(const Graph& graph)
{
    const LineTags tags(true);
    switch (graph.dialect()) {
    case Dialect::Fx:
        return fx::writePython(graph, tags);
    case Dialect::TorchScript:
    case Dialect::Jit2017:
        return jit::write(graph, tags);
    case Dialect::Concrete:
        return concrete::write(graph, tags);
    case Dialect::Onnx:
        return onnx_text::writePrintable(graph, tags);
    case Dialect::Hlo:
        return hlo::write(graph, tags);
    case Dialect::Mlir:
        return mlir::write(graph, tags);
    }
    throw Error("no writer");
}

std::vector<ListedLine> linesOf(std::string_view text)
{
    std::vector<ListedLine> lines;
    for (std::string_view line : split(text.substr(0, text.find_last_not_of('\n') + 1), '\n')) {
        NodeId node;
        if (line.starts_with(tagMark)) {
            node = NodeId(parseInteger(before(line.substr(1), tagMark)).value());
            line = after(line.substr(1), tagMark);
        }
        lines.push_back({std::string(line), node});
    }
    return lines;
}

} // namespace

std::string LineTags::operator()(NodeId node) const
{
    return listing_ ? fmt::format("{0}{1}{0}", tagMark, node.index) : std::string();
}

std::vector<ListedLine> listGraph(const Graph& graph, const Progress& progress)
try {
    return linesOf(taggedText(withoutDefinitions(graph)));
} catch (const Error&) {
    FlgLinks links;
    std::vector<ListedLine> lines = linesOf(writeFlg(graph, links, progress));
    for (std::size_t index = 0; index < std::min(lines.size(), links.lines.size()); ++index)
        lines[index].node = links.lines[index];
    return lines;
}

} // namespace fuselens::formats
