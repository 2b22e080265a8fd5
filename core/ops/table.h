#pragma once

#include "core/ops/call.h"

#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

/// The operators and their spellings. Each file in operators/ enters one family.
///
/// A list of signatures, separated by ';', says how an operator is spelled and what its arguments are called:
///
///     softmax.int|_softmax(self, dim, dtype=None); onnx13:Softmax(self / axis>dim=-1); nn:Softmax(self / dim=None)
///
/// | Part              | Meaning                                                                                   |
/// | ----------------- | ----------------------------------------------------------------------------------------- |
/// | name              | In ATen, torch, torch.nn.functional, as a method, in TorchScript and in the 2017 JIT      |
/// | name.overload     | The same; tried first for that ATen overload, and how insertCall spells it                |
/// | F: method:        | Where torch.nn.functional or the method differs from the plain name                       |
/// | script: jit:      | Likewise for TorchScript's aten:: and for the 2017 JIT                                    |
/// | op: math: nn:     | Python's operator and builtins; Python's math; a torch.nn class                           |
/// | prim: prims: np:  | TorchScript's prim::, torch.ops.prims, and Concrete's NumPy functions                     |
/// | onnx: onnx13:     | An ONNX operator, from that opset on; list the newest first                               |
/// | own>name          | The dialect's name for the argument, then Call's. `self` is "input" unless renamed        |
/// | *name             | Gathers the remaining positional arguments, unless they come as one list                  |
/// | **name            | Gathers them whatever they are, as every gathering ONNX input does                        |
/// | name:T            | For telling overloads apart: a Tensor, a Number, a Bool, a String or a List               |
/// | name~             | Must have the same dtype as the others so marked                                          |
/// | name=1, !name=1   | A default; a value that this spelling fixes                                               |
/// | /                 | The rest are ONNX attributes or a module's settings                                       |
/// | options           | dtype, layout, device, pin_memory and memory_format, all None by default                  |
/// | -> values, indices | The names of several results. "-> i64" gives the one result's dtype, and "-> ?" says that |
/// |                   | it does not follow the input's. Either matters only when the rule lacks a shape           |
namespace fuselens::ops {

class Args;
class Datum;
struct CellRule;

/// Type rule, kernel and count of arithmetic in one; see array/context.h.
using Rule = Datum (*)(const Args& args);

/// What the arguments of one call change about its operator.
struct Refinement {
    std::string_view name{}; ///< Of a more particular definition.
    Trait added = Plain;
    Trait removed = Plain;
};
using Refine = Refinement (*)(const Call& call);

struct Parameter {
    std::string name;
    std::string ownName;
    std::optional<Attribute> fallback;
    char hint = 0;
    bool gathers = false;
    bool gathersAlways = false;
    bool fixed = false;
    bool sharesDType = false;
    bool afterSlash = false;
};

struct Signature {
    const Definition* definition = nullptr;
    Rule rule = nullptr;
    Refine refine = nullptr;
    const CellRule* cells = nullptr;

    std::string space{}; ///< "torch", "onnx", "nn" and so on.
    std::string name{};
    std::string overload{};
    int sinceOpset = 0;

    std::vector<Parameter> parameters{};
    std::vector<std::string> resultNames{};
    /// Set by "->": Unknown where nothing can be said without the rule.
    std::optional<DType> resultDType{};

    /// parameters.size() if there is none.
    std::size_t indexOf(std::string_view parameter) const;
};

using Signatures = std::vector<const Signature*>;

class Table {
public:
    /// One operator, while it is being entered.
    class Entry {
    public:
        /// More spellings, whose arguments need a rule of their own.
        Entry& also(std::string_view signatures, Rule rule);

    private:
        friend class Table;
        Entry(Table& table, Definition& definition, Refine refine, const CellRule* cells)
            : table_(table), definition_(definition), refine_(refine), cells_(cells)
        {
        }

        Table& table_;
        Definition& definition_;
        Refine refine_;
        const CellRule* cells_;
    };

    static const Table& instance();

    Entry add(std::string_view name, Family family, Trait traits, std::string_view signatures, Rule rule,
              Refine refine = nullptr);
    /// An elementwise operator whose rule finds `cells` in its Args.
    Entry add(std::string_view name, Family family, const CellRule& cells, std::string_view signatures, Rule rule);

    const std::vector<const Definition*>& definitions() const { return sorted_; }
    const Definition* definition(std::string_view name) const;
    /// In the order of entry. `name` may end in ".overload".
    const Signatures& spelled(std::string_view space, std::string_view name) const;
    const std::deque<Signature>& signatures() const { return signatures_; }

private:
    Table();
    void enter(Signature signature, Definition& definition);

    std::map<std::string, Definition, std::less<>> definitions_;
    std::vector<const Definition*> sorted_;
    std::deque<Signature> signatures_;
    std::unordered_map<std::string, Signatures> bySpelling_;
};

/// Reads a list of signatures, one for each name in it.
std::vector<Signature> parseSignatures(std::string_view text);

/// The dtype that a word or a number stands for in an argument.
std::optional<DType> dtypeSpelled(std::string_view word, Dialect dialect);
std::optional<DType> dtypeCoded(std::int64_t code, const Call& call);

/// Whether some node changes this TorchScript list in place.
bool isMutatedList(const Graph& graph, ValueId list);

} // namespace fuselens::ops
