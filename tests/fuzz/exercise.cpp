#include "tests/fuzz/exercise.h"

#include "core/formats/flg/flg.h"

#include <stdexcept>

namespace fuselens::fuzzing {

namespace {

void writeEveryWay(const Graph& graph)
{
    const std::string flg = formats::writeFlg(graph);
    if (formats::writeFlg(formats::readFlg(flg)) != flg)
        throw std::logic_error("the graph does not survive .flg:\n" + flg);
    formats::write(graph, "dot");
    std::string source;
    try {
        source = formats::write(graph, "source");
    } catch (const Error&) {
        return; // A dialect cannot express every broken graph, and may say so.
    }
    try {
        if (graph.output() && graph.nodeCount() > 1)
            formats::readBytes(source, {});
    } catch (const Error& error) {
        throw std::logic_error(std::string(error.what()) + " in what was written:\n" + source);
    }
}

} // namespace

int exercise(const std::uint8_t* data, std::size_t size, Reader read)
{
    formats::Dump dump;
    try {
        dump = read({reinterpret_cast<const char*>(data), size});
    } catch (const Error&) {
        return 0;
    }
    for (const formats::Entry& entry : dump.graphs)
        writeEveryWay(entry.graph);
    return 0;
}

formats::Dump readText(std::string_view text, std::initializer_list<void (*)(formats::TextDump&)> readers)
{
    formats::TextDump dump(text, {});
    for (const auto read : readers)
        read(dump);
    return std::move(dump).finish();
}

formats::Dump dumpOf(Graph graph)
{
    return {{}, {{{}, 0, std::move(graph)}}, {}};
}

} // namespace fuselens::fuzzing
