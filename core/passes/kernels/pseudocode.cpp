#include "core/passes/kernels/pseudocode.h"

#include "core/formats/text/strings.h"
#include "core/ir/names.h"
#include "core/ops/call.h"
#include "core/ops/written_name.h"
#include "core/passes/kernels/loop_nest.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace fuselens::passes {

namespace {

constexpr std::size_t longestExpression = 56;

class Printer {
public:
    Printer(const Graph& graph, const analysis::Types& types, BlockId body) : graph_(graph), types_(types)
    {
        for (const NodeId id : graph.nodes(body)) {
            const Node& node = graph.node(id);
            if (node.kind == NodeKind::Output)
                stores_ = workOf(graph, types, id).reads;
            else if (node.kind == NodeKind::Call && node.result() && roleOf(graph, types, id) != Role::View
                     && !types.meaningOf(id).is("assert"))
                works_.push_back(workOf(graph, types, id));
        }
        for (const Work& work : works_) {
            LoopNest::Member member{&work, std::ranges::count(stores_, graph.node(work.id).result(), &Read::base) > 0};
            for (const Read& read : work.reads) {
                const auto end = works_.begin() + std::ssize(members_);
                const auto producer = std::ranges::find(works_.begin(), end, graph.producer(read.base), &Work::id);
                member.producers.push_back(producer != end ? static_cast<int>(producer - works_.begin()) : -1);
            }
            members_.push_back(std::move(member));
        }
    }

    Pseudocode print() &&
    {
        const LoopNest nest(members_);
        if (works_.empty() || !nest.guard.empty() || std::ranges::count(works_, Role::Outside, &Work::role) > 0)
            return {};
        rows_ = nest.rows;
        const auto last = std::ranges::find_if(members_.rbegin(), members_.rend(), &LoopNest::Member::isStored);
        count_ = !rows_.empty() ? rows_.count() : (last != members_.rend() ? *last->work : works_.back()).count;
        for (std::size_t index = 0; index < works_.size(); ++index)
            addLine(index);

        const std::string outer = sizeText(count_, "n"), inner = sizeText(rows_.length(), "m");
        std::string text = fmt::format("for i in range({}):\n", outer);
        for (const auto& [phase, lines] : lines_) {
            text += phase % 2 == 1 ? fmt::format("    for j in range({}):\n", inner) : "";
            for (const std::string& line : lines)
                text += fmt::format("{}{}\n", phase % 2 == 1 ? "        " : "    ", line);
        }
        return {rows_.empty() ? outer + " elements" : fmt::format("{} rows of {}", outer, inner), text};
    }

private:
    /// Even phases run once for a row, and odd ones along it.
    struct Value {
        std::string text;
        int phase = 0; ///< The first in which it can be read.
        bool isInfix = false;
    };

    std::string sizeText(std::optional<double> size, std::string_view otherwise) const
    {
        const bool isStatic = std::ranges::all_of(works_, [&](const Work& work) {
            const Type& type = types_.of(graph_.node(work.id).result());
            return !type.isTensor() || type.staticShape();
        });
        return size && isStatic ? fmt::format("{:.0f}", *size) : std::string(otherwise);
    }

    std::string_view indexOf(std::optional<double> count) const
    {
        return count == 1 ? "" : rows_.empty() || count == count_ ? "[i]" : "[i, j]";
    }

    std::string loadOf(const Work& work, const Read& read) const
    {
        const bool isPlain = read.order == Read::Order::Kept && work.role != Role::Gather && work.role != Role::Scatter;
        const std::optional<double> count = work.rows.empty() ? work.count : work.rows.count() * work.rows.length();
        const std::string_view index = read.bytes == 0 || types_.of(read.base).cellCount() == 1 ? ""
            : !isPlain                                                                          ? "[…]"
            : read.spread.empty()                                                               ? indexOf(count)
            : read.spread == rows_                                                              ? "[i]"
            : !rows_.empty() && read.spread.count() == rows_.length()                           ? "[j]"
                                                                                                : "[…]";
        return graph_.value(read.base).name + std::string(index);
    }

    Value expressionOf(std::size_t index) const
    {
        static const std::map<std::string_view, std::string_view> signs{{"add", "+"}, {"sub", "-"},  {"mul", "*"},
                                                                        {"div", "/"}, {"pow", "**"}, {"lt", "<"},
                                                                        {"gt", ">"},  {"eq", "=="}};
        const Work& work = works_[index];
        const Node& node = graph_.node(work.id);
        const auto sign = node.arguments.size() == 2 ? signs.find(types_.meaningOf(work.id).name()) : signs.end();
        Value made{.text = {}, .isInfix = sign != signs.end()};
        const auto operand = [&](std::uint32_t slot) {
            const int producer = members_[index].producers.at(slot);
            if (const auto literal = ops::literalOf(graph_, node.operands[slot]); literal && literal->asNumber())
                return toString(*literal);
            if (producer < 0)
                return loadOf(work, work.reads[slot]);
            const Value& value = values_[producer];
            made.phase = std::max(made.phase, value.phase);
            return made.isInfix && value.isInfix ? "(" + value.text + ")" : value.text;
        };
        std::string items;
        for (const Argument& argument : node.arguments) {
            std::vector<std::uint32_t> read;
            argument.value.collectSlots(read);
            if (!read.empty() || (work.role == Role::Pointwise && argument.value.asNumber()) || work.role == Role::Item)
                formats::appendItem(items, toString(argument.value, operand),
                                    made.isInfix ? fmt::format(" {} ", sign->second) : ", ");
        }
        made.text = made.isInfix || (work.role == Role::Reduction && work.rows == rows_)
            ? items
            : fmt::format("{}({})", ops::writtenName(graph_, work.id), items);
        return made;
    }

    void addLine(std::size_t index)
    {
        const Work& work = works_[index];
        const std::string& name = nameOf(graph_, work.id);
        Value value = expressionOf(index);
        const bool loops = !rows_.empty() && work.rows == rows_;
        const bool isAlong = !rows_.empty() && (loops || work.count > count_);
        const int phase = isAlong ? value.phase | 1 : (value.phase + 1) & ~1;
        std::size_t readers = 0;
        for (const LoopNest::Member& member : members_)
            readers += std::ranges::count(member.producers, static_cast<int>(index));
        if (loops && work.role == Role::Reduction) {
            lines_[phase].push_back(
                fmt::format("{0} = {1}({0}, {2})", name, ops::writtenName(graph_, work.id) + "_so_far", value.text));
            value = {name, phase + 1};
            if (members_[index].isStored)
                lines_[phase + 1].push_back(fmt::format("store {}{}", name, indexOf(work.count)));
        } else if (members_[index].isStored || readers > 1 || loops || value.text.size() > longestExpression) {
            const std::string held = isAlong ? name + "[j]" : name;
            const bool isStored = members_[index].isStored;
            const std::string target = isStored ? name + std::string(indexOf(work.count)) : held;
            lines_[phase].push_back(fmt::format("{}{} = {}{}", isStored ? "store " : "", target, value.text,
                                                loops ? "  # needs the whole row" : ""));
            value = {target, phase};
        } else if (!isAlong && !rows_.empty() && value.phase > 0 && isReadAlongRow(index)) {
            lines_[phase].push_back(fmt::format("{} = {}", name, value.text));
            value = {name, phase};
        }
        values_.push_back(std::move(value));
    }

    bool isReadAlongRow(std::size_t index) const
    {
        return std::ranges::any_of(members_, [&](const LoopNest::Member& member) {
            return member.work->count > count_ && std::ranges::count(member.producers, static_cast<int>(index)) > 0;
        });
    }

    const Graph& graph_;
    const analysis::Types& types_;
    std::vector<Work> works_;
    std::vector<Read> stores_;
    std::vector<LoopNest::Member> members_;
    Rows rows_;
    std::optional<double> count_; ///< Of the outer loop.
    std::vector<Value> values_;
    std::map<int, std::vector<std::string>> lines_;
};

} // namespace

Pseudocode pseudocodeOf(const Graph& graph, const analysis::Types& types, NodeId group)
{
    constexpr std::size_t mostNodes = 2000;
    const Node& node = graph.node(group);
    if (node.form != Form::Group || node.bodies.size() != 1 || graph.nodeCount(node.bodies.front()) > mostNodes)
        return {};
    return Printer(graph, types, node.bodies.front()).print();
}

} // namespace fuselens::passes
