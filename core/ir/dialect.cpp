#include "core/ir/dialect.h"

#include "core/ir/graph.h"

#include <algorithm>
#include <vector>

namespace fuselens {

namespace {

constexpr DialectTraits fx{
    .name = "fx",
    .title = "torch.fx",
    .numbersValues = false,
    .numbersLiterals = false,
    .renumbersDumps = false,
    .suffixesInputs = false,
    .namesOutputs = false,
    .guessesScopes = true,
    .logsLibraryGraphs = false,
    .printsUseLists = false,
    .fusedBy = "Fuselens",
    .sharesBodies = false,
    .typesAreBinding = false,
    .writesInPlace = true,
    .parametersAreAttributes = true,
    .parametersAreConstants = false,
    .textOmitsWeights = true,
    .resultsAreOneTuple = true,
    .listOperator = "",
    .numerics = Numerics::Torch,
    .defaultFloat = DType::F32,
    .truthDType = DType::Bool,
    .symbolsExceedOne = true,
    .encryptsTypes = false,
    .foldedElements = -1,
    .bareNameSpaces = "torch F op",
    .bareNamesLackOverloads = true,
    .readsNamespaces = true,
    .newCallSpaces = "torch op F",
    .pythonCalls = true,
    .inputsPrecedeAttributes = false,
    .dtypeSpelling = DTypeSpelling::TorchWord,
    .literalFloat = DType::F64,
    .constantOperator = "",
};

constexpr DialectTraits torchScript{
    .name = "torchscript",
    .title = "TorchScript",
    .numbersValues = false,
    .numbersLiterals = true,
    .renumbersDumps = true,
    .suffixesInputs = true,
    .namesOutputs = false,
    .guessesScopes = false,
    .logsLibraryGraphs = true,
    .printsUseLists = false,
    .fusedBy = "Fuselens",
    .sharesBodies = false,
    .typesAreBinding = false,
    .writesInPlace = true,
    .parametersAreAttributes = true,
    .parametersAreConstants = false,
    .textOmitsWeights = false,
    .resultsAreOneTuple = false,
    .listOperator = "prim::ListConstruct",
    .numerics = Numerics::Torch,
    .defaultFloat = DType::F32,
    .truthDType = DType::Bool,
    .symbolsExceedOne = false,
    .encryptsTypes = false,
    .foldedElements = 1,
    .bareNameSpaces = "torch F op",
    .bareNamesLackOverloads = true,
    .readsNamespaces = true,
    .newCallSpaces = "script torch prim",
    .pythonCalls = false,
    .inputsPrecedeAttributes = false,
    .dtypeSpelling = DTypeSpelling::ScalarTypeCode,
    .literalFloat = DType::F64,
    .constantOperator = "prim::Constant",
};

constexpr DialectTraits jit2017{
    .name = "jit2017",
    .title = "JIT of 2017",
    .numbersValues = true,
    .numbersLiterals = true,
    .renumbersDumps = true,
    .suffixesInputs = false,
    .namesOutputs = false,
    .guessesScopes = false,
    .logsLibraryGraphs = false,
    .printsUseLists = true,
    .fusedBy = "Fuselens",
    .sharesBodies = false,
    .typesAreBinding = false,
    .writesInPlace = true,
    .parametersAreAttributes = true,
    .parametersAreConstants = false,
    .textOmitsWeights = false,
    .resultsAreOneTuple = false,
    .listOperator = "",
    .numerics = Numerics::Torch,
    .defaultFloat = DType::F32,
    .truthDType = DType::Bool,
    .symbolsExceedOne = false,
    .encryptsTypes = false,
    .foldedElements = -1,
    .bareNameSpaces = "jit torch onnx",
    .bareNamesLackOverloads = false,
    .readsNamespaces = true,
    .newCallSpaces = "jit torch",
    .pythonCalls = false,
    .inputsPrecedeAttributes = false,
    .dtypeSpelling = DTypeSpelling::ScalarTypeCode,
    .literalFloat = DType::F64,
    .constantOperator = "Constant",
};

constexpr DialectTraits onnx{
    .name = "onnx",
    .title = "ONNX",
    .numbersValues = false,
    .numbersLiterals = false,
    .renumbersDumps = false,
    .suffixesInputs = false,
    .namesOutputs = true,
    .guessesScopes = false,
    .logsLibraryGraphs = false,
    .printsUseLists = false,
    .fusedBy = "Fuselens",
    .sharesBodies = false,
    .typesAreBinding = false,
    .writesInPlace = false,
    .parametersAreAttributes = false,
    .parametersAreConstants = true,
    .textOmitsWeights = false,
    .resultsAreOneTuple = false,
    .listOperator = "",
    .numerics = Numerics::Onnx,
    .defaultFloat = DType::F32,
    .truthDType = DType::Bool,
    .symbolsExceedOne = false,
    .encryptsTypes = false,
    .foldedElements = 64,
    .bareNameSpaces = "onnx",
    .bareNamesLackOverloads = false,
    .readsNamespaces = true,
    .newCallSpaces = "onnx",
    .pythonCalls = false,
    .inputsPrecedeAttributes = true,
    .dtypeSpelling = DTypeSpelling::OnnxCode,
    .literalFloat = DType::F32,
    .constantOperator = "Constant",
};

constexpr DialectTraits concrete{
    .name = "concrete",
    .title = "Concrete",
    .numbersValues = true,
    .numbersLiterals = true,
    .renumbersDumps = false,
    .suffixesInputs = false,
    .namesOutputs = false,
    .guessesScopes = false,
    .logsLibraryGraphs = false,
    .printsUseLists = false,
    .fusedBy = "Fuselens",
    .sharesBodies = false,
    .typesAreBinding = false,
    .writesInPlace = false,
    .parametersAreAttributes = false,
    .parametersAreConstants = false,
    .textOmitsWeights = false,
    .resultsAreOneTuple = false,
    .listOperator = "",
    .numerics = Numerics::NumPy,
    .defaultFloat = DType::F64,
    .truthDType = DType::I64,
    .symbolsExceedOne = false,
    .encryptsTypes = true,
    .foldedElements = -1,
    .bareNameSpaces = "np",
    .bareNamesLackOverloads = false,
    .readsNamespaces = false,
    .newCallSpaces = "np",
    .pythonCalls = false,
    .inputsPrecedeAttributes = false,
    .dtypeSpelling = DTypeSpelling::NumPyWord,
    .literalFloat = DType::F64,
    .constantOperator = "",
};

constexpr DialectTraits hlo{
    .name = "hlo",
    .title = "XLA HLO",
    .numbersValues = false,
    .numbersLiterals = false,
    .renumbersDumps = true,
    .suffixesInputs = false,
    .namesOutputs = false,
    .guessesScopes = false,
    .logsLibraryGraphs = false,
    .printsUseLists = false,
    .fusedBy = "XLA",
    .sharesBodies = true,
    .typesAreBinding = true,
    .writesInPlace = false,
    .parametersAreAttributes = false,
    .parametersAreConstants = false,
    .textOmitsWeights = false,
    .resultsAreOneTuple = false,
    .listOperator = "",
    .numerics = Numerics::Onnx,
    .defaultFloat = DType::F32,
    .truthDType = DType::Bool,
    .symbolsExceedOne = false,
    .encryptsTypes = false,
    .foldedElements = -1,
    .bareNameSpaces = "hlo",
    .bareNamesLackOverloads = false,
    .readsNamespaces = false,
    .newCallSpaces = "hlo",
    .pythonCalls = false,
    .inputsPrecedeAttributes = true,
    .dtypeSpelling = DTypeSpelling::TorchWord,
    .literalFloat = DType::F32,
    .constantOperator = "constant",
};

constexpr DialectTraits mlir{
    .name = "mlir",
    .title = "MLIR",
    .numbersValues = true,
    .numbersLiterals = true,
    .renumbersDumps = true,
    .suffixesInputs = false,
    .namesOutputs = false,
    .guessesScopes = false,
    .logsLibraryGraphs = false,
    .printsUseLists = false,
    .fusedBy = "MLIR",
    .sharesBodies = true,
    .typesAreBinding = true,
    .writesInPlace = false,
    .parametersAreAttributes = false,
    .parametersAreConstants = false,
    .textOmitsWeights = false,
    .resultsAreOneTuple = false,
    .listOperator = "",
    .numerics = Numerics::Onnx,
    .defaultFloat = DType::F32,
    .truthDType = DType::Bool,
    .symbolsExceedOne = false,
    .encryptsTypes = false,
    .foldedElements = 64,
    .bareNameSpaces = "mlir",
    .bareNamesLackOverloads = false,
    .readsNamespaces = false,
    .newCallSpaces = "mlir",
    .pythonCalls = false,
    .inputsPrecedeAttributes = true,
    .dtypeSpelling = DTypeSpelling::TorchWord,
    .literalFloat = DType::F32,
    .constantOperator = "arith.constant",
};

/// Null past the last dialect. One that has no row does not compile.
#pragma GCC diagnostic error "-Wswitch"
constexpr const DialectTraits* rowOf(Dialect dialect)
{
    switch (dialect) {
    case Dialect::Fx:
        return &fx;
    case Dialect::TorchScript:
        return &torchScript;
    case Dialect::Jit2017:
        return &jit2017;
    case Dialect::Onnx:
        return &onnx;
    case Dialect::Concrete:
        return &concrete;
    case Dialect::Hlo:
        return &hlo;
    case Dialect::Mlir:
        return &mlir;
    }
    return nullptr;
}

} // namespace

const DialectTraits& traitsOf(Dialect dialect)
{
    return *rowOf(dialect);
}

const DialectTraits& traitsOf(const Graph& graph)
{
    return traitsOf(graph.dialect());
}

std::span<const Dialect> allDialects()
{
    static const std::vector<Dialect> all = [] {
        std::vector<Dialect> found;
        while (rowOf(static_cast<Dialect>(found.size())) != nullptr)
            found.push_back(static_cast<Dialect>(found.size()));
        return found;
    }();
    return all;
}

std::string_view nameOf(Dialect dialect)
{
    return traitsOf(dialect).name;
}

std::optional<Dialect> dialectNamed(std::string_view name)
{
    const std::span<const Dialect> all = allDialects();
    const auto found = std::ranges::find_if(all, [&](Dialect dialect) { return nameOf(dialect) == name; });
    return found != all.end() ? std::optional(*found) : std::nullopt;
}

bool buildsList(const Graph& graph, const Node& node)
{
    return !node.op.empty() && node.op == *traitsOf(graph).listOperator && node.results.size() == 1;
}

} // namespace fuselens
