#include "core/lint/linter.h"

#include "core/analysis/types.h"
#include "core/formats/formats.h"
#include "core/ir/dialect.h"
#include "core/ir/traversal.h"
#include "core/lint/definitions.h"
#include "core/lint/model_rules.h"
#include "core/lint/name_index.h"

#include <algorithm>
#include <set>
#include <utility>

namespace fuselens::lint {

class Linter::State {
public:
    State(const Graph& graph, const analysis::Types& types, Options options, std::optional<Findings> known)
        : graph_(graph), options_(std::move(options)), subject_{graph, types, options_},
          names_(graph, known && known->errorCount() == 0), findings_(std::move(known).value_or(Findings()))
    {
        for (NodeId id{0}; findings_.errorCount() > 0 && id.index < graph.nodeCapacity(); ++id.index) {
            if (std::ranges::any_of(findings_.at(id), isAboutOrder))
                ordered_.insert(id);
        }
    }

    void checkAll(const Progress& progress)
    {
        std::size_t budget = cycleBudget();
        std::size_t done = 0;
        for (const NodeId id : allNodes(graph_)) {
            progress.report(done++, graph_.nodeCount());
            recheck(id, budget);
        }
        recheck(NodeId(), budget);
    }

    const Findings& findings() const { return findings_; }

    std::vector<Findings::Change> update(const std::vector<Edit>& edits, std::vector<NodeId> stale)
    {
        // No rule asks what types the graph returns, and a return can have thousands of operands.
        std::erase(stale, graph_.output());
        std::vector<ValueId> refiled;
        for (const Edit& edit : edits) {
            if (const auto* change = edit.ofNode()) {
                addAround(*change, stale, refiled);
            } else if (const auto* value = edit.ofValue(); value != nullptr && value->before) {
                refiled.push_back(value->id);
                addUsers(value->id, true, stale);
            }
        }
        for (const ValueId value : footprintOf(edits).values)
            stale.push_back(graph_.producer(value));
        names_.update(refiled, stale);
        // An edit anywhere along a cycle can break it.
        if (constexpr std::size_t mostWatched = 64; ordered_.size() <= mostWatched)
            stale.insert(stale.end(), ordered_.begin(), ordered_.end());
        for (std::size_t i = 0, direct = stale.size(); i < direct; ++i) {
            for (NodeId owner = graph_.parent(stale[i]); owner; owner = graph_.parent(owner))
                stale.push_back(owner);
        }
        stale.emplace_back();
        std::ranges::sort(stale);
        stale.erase(std::unique(stale.begin(), stale.end()), stale.end());

        std::vector<Findings::Change> changes;
        std::size_t budget = std::min(cycleBudget(), 4096 * (edits.size() + 1));
        for (const NodeId id : stale) {
            if (auto change = recheck(id, budget))
                changes.push_back(std::move(*change));
        }
        return changes;
    }

private:
    static bool isAboutOrder(const Finding& finding)
    {
        return finding.rule == "defined-before-use" && !finding.related.empty();
    }

    std::size_t cycleBudget() const { return 16 * graph_.nodeCount() + 4096; }

    /// Unless `all`, passes over the users whose edge was sound and still is, so that a return with many operands is
    /// not read again at every Step.
    void addUsers(ValueId value, bool all, std::vector<NodeId>& stale) const
    {
        for (const Use use : graph_.uses(value)) {
            if (all || !findings_.at(use.user).empty() || reachOf(graph_, value, use.user) != Reach::Fine)
                stale.push_back(use.user);
        }
    }

    void addAround(const Edit::OfNode& change, std::vector<NodeId>& stale, std::vector<ValueId>& refiled) const
    {
        const bool checksUseLists = traitsOf(graph_).printsUseLists;
        const bool moved = change.from != change.to;
        const bool inPlace = !moved && change.before && change.after && change.before->results == change.after->results
            && change.before->name == change.after->name;
        stale.push_back(change.id);
        for (const Position position : {change.from, change.to}) {
            stale.push_back(graph_.owner(position.block));
            stale.push_back(position.after ? graph_.next(position.after) : graph_.first(position.block));
        }
        stale.push_back(graph_.next(change.id));
        for (const Node* version : {change.before.get(), change.after.get()}) {
            if (version == nullptr || (inPlace && !checksUseLists))
                continue;
            for (const ValueId result : version->results) {
                refiled.push_back(result);
                addUsers(result, checksUseLists, stale);
            }
            // The order of a captured value and its user is that of the value and the user's owner.
            for (const BlockId body : version->bodies) {
                if (!graph_.block(body).isolated)
                    addAll(body, stale);
            }
            // Nothing is dead in a block with no return.
            if (version->kind == NodeKind::Output && (!change.before || !change.after))
                addAll(change.after ? change.to.block : change.from.block, stale);
        }
    }

    void addAll(BlockId block, std::vector<NodeId>& stale) const
    {
        for (const NodeId id : allNodes(graph_, block))
            stale.push_back(id);
    }

    std::vector<Finding> check(NodeId id, std::size_t& budget) const
    {
        std::vector<Finding> found;
        if (!id) {
            if (const Attribute* where = findArgument(graph_.info().declared, formats::cutShortKey))
                found.push_back({.rule = formats::cutShortKey, .message = std::string(where->asText().value_or(""))});
            return found;
        }
        if (!graph_.contains(id))
            return found;
        checkDiagnostic(subject_, id, found);
        checkDefinitions(graph_, id, budget, found);
        names_.check(id, found);
        checkSignature(subject_, id, found);
        if (traitsOf(graph_).printsUseLists)
            checkJit2017(subject_, id, found);
        if (found.empty())
            checkTypes(subject_, id, found);
        if (std::ranges::none_of(found, &Finding::isError))
            checkModel(subject_, id, found);
        checkDtypeTable(subject_, id, found);
        checkLiveness(subject_, id, found);
        return found;
    }

    std::optional<Findings::Change> recheck(NodeId id, std::size_t& budget)
    {
        std::vector<Finding> found = check(id, budget);
        if (found == findings_.at(id))
            return std::nullopt;
        if (std::ranges::any_of(found, isAboutOrder))
            ordered_.insert(id);
        else
            ordered_.erase(id);
        const auto after = found.empty() ? nullptr : std::make_shared<const std::vector<Finding>>(std::move(found));
        return Findings::Change{id, findings_.set(id, after), after};
    }

    const Graph& graph_;
    Options options_;
    Subject subject_;
    NameIndex names_;
    Findings findings_;
    std::set<NodeId> ordered_; ///< The nodes with an operand that is late or out of scope.
};

Linter::Linter(const Graph& graph, const analysis::Types& types, Options options, const Progress& progress)
    : state_(std::make_unique<State>(graph, types, std::move(options), std::nullopt))
{
    state_->checkAll(progress);
}

Linter::Linter(const Graph& graph, const analysis::Types& types, Options options, Findings known)
    : state_(std::make_unique<State>(graph, types, std::move(options), std::move(known)))
{
}

Linter::~Linter() = default;

const Findings& Linter::findings() const
{
    return state_->findings();
}

std::vector<Findings::Change> Linter::update(const std::vector<Edit>& edits, const std::vector<NodeId>& retyped)
{
    return state_->update(edits, retyped);
}

std::vector<Finding> lintGraph(const Graph& graph, const Options& options, const Progress& progress)
{
    const analysis::Types types(graph, progress);
    return Linter(graph, types, options, progress).findings().all(graph);
}

} // namespace fuselens::lint
