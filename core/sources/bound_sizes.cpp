#include "core/sources/bound_sizes.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/graph_builder.h"
#include "core/ir/traversal.h"
#include "core/ops/array/dim.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::trace {

namespace {

// Keys in `declared`: the graph's numbers, and what a value's type was without them.
constexpr std::string_view sizesKey = "bound_sizes";
constexpr std::string_view shapeKey = "open_shape";
constexpr std::string_view spellingKey = "open_spelling";

/// Gives the text to put in place of a symbol.
using Replacer = std::function<std::string(const std::string&)>;

/// ONNX allows any text as a name, so only one with an operator in it is taken apart.
std::string replaceSymbols(std::string_view expression, const Replacer& replace)
{
    const auto isWord = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.' || c >= 0x80; };
    const auto isNumber = [](std::string_view word) {
        return word.find_first_not_of("0123456789.") == std::string_view::npos;
    };
    if (expression.find_first_of("+*/(<>=") == std::string_view::npos
        && expression.find(" - ") == std::string_view::npos)
        return isNumber(expression) ? std::string(expression) : replace(std::string(expression));
    std::string text;
    while (!expression.empty()) {
        const std::string word(expression.begin(), std::ranges::find_if_not(expression, isWord));
        const std::string_view rest = expression.substr(std::max<std::size_t>(word.size(), 1));
        if (word.empty())
            text += expression.front();
        else
            text += isNumber(word) || rest.starts_with('(') ? word : replace(word);
        expression = rest;
    }
    return text;
}

/// What is inside "Sym(...)", or empty.
std::string_view expressionOfScalar(const Type& type)
{
    const std::string_view spelling = type.spelling.view();
    const bool isSymbolic = type.kind == Type::Kind::Scalar && spelling.starts_with("Sym(") && spelling.ends_with(')');
    return isSymbolic ? spelling.substr(4, spelling.size() - 5) : std::string_view();
}

class Substitution {
public:
    explicit Substitution(const Sizes& sizes) : sizes_(sizes) {}

    Type of(Type type, const std::string& owner) const
    {
        for (Type& element : type.elements)
            element = of(element, owner);
        if (const std::string_view scalar = expressionOfScalar(type); !scalar.empty()) {
            type.spelling = Symbol(fmt::format("Sym({})", of(scalar).text));
            return type;
        }
        if (!type.shape)
            return type;
        const Shape open = *type.shape;
        for (Extent& extent : *type.shape) {
            if (!extent.isSymbolic())
                continue;
            const Outcome outcome = of(extent.expression().view());
            if (outcome.number && *outcome.number < 0) {
                throw Error(fmt::format("with these sizes, the extent {} of {} comes to {}", toString(extent), owner,
                                        *outcome.number));
            }
            // A function that is not worked out here, such as Max, is left for inference.
            extent = outcome.number ? Extent(*outcome.number)
                : outcome.isOpen    ? Extent(Symbol(outcome.text))
                                    : Extent();
        }
        if (*type.shape != open)
            type.spelling = Symbol(ofSpelling(type.spelling.view()));
        return type;
    }

private:
    struct Outcome {
        std::string text;
        std::optional<std::int64_t> number{};
        bool isOpen = false; ///< Some symbol remains.
    };

    Outcome of(std::string_view expression) const
    {
        if (const auto whole = sizes_.find(std::string(expression)); whole != sizes_.end())
            return {std::to_string(whole->second), whole->second};
        Outcome outcome;
        outcome.text = replaceSymbols(expression, [&](const std::string& name) {
            const auto size = sizes_.find(name);
            outcome.isOpen = outcome.isOpen || size == sizes_.end();
            return size == sizes_.end() ? name : std::to_string(size->second);
        });
        const ops::Dim dim{Extent(Symbol(outcome.text))};
        if (dim.isNumber())
            outcome.number = dim.number();
        if (outcome.text != expression && !dim.isUnknown())
            outcome.text = toString(dim);
        return outcome;
    }

    /// "f32[s0, 4][4, 1]cpu" lists the extents, then the strides. Empty if one of them cannot be worked out.
    std::string ofSpelling(std::string_view spelling) const
    {
        std::string text;
        for (std::size_t open = spelling.find('['); open != std::string_view::npos; open = spelling.find('[')) {
            const std::size_t close = spelling.find(']', open);
            if (close == std::string_view::npos)
                return {};
            text += spelling.substr(0, open + 1);
            for (const std::string_view item : pieces(spelling.substr(open + 1, close - open - 1), ',')) {
                const Outcome outcome = of(trimmed(item));
                if (std::ranges::count(item, '(') != std::ranges::count(item, ')')
                    || (!outcome.number && !outcome.isOpen))
                    return {};
                text += (text.ends_with('[') ? "" : ", ") + outcome.text;
            }
            spelling.remove_prefix(close);
        }
        return text.empty() ? text : text + std::string(spelling);
    }

    const Sizes& sizes_;
};

Type openTypeOf(const Value& value)
{
    Type type = value.type;
    // The user may have declared another dtype since, which the old spelling would contradict.
    const Attribute* spelling = findArgument(value.declared, spellingKey);
    if (spelling != nullptr && !type.spelling.empty())
        type.spelling = Symbol(spelling->asText().value_or(""));
    if (const Attribute* shape = findArgument(value.declared, shapeKey); shape != nullptr && shape->isSequence()) {
        type.shape.emplace();
        for (const Argument& item : shape->items()) {
            const std::optional<std::string_view> text = item.value.asText();
            type.shape->push_back(text ? Extent(Symbol(*text)) : Extent(item.value.asInt().value_or(-1)));
        }
    }
    return type;
}

void rememberSymbols(Value& value, const Type& open)
{
    if (!open.spelling.empty())
        setArgument(value.declared, spellingKey, Attribute::text(open.spelling.str()));
    if (!open.shape)
        return;
    std::vector<Attribute> extents;
    for (const Extent& extent : *open.shape)
        extents.push_back(extent.isSymbolic() ? Attribute::text(extent.expression().str())
                                              : Attribute::integer(extent.number()));
    setArgument(value.declared, shapeKey, Attribute::list(std::move(extents)));
}

Sizes boundIn(const Graph& graph)
{
    Sizes sizes;
    const Attribute* pairs = findArgument(graph.info().declared, sizesKey);
    for (std::size_t i = 1; pairs != nullptr && pairs->isSequence() && i < pairs->items().size(); i += 2)
        sizes.emplace(pairs->items()[i - 1].value.asText().value_or(""), pairs->items()[i].value.asInt().value_or(0));
    return sizes;
}

Sizes sizesOf(const Graph& graph, const std::vector<NodeId>& nodes)
{
    const Sizes bound = boundIn(graph);
    Sizes sizes;
    const Replacer note = [&](const std::string& name) {
        sizes.emplace(name, bound.contains(name) ? bound.at(name) : leftOpen);
        return name;
    };
    for (const NodeId id : nodes) {
        for (const ValueId result : graph.node(id).results) {
            const Type type = openTypeOf(graph.value(result));
            for (const Extent& extent : type.shape.value_or(Shape()))
                replaceSymbols(extent.expression().view(), note);
            if (isInteger(type.dtype))
                replaceSymbols(expressionOfScalar(type), note);
        }
    }
    return sizes;
}

} // namespace

Graph bindSizes(Graph graph, const Sizes& sizes)
{
    Sizes all = sizes;
    all.merge(boundIn(graph));
    if (all.empty())
        return graph;
    std::erase_if(all, [](const auto& entry) { return entry.second == leftOpen; });

    GraphBuilder builder(graph);
    const Substitution substitution(all);
    for (const NodeId id : allNodes(graph)) {
        for (const ValueId result : graph.node(id).results) {
            Value value = graph.value(result);
            const Type open = openTypeOf(value);
            value.type = substitution.of(open, value.name);
            forgetSymbols(value);
            if (value.type != open)
                rememberSymbols(value, open);
            if (value != graph.value(result))
                builder.update(result, std::move(value));
        }
    }
    std::vector<Attribute> pairs;
    for (const auto& [name, size] : all)
        pairs.insert(pairs.end(), {Attribute::text(name), Attribute::integer(size)});
    GraphInfo info = graph.info();
    eraseArgument(info.declared, sizesKey);
    if (!pairs.empty())
        setArgument(info.declared, sizesKey, Attribute::list(std::move(pairs)));
    builder.setInfo(std::move(info));
    return std::move(builder).finish();
}

Sizes inputSizesOf(const Graph& graph)
{
    std::vector<NodeId> nodes = graph.nodes().toVector();
    std::erase_if(nodes, [&](NodeId id) { return graph.node(id).kind == NodeKind::Call; });
    return sizesOf(graph, nodes);
}

Sizes allSizesOf(const Graph& graph)
{
    return sizesOf(graph, allNodes(graph));
}

void forgetSymbols(Value& value)
{
    eraseArgument(value.declared, shapeKey);
    eraseArgument(value.declared, spellingKey);
}

} // namespace fuselens::trace
