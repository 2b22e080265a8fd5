#pragma once

#include "core/ir/node.h"

#include <concepts>
#include <span>
#include <string_view>

/// All that differs between dialects, outside their readers, writers and operators.
namespace fuselens {

/// A trait with no default, so that a row which leaves it out does not compile.
template <typename T> class Required {
public:
    template <std::convertible_to<T> Given> constexpr Required(Given value) : value_(value) {}

    constexpr operator T() const { return value_; }
    constexpr T operator*() const { return value_; }

private:
    T value_;
};

/// Whose rules elementwise arithmetic follows, for promotion and at NaN.
enum class Numerics : std::uint8_t { Torch, Onnx, NumPy };

/// How an argument names a dtype.
enum class DTypeSpelling : std::uint8_t { TorchWord, ScalarTypeCode, OnnxCode, NumPyWord };

struct DialectTraits {
    // Naming.
    Required<std::string_view> name;  ///< In `.flg` and JSON: "fx".
    Required<std::string_view> title; ///< On screen: "torch.fx".
    Required<bool> numbersValues;     ///< A new value is called by a bare number.
    Required<bool> numbersLiterals;   ///< So is a new constant.
    Required<bool> renumbersDumps;    ///< The number at the end of a name changes from one dump to the next.
    Required<bool> suffixesInputs;    ///< The argument x is printed as "x.1".
    Required<bool> namesOutputs;      ///< Outputs go by name, so each needs a value and a declared type of its own.
    Required<bool> guessesScopes;     ///< Scopes may have been guessed from the names of parameters.
    Required<bool> logsLibraryGraphs; ///< Its logs hold overloads and small functions of the compiler's own.
    Required<bool> printsUseLists;    ///< It has printed uses, stages and hidden ids, and the lint rules on those.

    Required<std::string_view> fusedBy; ///< Who makes the fusions that its dumps show.
    Required<bool> sharesBodies;        ///< Bodies of one name are copies of one function, which has several callers.
    Required<bool> typesAreBinding;     ///< Each value has a declared type, and a wrong one is an error.

    // Storage.
    Required<bool> writesInPlace;           ///< Tensors have strides, and calls can alias and write them.
    Required<bool> parametersAreAttributes; ///< Two reads of one path give one storage.
    Required<bool> parametersAreConstants;  ///< Parameters hold their data, and an input that has data is optional.
    Required<bool> textOmitsWeights;        ///< Weights travel beside a dump, and can be given with --inputs.

    // Tuples and lists.
    Required<bool> resultsAreOneTuple;       ///< A call has one result, from which getitem takes the several.
    Required<std::string_view> listOperator; ///< What builds a list; empty where lists are written in place.

    // Numbers.
    Required<Numerics> numerics;
    Required<DType> defaultFloat;
    Required<DType> truthDType;            ///< What a comparison gives, and a condition should be.
    Required<bool> symbolsExceedOne;       ///< A symbolic size is never 0 or 1.
    Required<bool> encryptsTypes;          ///< Types say what is encrypted and how wide; inputs are cast to them.
    Required<std::int64_t> foldedElements; ///< Inference computes tensors up to this size; -1 for none.

    // Spelling a call. Spaces are those of core/ops/table.h, separated by blanks, and are tried in order.
    Required<std::string_view> bareNameSpaces; ///< For an operator with no namespace.
    Required<bool> bareNamesLackOverloads;     ///< Arguments that fit no overload of a bare name need not be wrong.
    Required<bool> readsNamespaces;            ///< "aten::" or "torch." in a spelling chooses its space.
    Required<std::string_view> newCallSpaces;
    Required<bool> pythonCalls;             ///< Arguments are Python's: lists stay whole, and defaults take keywords.
    Required<bool> inputsPrecedeAttributes; ///< Operands go by position, and all come ahead of the named arguments.
    Required<DTypeSpelling> dtypeSpelling;
    Required<DType> literalFloat; ///< Of a new constant that holds a float.
    Required<std::string_view> constantOperator;
};

const DialectTraits& traitsOf(Dialect dialect);

class Graph;
const DialectTraits& traitsOf(const Graph& graph);

std::span<const Dialect> allDialects();

/// Whether the node gathers its operands into one list, as TorchScript does for cat and einsum.
bool buildsList(const Graph& graph, const Node& node);

} // namespace fuselens
