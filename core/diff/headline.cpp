#include "core/diff/headline.h"

#include "core/analysis/matching/likeness.h"
#include "core/base/wording.h"
#include "core/diff/alteration.h"
#include "core/ops/call.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_set>

namespace fuselens::trace {

namespace {

namespace quiet {
constexpr std::string_view names = "Names and annotations changed";
constexpr std::string_view order = "Independent operators reordered";
constexpr std::string_view constants = "Constants restated with the same values";
constexpr std::string_view defaults = "Default attributes written out or left out";
constexpr std::string_view unused = "Unused constants added or removed";
constexpr std::array all{names, order, constants, defaults, unused};
} // namespace quiet

/// What some calls are computed from, as far as a short search shows.
enum class Basis : std::uint8_t { Constants, Sizes, Tensors };

Basis basisOf(const Graph& graph, const std::vector<NodeId>& calls)
{
    constexpr std::size_t mostSearched = 256;
    Basis basis = Basis::Constants;
    std::unordered_set<NodeId> seen(calls.begin(), calls.end());
    for (std::vector<NodeId> waiting = calls; !waiting.empty();) {
        const NodeId id = waiting.back();
        waiting.pop_back();
        if (!id || seen.size() > calls.size() + mostSearched)
            return Basis::Tensors;
        const Node& node = graph.node(id);
        if (node.kind != NodeKind::Call) {
            if (!node.result() || !ops::literalOf(graph, node.result()))
                return Basis::Tensors;
            continue;
        }
        const ops::Call call = ops::bind(graph, id);
        if (!node.bodies.empty() || call.has(ops::Opaque | ops::Random | ops::Effect | ops::ParameterAccess))
            return Basis::Tensors;
        if (call.has(ops::Bookkeeping) && !call.has(ops::Container)) {
            basis = Basis::Sizes;
            continue;
        }
        for (const ValueId operand : node.operands) {
            if (seen.insert(graph.producer(operand)).second)
                waiting.push_back(graph.producer(operand));
        }
    }
    return basis;
}

class Writer {
public:
    Writer(const Difference& difference, const Rewrite& rewrite)
        : difference_(difference), before_(difference.before), after_(difference.after), matching_(difference.matching),
          rewrite_(rewrite), kind_(kindOf(difference, rewrite))
    {
        for (const NodeId id : rewrite.removed) {
            if (matching_.afterOf(before_.blockOf(id)))
                (before_.node(id).kind == NodeKind::Call ? from_ : goneData_).push_back(id);
        }
        for (const NodeId id : rewrite.added) {
            if (matching_.beforeOf(after_.blockOf(id)))
                (after_.node(id).kind == NodeKind::Call ? to_ : newData_).push_back(id);
        }
        const bool replaces = !from_.empty() || !to_.empty();
        for (const NodeId id : rewrite.changed) {
            const Alteration alteration = alterationOf(difference, id);
            restatesConstants_ |= alteration.constants;
            if (analysis::isLeaf(after_.node(id)) && after_.node(id).kind != NodeKind::Input) {
                newData_.push_back(id);
            } else if (replaces && alteration.content && after_.node(id).kind == NodeKind::Call) {
                from_.push_back(matching_.beforeOf(id));
                to_.push_back(id);
            } else if (alteration.matters()) {
                altered_.push_back(id);
            }
        }
        std::ranges::sort(from_, {}, [&](NodeId id) { return before_.rank(id); });
        std::ranges::sort(to_, {}, [&](NodeId id) { return after_.rank(id); });
    }

    Headline write() const
    {
        Headline headline = words();
        headline.site = site();
        const auto& [scope, node] = headline.site;
        if (!node.empty())
            headline.sentence += scope.empty() ? ", at " + node : ", in " + scope;
        headline.sentence += '.';
        return headline;
    }

private:
    using Kind = Rewrite::Kind;

    Site site() const
    {
        if (!from_.empty())
            return siteOf(before_, from_);
        for (const std::vector<NodeId>* nodes : {&to_, &altered_, &rewrite_.changed, &rewrite_.added}) {
            if (!nodes->empty())
                return siteOf(after_, *nodes);
        }
        return siteOf(before_, rewrite_.removed);
    }

    Headline words() const
    {
        if (!from_.empty() || !to_.empty())
            return ofReplacement();
        if (!altered_.empty())
            return ofChange();
        if (!goneData_.empty() || !newData_.empty() || !rewrite_.changed.empty())
            return ofData();
        if (!rewrite_.moved.empty()) {
            return {std::string(quiet::order),
                    fmt::format("Moved {} in the order of the program, which nothing depends on",
                                counted(rewrite_.moved.size(), "operator"))};
        }
        if (const auto renamed = renamedOutputs(before_, after_); !renamed.empty()) {
            return {"Output renamed",
                    fmt::format("Renamed the output {} to {}", renamed.front().first, renamed.front().second)};
        }
        return {std::string(quiet::names), "Only names and annotations changed"};
    }

    Headline ofReplacement() const
    {
        const std::vector<std::string> old = operatorWords(before_, from_), now = operatorWords(after_, to_);
        if (kind_ == Kind::Move)
            return {"Moved " + distinctWords(now), "Moved " + distinctWords(now)};
        const std::string_view form = now.empty() ? "Removed {0}"
            : old.empty()                         ? "Added {1}"
            : old.size() > 1 && now.size() == 1
            ? (old.front() == now.front() ? "Folded {0} into one {1}" : "Fused {0} into {1}")
            : old.size() == 1 && now.size() > 1 ? "Split {0} into {1}"
                                                : "Replaced {0} with {1}";
        Headline headline{rewriteTitle(old, now),
                          fmt::format(fmt::runtime(form), operatorPhrase(old), operatorPhrase(now))};
        const Basis basis = std::max(basisOf(before_, from_), basisOf(after_, to_));
        if (basis == Basis::Sizes)
            headline.title = to_.size() < from_.size() ? "Size arithmetic simplified" : "Size arithmetic rewritten";
        else if (basis == Basis::Constants && to_.empty() && !newData_.empty())
            headline.title = "Constants folded";
        return headline;
    }

    Headline ofChange() const
    {
        if (kind_ == Kind::Move) {
            const std::string words = "Moved " + operatorWord(after_, movedOperator(difference_, rewrite_));
            return {words, words};
        }
        const NodeId id = altered_.front(), counterpart = matching_.beforeOf(id);
        const std::string subject = distinctWords(operatorWords(after_, altered_));
        const std::string was = operatorWord(before_, counterpart), is = operatorWord(after_, id);
        const analysis::Changes changes = matching_.changesOf(id);
        if (was != is)
            return {was + " → " + is, fmt::format("Replaced {} with {}", was, is)};
        const std::string sentence = "Changed " + subject;
        if (kind_ == Kind::Reordering)
            return {subject + " in another order", "Moved " + subject};
        if (basisOf(after_, altered_) == Basis::Sizes)
            return {"Size arithmetic rewritten", sentence};
        const Alteration alteration = alterationOf(difference_, id);
        if (changes.type && !alteration.content)
            return {"Result " + retyping(counterpart, id), sentence};
        const std::string_view what = changes.op        ? "another overload"
            : changes.attribute && !alteration.defaults ? "other attributes"
            : changes.weight                            ? "other weights"
            : changes.operand                           ? "other operands"
                                                        : "other results";
        return {fmt::format("{} with {}", subject, what), sentence};
    }

    /// "f32 → f16"
    std::string retyping(NodeId before, NodeId after) const
    {
        const ValueId old = before_.node(before).result(), now = after_.node(after).result();
        if (!old || !now || before_.value(old).type.dtype == after_.value(now).type.dtype)
            return "of another type";
        return fmt::format("{} → {}", toString(Type::tensor(before_.value(old).type.dtype)),
                           toString(Type::tensor(after_.value(now).type.dtype)));
    }

    /// No operator differs, but for its defaults and for which of some equal constants it reads.
    Headline ofData() const
    {
        bool restates = restatesConstants_;
        for (const NodeId id : newData_) {
            const Node& node = after_.node(id);
            const ValueId old = matching_.beforeOf(node.result());
            if (node.kind != NodeKind::Constant && node.kind != NodeKind::Parameter)
                return {"Added " + operatorWord(after_, id), "Added an " + operatorWord(after_, id)};
            if (old ? !holdSameConstant(difference_, old, node.result()) : !node.bodies.empty())
                return {"Other weights or constants", "Changed a " + operatorWord(after_, id)};
            restates |= bool(old);
        }
        for (const NodeId id : goneData_) {
            const Node& node = before_.node(id);
            const ValueId now = matching_.afterOf(node.result());
            if (node.kind != NodeKind::Constant && node.kind != NodeKind::Parameter)
                return {"Removed " + operatorWord(before_, id), "Removed an " + operatorWord(before_, id)};
            if (now && !holdSameConstant(difference_, node.result(), now))
                return {"Removed " + operatorWord(before_, id), "Removed a constant that is still read"};
        }
        if (restates)
            return {std::string(quiet::constants), "Restated a constant, with the same values"};
        if (goneData_.empty() && newData_.empty()) {
            return {std::string(quiet::defaults),
                    "Restated the defaults of " + distinctWords(operatorWords(after_, rewrite_.changed))};
        }
        return {std::string(quiet::unused), goneData_.empty() ? "Added a constant" : "Removed a constant"};
    }

    const Difference& difference_;
    const Graph& before_;
    const Graph& after_;
    const analysis::Matching& matching_;
    const Rewrite& rewrite_;
    Kind kind_;
    std::vector<NodeId> from_, to_;          ///< Calls. One that stayed with other content stands on both sides.
    std::vector<NodeId> goneData_, newData_; ///< What is no call; data that changed counts as new.
    std::vector<NodeId> altered_;            ///< The other nodes whose change matters.
    bool restatesConstants_ = false;
};

} // namespace

Headline headlineOf(const Difference& difference, const Rewrite& rewrite)
{
    return Writer(difference, rewrite).write();
}

bool isQuietTitle(std::string_view title)
{
    return std::ranges::find(quiet::all, title) != quiet::all.end();
}

} // namespace fuselens::trace
