#include "tests/support/graphs.h"

#include "core/formats/flg/flg.h"

#include <fmt/core.h>

namespace fuselens::testing {

Graph graphOf(std::string_view lines, std::string_view header)
{
    formats::FlgLinks links;
    return formats::readFlg(fmt::format("flg {} {}\n{}\n", formats::flgVersion, header, lines), links);
}

std::string linesOf(const Graph& graph)
{
    const std::string text = formats::writeFlg(graph);
    return text.substr(text.find('\n') + 1);
}

} // namespace fuselens::testing
