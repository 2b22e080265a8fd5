#include "core/formats/onnx_text/onnx_text.h"

#include "core/formats/onnx/onnx.h"
#include "core/formats/onnx_text/messages.h"
#include "core/formats/onnx_text/opsets.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace fuselens::formats::onnx_text {

namespace {

void inferOpset(onnx::ModelProto& model, TextDump& dump)
{
    std::int64_t opset = assumedOpset;
    std::set<std::string> domains;
    forEachNode(model.graph().node(), [&](const onnx::NodeProto& node) {
        const auto has = [&](std::string_view name) {
            return std::ranges::count(node.attribute(), name, &onnx::AttributeProto::name) > 0;
        };
        opset = std::min(opset, lastOpsetOf(node.op_type(), static_cast<std::size_t>(node.input_size()), has));
        if (!node.domain().empty())
            domains.insert(node.domain());
    });
    model.add_opset_import()->set_version(opset);
    for (const std::string& domain : domains) {
        auto& imported = *model.add_opset_import();
        imported.set_domain(domain);
        imported.set_version(1);
    }
    // The first IR version that has such an opset, and initializers that are no inputs.
    model.set_ir_version(opset <= 18 ? 8 : opset <= 20 ? 9 : 11);
    dump.addNotice(fmt::format("The text states no opset. It is read as {}, the newest that its nodes fit.", opset));
}

NodeId firstElided(const Graph& graph)
{
    for (const NodeId id : allNodes(graph)) {
        for (const Argument& argument : graph.node(id).arguments) {
            if (argument.value.asTensor() != nullptr && !argument.value.asTensor()->hasData())
                return id;
        }
    }
    return {};
}

/// `ending` follows the model's bytes. The notices are dropped, since they only name the tensors that are elided.
Graph graphOf(onnx::ModelProto& model, TextDump& dump, std::string_view ending = {})
{
    if (model.opset_import().empty())
        inferOpset(model, dump);
    model.mutable_graph();
    GraphBuilder builder(std::move(readOnnx(model.SerializeAsString().append(ending), {}).graphs.front().graph));
    if (firstElided(builder.graph())) {
        GraphInfo info = builder.graph().info();
        setArgument(info.declared, incompleteKey, Attribute::boolean(true));
        builder.setInfo(std::move(info));
        dump.addNotice("The text leaves out the elements of some tensors. Random values stand in for such weights.");
    }
    return std::move(builder).finish();
}

bool closesLater(Scanner line, TextDump::Opening opens)
{
    for (line.nextLine(); line.skipBlanks(), !line.atEnd() && !opens(line); line.nextLine()) {
        if (line.sees("}"))
            return true;
    }
    return false;
}

Graph readModel(TextDump& dump, Scanner& scanner, const Syntax& syntax)
{
    onnx::ModelProto model;
    try {
        syntax.parse(dump, scanner, model);
    } catch (const SyntaxError& error) {
        if (model.graph().node().empty() || model.graph().input().empty()
            || closesLater(dump.scanner(error.offset), syntax.opens))
            throw;
        // A model that breaks off in the middle of a tag, with no outputs, gives a graph that does not return.
        model.mutable_graph()->clear_output();
        GraphBuilder builder(graphOf(model, dump, "\xFF"));
        dump.acceptAsCutShort(error, syntax.opens, builder);
        return std::move(builder).finish();
    }
    return graphOf(model, dump);
}

/// Returns whether a model begins here.
bool readHere(TextDump& dump, Scanner& scanner)
{
    for (const Syntax* syntax : {&printableGraph, &irListing, &printerText}) {
        if (!syntax->opens(scanner))
            continue;
        const std::size_t indent = scanner.column();
        bool closed = false;
        dump.readOne(scanner.offset(), [&] {
            Graph graph = readModel(dump, scanner, *syntax);
            closed = true;
            return graph;
        });
        // The bodies of a graph that has an error must not pass for graphs of the file.
        while (!closed && !scanner.atEnd()) {
            scanner.nextLine();
            closed = scanner.sees("}") && scanner.column() <= indent;
        }
        return true;
    }
    return false;
}

} // namespace

void read(TextDump& dump)
{
    const std::string_view text = dump.scanner().rest();
    const auto holds = [&](std::string_view mark) { return contains(text, mark); };
    if (!holds("=>") && !holds("inputs=(") && !(holds("graph ") && holds("%")))
        return;
    for (Scanner scanner = dump.scanner(); scanner.skipSpace(), !scanner.atEnd();) {
        dump.report(scanner);
        if (readHere(dump, scanner))
            continue;
        // A logger's words may come ahead of the first line.
        const std::size_t colon = before(scanner.line(), "(").rfind(':');
        if (colon == nowhere || (scanner.skip(colon + 1), !readHere(dump, scanner)))
            scanner.nextLine();
    }
}

void requireTensorValues(const Graph& graph)
{
    if (findArgument(graph.info().declared, incompleteKey) == nullptr)
        return;
    if (const NodeId id = firstElided(graph))
        throw Error(fmt::format("the text left out the elements of {}, so this graph makes no ONNX model: it can be "
                                "written as flg or dot",
                                qualifiedName(graph, id)));
}

} // namespace fuselens::formats::onnx_text
