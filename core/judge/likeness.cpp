#include "core/formats/flg/flg.h"
#include "core/ir/dialect.h"
#include "core/ir/traversal.h"
#include "core/judge/excerpt.h"

#include <fmt/format.h>

#include <unordered_map>

namespace fuselens::judge {

namespace {

class Lister {
public:
    explicit Lister(std::vector<Tensor>& held) : held_(held) {}

    template <typename... Items> void add(const Items&... items)
    {
        (fmt::format_to(std::back_inserter(text), "{}|", items), ...);
    }

    void addText(std::string_view words) { add(words.size(), words); }
    /// Only whether two names are equal matters.
    void addName(std::string_view name) { add(names_.try_emplace(std::string(name), names_.size()).first->second); }

    void addTensor(const Tensor& tensor)
    {
        constexpr std::int64_t mostListed = 64;
        addText(toString(tensor.type()));
        if (const auto& range = tensor.fileRange())
            add(range->path, range->offset);
        else if (tensor.hasData() && tensor.cellCount() <= mostListed)
            addText(tensor.bytes());
        else if (tensor.hasData())
            add(static_cast<const void*>(held_.emplace_back(tensor).bytes().data()));
    }

    void addArguments(const Arguments& arguments)
    {
        add(arguments.size());
        for (const auto& [name, value] : arguments) {
            add(name.view(), static_cast<int>(value.kind()));
            if (value.asTensor() != nullptr) {
                addTensor(*value.asTensor());
            } else if (value.kind() >= Attribute::Kind::List) {
                addText(value.word().view());
                addArguments(value.items());
            } else {
                addText(formats::flgText(value));
            }
        }
    }

    std::string text;

private:
    std::vector<Tensor>& held_;
    std::unordered_map<std::string, std::size_t> names_;
};

} // namespace

std::string likenessOf(const Excerpt& excerpt, bool modulesHaveValues, std::vector<Tensor>& held)
{
    Lister list(held);
    list.add(excerpt.isTopLevel, excerpt.hasWrites, excerpt.assumesTypes);
    for (const Excerpt::Input& input : excerpt.inputs) {
        const eval::Recipe& recipe = input.recipe;
        list.add(static_cast<int>(input.origin), input.outlivesCall, static_cast<int>(recipe.law),
                 static_cast<int>(recipe.purpose), recipe.spread, recipe.lowest, recipe.highest,
                 fmt::format("{}", fmt::join(input.strides.value_or(ops::Ints()), ",")), input.given.has_value());
        if (input.given)
            list.addTensor(*input.given);
    }
    for (const Region::Probe& probe : excerpt.probes)
        list.add(probe.output.has_value(), static_cast<bool>(probe.unrunnable));
    for (const Graph& graph : excerpt.graphs) {
        list.addArguments(graph.info().opsets);
        for (const NodeId id : allNodes(graph)) {
            const Node& node = graph.node(id);
            list.add(static_cast<int>(node.kind), static_cast<int>(node.form), graph.blockOf(id).index,
                     node.operands.size(), node.results.size());
            if ((node.form == Form::Module && !modulesHaveValues) || node.kind == NodeKind::Parameter)
                list.addName(node.op.view());
            else
                list.addText(node.op.view());
            if (node.module) {
                list.addText(node.module->className.view());
                list.addArguments(node.module->settings);
            }
            list.addArguments(node.arguments);
            for (const ValueId operand : node.operands)
                list.add(operand.index);
            for (const ValueId result : node.results) {
                list.add(result.index);
                if (node.kind != NodeKind::Call || traitsOf(graph).typesAreBinding)
                    list.addText(formats::flgText(graph.value(result).type));
                if (node.kind == NodeKind::Constant && excerpt.hasElidedConstants)
                    list.addName(graph.value(result).name);
            }
        }
    }
    return std::move(list.text);
}

} // namespace fuselens::judge
