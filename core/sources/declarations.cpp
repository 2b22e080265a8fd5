#include "core/sources/declarations.h"

#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/formats/flg/flg.h"
#include "core/ir/graph_builder.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/sources/bound_sizes.h"
#include "core/sources/definitions.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::trace {

namespace {

/// Reads each text with `parse`, and names the declaration in any Error.
template <typename Parse> auto parseAll(const std::map<std::string, std::string>& texts, Parse parse)
{
    std::map<std::string, decltype(parse(std::string())), std::less<>> parsed;
    for (const auto& [name, text] : texts) {
        try {
            parsed.emplace(name, parse(text));
        } catch (const Error& error) {
            throw Error(fmt::format("in {}={}: {}", name, text, error.cause()));
        }
    }
    return parsed;
}

void requireAll(const auto& declared, std::string_view what, std::vector<std::string> known)
{
    std::ranges::sort(known);
    for (const auto& entry : declared) {
        if (!std::ranges::binary_search(known, entry.first))
            throw Error(unknownName(what, entry.first, known));
    }
}

/// What a declaration may call a node's only result or its submodule, beside the value's name: an input's name in the
/// signature, or the path of an attribute or submodule.
bool goesByOp(const Node& node)
{
    return node.form == Form::Module || node.kind == NodeKind::Input || node.kind == NodeKind::Parameter;
}

} // namespace

Graph declare(Graph graph, const Declarations& declarations)
{
    if (declarations == Declarations())
        return graph;
    graph = define(graph, declarations.definitions);
    const auto types = parseAll(declarations.types, formats::parseType);
    const auto modules = parseAll(declarations.modules, parseModule);

    GraphBuilder builder(graph);
    for (const NodeId id : allNodes(graph)) {
        const Node& node = graph.node(id);
        const auto lookUp = [&](const auto& table, const std::string& name) {
            const auto found = table.find(name);
            return found == table.end() && goesByOp(node) ? table.find(node.op.view()) : found;
        };
        // A body with names of its own may reuse a top-level name for something else.
        const bool isTopLevel = namingScope(graph, graph.blockOf(id)) == Graph::root;
        for (const ValueId result : node.results) {
            Value value = graph.value(result);
            const auto type = isTopLevel ? lookUp(types, value.name) : types.find(qualifiedName(graph, id));
            if (type == types.end())
                continue;
            // "f16" alone changes the dtype and keeps a shape that the file gives.
            const std::optional<Shape> shape =
                type->second.isTensor() && !type->second.shape ? value.type.shape : type->second.shape;
            if (type->second.shape || !type->second.isTensor())
                forgetSymbols(value);
            value.type = type->second;
            value.type.shape = shape;
            builder.update(result, std::move(value));
        }
        if (const auto module = lookUp(modules, nameOf(graph, id));
            node.form == Form::Module && module != modules.end()) {
            Node declared = node;
            if (!node.module || node.module->className != module->second->className
                || !module->second->settings.empty())
                declared.module = module->second;
            builder.update(id, std::move(declared));
        }
    }
    return bindSizes(std::move(builder).finish(), declarations.sizes);
}

void requireDeclaredNames(const Graph& graph, const Declarations& declarations)
{
    if (declarations == Declarations())
        return;
    std::vector<std::string> values;
    std::vector<std::string> modules;
    for (const NodeId id : allNodes(graph)) {
        const Node& node = graph.node(id);
        if (namingScope(graph, graph.blockOf(id)) != Graph::root) {
            values.push_back(qualifiedName(graph, id));
        } else {
            for (const ValueId result : node.results)
                values.push_back(graph.value(result).name);
            if (goesByOp(node))
                values.push_back(node.op.str());
        }
        if (node.form == Form::Module)
            modules.insert(modules.end(), {node.op.str(), nameOf(graph, id)});
    }
    requireAll(declarations.types, "value", std::move(values));
    requireAll(declarations.modules, "submodule", std::move(modules));
    if (declarations.sizes.empty())
        return;
    // A declared type may bring symbols of its own.
    std::vector<std::string> sizes;
    for (const auto& entry : allSizesOf(declare(graph, {.types = declarations.types})))
        sizes.push_back(entry.first);
    if (sizes.empty())
        throw Error(
            fmt::format("unknown size '{}': the graph has no symbolic sizes", declarations.sizes.begin()->first));
    requireAll(declarations.sizes, "size", std::move(sizes));
}

} // namespace fuselens::trace
