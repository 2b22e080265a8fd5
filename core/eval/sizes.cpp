#include "core/eval/sizes.h"

#include "core/ir/traversal.h"
#include "core/ops/cells.h"
#include "core/ops/datum.h"

#include <algorithm>

namespace fuselens::eval {

namespace {

constexpr std::int64_t largestSize = 1024;

void addSymbols(ops::Dim dim, std::vector<std::string>& symbols)
{
    if (dim.isNumber() || dim.isUnknown())
        return;
    const std::string text = toString(dim);
    const auto isPart = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    std::vector<std::string> names;
    for (auto at = text.begin(); at != text.end();) {
        const auto end = std::find_if_not(at, text.end(), isPart);
        if (end != at && std::isdigit(static_cast<unsigned char>(*at)) == 0 && (end == text.end() || *end != '('))
            names.emplace_back(at, end);
        at = end == at ? at + 1 : end;
    }
    // substitute() looks the whole text up only if it cannot read it as an expression.
    if (constexpr std::int64_t mark = 999'983; ops::substitute(dim, {{text, mark}}, 2) == mark)
        names = {text};
    for (const std::string& name : names) {
        if (std::ranges::count(symbols, name) == 0)
            symbols.push_back(name);
    }
}

void addConstants(const Attribute& attribute, std::set<std::int64_t, std::greater<>>& found)
{
    constexpr std::int64_t mostElements = 8;
    if (const Tensor* tensor = attribute.asTensor(); tensor != nullptr && tensor->dtype() == DType::I64
        && tensor->hasData() && tensor->cellCount() <= mostElements) {
        for (const double element : ops::cellsOf(*tensor))
            found.insert(static_cast<std::int64_t>(std::clamp<double>(element, 0, largestSize + 1)));
    }
    if (attribute.kind() == Attribute::Kind::Int)
        found.insert(*attribute.asInt());
    for (const Argument& item : attribute.items())
        addConstants(item.value, found);
}

/// The likeliest first.
std::vector<std::int64_t> candidatesFor(const std::string& symbol, const ops::SymbolValues& sizes,
                                        const std::vector<std::int64_t>& constants)
{
    std::vector<std::int64_t> others, found;
    for (const auto& [name, size] : sizes) {
        if (name != symbol)
            others.push_back(size);
    }
    const std::int64_t own = sizes.at(symbol);
    const auto add = [&](std::int64_t size) {
        if (size > 0 && size != own && size <= 2 * largestSize && std::ranges::count(found, size) == 0)
            found.push_back(size);
    };
    std::ranges::for_each(others, add);
    for (std::size_t i = 0; i < others.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j)
            add(others[i] + others[j]);
    }
    for (const std::int64_t other : others) {
        for (const std::int64_t size : {other + 1, other - 1, other * 2})
            add(size);
        for (const std::int64_t second : others)
            add(other * second);
    }
    for (const std::int64_t size : {own * 2, own * 4, own * 8, own * 32})
        add(size);
    for (auto constant = constants.rbegin(); constant != constants.rend(); ++constant) {
        add(*constant);
        add(*constant * own);
    }
    add(2);
    add(1);
    return found;
}

} // namespace

std::vector<std::string> openSizesOf(const Graph& graph)
{
    std::vector<std::string> symbols;
    const std::function<void(const Type&)> visit = [&](const Type& type) {
        for (const Extent& extent : type.shape.value_or(Shape()))
            addSymbols(ops::Dim(extent), symbols);
        if (type.kind == Type::Kind::Scalar && type.dtype == DType::I64)
            addSymbols(ops::Datum::of(type).size(), symbols);
        std::ranges::for_each(type.elements, visit);
    };
    for (const NodeId id : inputsOf(graph)) {
        if (graph.node(id).result())
            visit(graph.value(graph.node(id).result()).type);
    }
    return symbols;
}

std::vector<std::int64_t> sizeConstantsOf(const Graph& graph)
{
    std::set<std::int64_t, std::greater<>> found;
    for (const NodeId id : allNodes(graph)) {
        for (const Argument& argument : graph.node(id).arguments)
            addConstants(argument.value, found);
    }
    return {found.lower_bound(largestSize), found.upper_bound(2)};
}

std::optional<ops::SymbolValues> relatedSizes(ops::SymbolValues sizes, const std::set<std::string>& fixed,
                                              const std::vector<std::int64_t>& constants, const Acceptance& accepts,
                                              int mostTries)
{
    std::optional<std::size_t> reached = accepts(sizes);
    while (reached) {
        // Each size's likeliest candidate is tried before any size's next.
        std::vector<std::tuple<std::size_t, std::string, std::int64_t>> moves;
        for (const auto& entry : sizes) {
            std::size_t rank = 0;
            for (const std::int64_t size : fixed.contains(entry.first) ? std::vector<std::int64_t>()
                                                                       : candidatesFor(entry.first, sizes, constants))
                moves.emplace_back(rank++, entry.first, size);
        }
        std::ranges::sort(moves);
        const bool advanced = std::ranges::any_of(moves, [&](const auto& move) {
            ops::SymbolValues next = sizes;
            next[std::get<1>(move)] = std::get<2>(move);
            const std::optional<std::size_t> further = mostTries-- > 0 ? accepts(next) : reached;
            if (further && *further <= *reached)
                return false;
            sizes = std::move(next);
            reached = further;
            return true;
        });
        if (!advanced)
            return std::nullopt;
    }
    return sizes;
}

} // namespace fuselens::eval
