#pragma once

#include "core/analysis/types.h"
#include "core/ops/datum.h"

#include <unordered_map>

/// The records behind Types, for inference alone.
namespace fuselens::analysis {

struct ValueFacts {
    ops::Datum datum;
    Type type;
    /// It lies downstream of a fault or of a stale annotation, where declared types are not to be believed.
    bool doubtful = false;
    bool stale = false; ///< The declared type contradicts `type`.
    /// A tensor of which a user can learn no more than this record says, whatever node produces it.
    bool plain = false;
    /// Of the declared type, which is all that a user sees if it comes too early.
    std::size_t declaredHash = 0;

    Type declared{}; ///< Of a plain value.

    bool operator==(const ValueFacts&) const = default;
};

struct NodeFacts {
    ops::Meaning meaning{};
    std::shared_ptr<const TypeFault> fault{};
    Arithmetic arithmetic{};
    bool readsInOrder = false; ///< Every operand was defined ahead of it.
};

/// A memo of what inference has worked out. A model has few distinct types, and its layers repeat the same calls on
/// them, so most nodes need no rule run and no record of their own.
class Precedents {
public:
    using SharedValue = std::shared_ptr<const ValueFacts>;

    /// All that decides the facts on a plain value.
    struct Settling {
        ops::Datum datum;
        std::size_t declaredHash = 0;
        bool doubtful = false;
        bool isSource = false;
        Type declared{};

        bool operator==(const Settling&) const = default;
    };
    /// All that decides the outcome of a call whose operands are plain, and which has one result.
    struct Calling {
        const Node& node;
        const std::vector<const SharedValue*>& operands;
        std::size_t declaredHash = 0; ///< Of the result.
        const Type* declared = nullptr;
    };
    struct Outcome {
        std::shared_ptr<const NodeFacts> node;
        SharedValue result;
    };

    /// Forgets everything if the graph speaks another language than the last.
    void turnTo(const Graph& graph);
    /// Forgets everything if too much has piled up.
    void makeRoom();

    /// Each gives the place for the answer, which is empty the first time. It is good until it is forgotten.
    SharedValue& operator[](const Settling& settling);
    Outcome& operator[](const Calling& calling);

private:
    struct SettlingHash {
        std::size_t operator()(const Settling& settling) const;
    };
    struct Call {
        Symbol op;
        Form form;
        Arguments arguments;
        std::vector<SharedValue> operands;
        Type declared;
        Outcome outcome{};
    };

    std::pair<Dialect, std::int64_t> language_;
    std::unordered_map<Settling, SharedValue, SettlingHash> values_;
    std::unordered_multimap<std::size_t, Call> calls_;
};

} // namespace fuselens::analysis
