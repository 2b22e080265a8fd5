#include "tests/fuzz/graph_pairs.h"

#include "core/base/error.h"
#include "core/formats/flg/flg.h"
#include "core/formats/formats.h"
#include "core/ir/traversal.h"
#include "core/rewrite/rewriter.h"

#include <algorithm>
#include <random>
#include <stdexcept>

namespace fuselens::fuzzing {

namespace {

void changeOneCall(Rewriter& rewriter, std::mt19937& random)
{
    const Graph& graph = rewriter.graph();
    std::vector<NodeId> calls = allNodes(graph);
    std::erase_if(calls, [&](NodeId id) {
        const Node& node = graph.node(id);
        return node.kind != NodeKind::Call || node.operands.empty() || node.results.empty();
    });
    if (calls.empty())
        return;
    const NodeId id = calls[random() % calls.size()];
    Node node = graph.node(id);
    const Node other = graph.node(calls[random() % calls.size()]);
    switch (random() % 5) {
    case 0:
        rewriter.replaceUses(node.results.front(), node.operands.front());
        rewriter.erase(id);
        return;
    case 1:
        rewriter.erase(id);
        return;
    case 2:
        node.op = other.op;
        break;
    case 3:
        std::swap(node.operands.front(), node.operands.back());
        break;
    default:
        node.operands[random() % node.operands.size()] = other.results.front();
    }
    rewriter.update(id, std::move(node));
}

} // namespace

int withPair(const std::uint8_t* data, std::size_t size, const std::function<void(const GraphPair&)>& check)
{
    const std::string bytes(reinterpret_cast<const char*>(data), size);
    formats::Dump dump;
    try {
        dump = formats::readBytes(bytes, {});
    } catch (const Error&) {
        return 0;
    }
    if (dump.graphs.empty())
        return 0;
    std::mt19937 random(std::hash<std::string>()(bytes));
    const Graph& before = dump.graphs[random() % dump.graphs.size()].graph;
    Graph after = before;
    Rewriter rewriter(after);
    for (auto left = 1 + random() % 3; left > 0; --left)
        changeOneCall(rewriter, random);
    Step step = rewriter.commit({});
    check({before, after, std::move(step)});
    return 0;
}

void require(bool holds, const std::string& claim, const GraphPair& pair)
{
    if (!holds)
        throw std::logic_error("it is false that " + claim + ":\n" + formats::writeFlg(pair.before) + "\n"
                               + formats::writeFlg(pair.after));
}

} // namespace fuselens::fuzzing
