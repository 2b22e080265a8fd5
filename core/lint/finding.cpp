#include "core/lint/finding.h"

#include "core/ir/traversal.h"

#include <algorithm>
#include <utility>

namespace fuselens::lint {

namespace {

std::size_t indexOf(NodeId node)
{
    return node ? std::size_t{node.index} + 1 : 0;
}

} // namespace

std::string_view nameOf(Severity severity)
{
    return severity == Severity::Error ? "error" : "warning";
}

bool listedFirst(const Graph& graph, const Finding& a, const Finding& b)
{
    if (a.severity != b.severity)
        return a.isError();
    return a.node && b.node ? comesFirst(graph, a.node, b.node) : !a.node && b.node;
}

const std::vector<Finding>& Findings::at(NodeId node) const
{
    static const std::vector<Finding> none;
    const List& list = lists_[indexOf(node)];
    return list ? *list : none;
}

std::vector<Finding> Findings::all(const Graph& graph) const
{
    std::vector<Finding> found;
    for (std::size_t i = 0; i < lists_.size() && found.size() < errors_ + warnings_; ++i) {
        if (const List& list = lists_[i])
            found.insert(found.end(), list->begin(), list->end());
    }
    std::ranges::stable_sort(found, [&](const Finding& a, const Finding& b) { return listedFirst(graph, a, b); });
    return found;
}

Findings::List Findings::set(NodeId node, List findings)
{
    for (const Finding& finding : at(node))
        --(finding.isError() ? errors_ : warnings_);
    List old = std::exchange(lists_.edit(indexOf(node)), std::move(findings));
    for (const Finding& finding : at(node))
        ++(finding.isError() ? errors_ : warnings_);
    return old;
}

} // namespace fuselens::lint
