#include "core/analysis/matching/likeness.h"
#include "core/base/wording.h"
#include "core/diff/alteration.h"
#include "core/diff/headline.h"
#include "core/diff/rewrites.h"
#include "core/ir/names.h"
#include "core/ops/call.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace fuselens::trace {

namespace {

constexpr std::size_t mostDetails = 12;

std::string joined(const std::vector<std::string>& parts, std::string_view separator)
{
    std::string text;
    for (const std::string& part : parts)
        text += (text.empty() ? "" : std::string(separator)) + part;
    return text;
}

std::string shortText(const Graph& graph, const Node& node, const Attribute& attribute)
{
    constexpr std::size_t longest = 60;
    const std::string text =
        toString(attribute, [&](std::uint32_t slot) { return shortName(graph.value(node.operands[slot]).name); });
    return text.size() <= longest ? text : text.substr(0, text.find_last_of(" ,", longest) + 1) + "…";
}

/// A node's arguments under the names that its operator gives them, or else by position.
Arguments namedArguments(const Graph& graph, NodeId id)
{
    const ops::Call call = ops::bind(graph, id);
    const Node& node = graph.node(id);
    Arguments named = node.arguments;
    for (std::size_t i = 0; i < named.size(); ++i) {
        for (std::size_t k = 0; named[i].name.empty() && k < call.argumentCount(); ++k) {
            if (call.argumentAt(k) == &node.arguments[i].value)
                named[i].name = Symbol(call.argumentName(k));
        }
        if (named[i].name.empty())
            named[i].name = Symbol(fmt::format("argument {}", i));
    }
    if (node.module)
        named.insert(named.end(), node.module->settings.begin(), node.module->settings.end());
    return named;
}

void describeArguments(const Difference& difference, NodeId id, std::vector<std::string>& parts)
{
    const NodeId counterpart = difference.matching.beforeOf(id);
    const Node& oldNode = difference.before.node(counterpart);
    const Node& newNode = difference.after.node(id);
    if (std::max(oldNode.arguments.size(), newNode.arguments.size()) > 64) {
        parts.emplace_back("other arguments");
        return;
    }
    const auto readSame = [&](const Attribute& a, const Attribute& b) {
        std::vector<std::uint32_t> oldSlots;
        std::vector<std::uint32_t> newSlots;
        a.collectSlots(oldSlots);
        b.collectSlots(newSlots);
        return std::ranges::equal(oldSlots, newSlots, [&](std::uint32_t x, std::uint32_t y) {
            return difference.matching.afterOf(oldNode.operands[x]) == newNode.operands[y];
        });
    };
    const Arguments old = namedArguments(difference.before, counterpart);
    const Arguments now = namedArguments(difference.after, id);
    for (const Argument& argument : old) {
        const std::string_view name = argument.name.view();
        const Attribute* other = findArgument(now, name);
        const std::string was = shortText(difference.before, oldNode, argument.value);
        if (other == nullptr) {
            parts.push_back(fmt::format("{}: {} dropped", name, was));
        } else if (analysis::compareArguments(argument.value, *other).any() || !readSame(argument.value, *other)) {
            const std::string is = shortText(difference.after, newNode, *other);
            if (name.empty())
                continue;
            if (is != was)
                parts.push_back(fmt::format("{}: {} → {}", name, was, is));
            else if (other->asTensor() != nullptr)
                parts.push_back(fmt::format("{}: the elements differ", name));
            else
                parts.push_back(fmt::format("{} now comes from another node", is));
        }
    }
    for (const Argument& argument : now) {
        if (findArgument(old, argument.name.view()) == nullptr) {
            parts.push_back(fmt::format("{}: {} added", argument.name.view(),
                                        shortText(difference.after, newNode, argument.value)));
        }
    }
}

/// The fractional numbers that the removed nodes took and that nothing in the Rewrite takes now. A forgotten epsilon
/// or scale shows here, unless it went into a weight.
std::vector<std::string> lostNumbers(const Difference& difference, const Rewrite& rewrite)
{
    std::unordered_set<float> surviving;
    for (const auto* list : {&rewrite.added, &rewrite.changed}) {
        for (const NodeId id : *list) {
            const Node& node = difference.after.node(id);
            if (analysis::isLeaf(node) || difference.matching.changesOf(id).weight)
                return {};
            for (const Argument& argument : node.arguments)
                surviving.insert(static_cast<float>(argument.value.asNumber().value_or(1)));
        }
    }
    std::vector<std::string> lost;
    for (const NodeId id : rewrite.removed) {
        if (lost.size() >= mostDetails || difference.before.node(id).kind != NodeKind::Call)
            continue;
        for (const Argument& argument : namedArguments(difference.before, id)) {
            // Momentum plays no part in inference, and every fold drops it.
            if (argument.value.kind() != Attribute::Kind::Float || argument.name == "momentum")
                continue;
            const double number = argument.value.asNumber().value_or(0);
            if (number != 0 && number != 1 && !surviving.contains(static_cast<float>(number))
                && !surviving.contains(static_cast<float>(1 / number))) {
                lost.push_back(fmt::format("{}={} of {}", argument.name.view(), floatText(number),
                                           shortName(nameOf(difference.before, id))));
            }
        }
    }
    return lost;
}

} // namespace

std::string describeChange(const Difference& difference, NodeId after)
{
    const NodeId before = difference.matching.beforeOf(after);
    const Node& old = difference.before.node(before);
    const Node& now = difference.after.node(after);
    const analysis::Changes changes = difference.matching.changesOf(after);
    std::vector<std::string> parts;
    if (changes.op) {
        const std::string was = operatorWord(difference.before, before);
        const std::string is = operatorWord(difference.after, after);
        parts.push_back(was != is ? was + " → " + is : old.op.str() + " → " + now.op.str());
    }
    if (changes.attribute || changes.operand || changes.weight)
        describeArguments(difference, after, parts);
    for (std::size_t i = 0; i < std::min(old.results.size(), now.results.size()); ++i) {
        const Value& was = difference.before.value(old.results[i]);
        const Value& is = difference.after.value(now.results[i]);
        if (contradicts(was.type, is.type))
            parts.push_back(fmt::format("type: {} → {}", toString(was.type), toString(is.type)));
        if (difference.matching.afterOf(old.results[i]) != now.results[i])
            parts.push_back(fmt::format("result: {} → {}", shortName(was.name), shortName(is.name)));
    }
    if (changes.order)
        parts.emplace_back(now.kind == NodeKind::Input ? "another place among the inputs"
                                                       : "another order against an operand or a side effect");
    return parts.empty() ? "other " + listed(changes.names()) : joined(parts, "; ");
}

Step describe(const Difference& difference, const Rewrite& rewrite)
{
    Headline headline = headlineOf(difference, rewrite);
    Step step{.title = std::move(headline.title), .summary = std::move(headline.sentence)};
    NodeId chief;
    for (const NodeId id : rewrite.changed) {
        if (step.details.size() == mostDetails)
            break;
        step.details.push_back({nameOf(difference.after, id), describeChange(difference, id)});
        if (!chief && (isQuietTitle(step.title) || alterationOf(difference, id).matters()))
            chief = id;
    }
    const std::vector<std::string> lost =
        rewrite.added.empty() ? std::vector<std::string>() : lostNumbers(difference, rewrite);
    if (!lost.empty())
        step.why = fmt::format("No new node takes {}.", listed(lost, 3));
    else if (chief)
        step.why =
            fmt::format("In {}, {}.", shortName(nameOf(difference.after, chief)), describeChange(difference, chief));
    return step;
}

} // namespace fuselens::trace
