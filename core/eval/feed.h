#pragma once

#include "core/eval/inputs.h"
#include "core/eval/random_values.h"
#include "core/ops/array/symbols.h"

#include <map>
#include <set>

namespace fuselens::eval {

/// Supplies what a graph does not compute. It remembers what it made up, so that a second graph gets the same.
class Feed {
public:
    struct Options {
        bool makesUp = true;       ///< Otherwise what is missing is refused.
        bool assumesTypes = false; ///< Guesses a missing shape or dtype rather than refusing.
        bool faint = false;        ///< See randomArray.
        std::uint64_t trial = 0;   ///< Varies the seed.
    };

    /// `types`, which are those of `graph`, are inferred on demand if null. All three must outlive the Feed.
    Feed(const Inputs& inputs, const Graph& graph, const analysis::Types* types, Options options);

    /// The content of an Input, Parameter, Constant or prim::GetAttr.
    ops::Datum source(const Graph& graph, NodeId node);
    /// A stand-in for a computed value of the first graph. If it has no shape it takes that of `sibling`.
    ops::Datum standIn(ValueId value, const ops::Datum& sibling = {});
    ops::Array state(const std::string& path, const ops::Array& type, ops::Role role);

    /// From now on it feeds `graph`, whose inputs pair off with those of the first. It makes up nothing new for it.
    void turnTo(const Graph& graph);
    /// A parameter that was made up for the first graph and that the second has not read, or empty.
    std::string forsakenParameter() const;
    bool hasAssumedTypes() const { return assumed_; }
    std::int64_t cellsMadeUp() const { return cellsMadeUp_; }

private:
    const analysis::Types& types();
    std::optional<ops::Datum> given(const Graph& graph, NodeId node) const;
    ops::Datum madeUp(const std::string& name, const ops::Datum& type, const Graph& graph, ValueId value);
    ops::Array staticType(const std::string& name, ops::Array type, const Graph& graph, ValueId value);
    ops::Array makeArray(const Recipe& recipe);
    void noteSymbols();

    const Inputs& inputs_;
    const Graph& first_;
    const analysis::Types* types_;
    std::optional<analysis::Types> ownTypes_;
    Options options_;
    ops::SymbolValues symbols_;
    std::map<std::string, Recipe> recipes_;
    std::set<std::string> unreadParameters_;
    std::map<NodeId, NodeId> counterparts_; ///< From the second graph's inputs to the first's, where names differ.
    bool turned_ = false;
    bool assumed_ = false;
    std::int64_t cellsMadeUp_ = 0;
};

} // namespace fuselens::eval
