#include "core/ops/spelling.h"

#include "core/base/text.h"
#include "core/ir/dialect.h"

#include <algorithm>

namespace fuselens::ops {

namespace {

using Spaces = std::vector<std::string_view>;

/// A way to begin a spelling, and where to look up the rest: in the first of the spaces that has it.
struct Prefix {
    std::string_view text;
    Spaces spaces;
    bool aten = false;
    std::string_view stem{}; ///< What ATen puts ahead of such names.
};

/// Longer ones first, where one begins another.
const std::vector<Prefix>& prefixes()
{
    static const std::vector<Prefix> all{
        {"torch.ops.aten.", {"torch"}, true},
        {"torch.ops.prims.", {"prims"}, true},
        {"torch.ops.higher_order.", {"torch"}},
        {"torch.ops.quantized_decomposed.", {"quantized_decomposed"}, true},
        {"torch.ops.inductor.", {"inductor"}, true},
        {"torch.ops.torchvision.", {"torchvision"}, true},
        {"torchvision.ops.boxes.", {"torchvision"}},
        {"torchvision.ops.roi_align.", {"torchvision"}},
        {"torchvision.ops.", {"torchvision"}},
        {"torchvision.", {"torchvision"}, true},
        {"torchvision::", {"torchvision"}, true},
        {"inductor.", {"inductor"}, true},
        {"torch.fft.", {"torch"}, false, "fft_"},
        {"torch._C._fft.", {"torch"}},
        {"torch.nn.functional.", {"F", "torch"}},
        {"torch.nn.", {"nn"}},
        {"torch.functional.", {"torch"}},
        {"torch.special.", {"torch"}, false, "special_"},
        {"torch.linalg.", {"torch"}, false, "linalg_"},
        {"torch.Tensor.", {"method", "torch"}},
        {"torch._C._VariableFunctionsClass.", {"torch"}},
        {"torch._C._nn.", {"torch"}},
        {"torch._C._linalg.", {"torch"}},
        {"torch._C._special.", {"torch"}},
        {"torch._C._set_", {"torch"}, false, "_set_"},
        {"torch.amp.autocast_mode.", {"torch"}},
        {"torch.", {"torch"}},
        {"executorch.exir.dialects.edge._ops.aten.", {"torch"}, true},
        {"executorch.exir.dialects.edge._ops.dim_order_ops.", {"torch"}, true},
        {"executorch.exir.dialects.edge._ops.quantized_decomposed.", {"quantized_decomposed"}, true},
        {"exir_ops.edge.aten.", {"torch"}, true},
        {"aten.", {"torch"}, true},
        {"aten::", {"script", "torch"}, true},
        {"prims.", {"prims"}, true},
        {"prim::", {"prim"}},
        {"quantized_decomposed.", {"quantized_decomposed"}, true},
        {"higher_order.", {"torch"}},
        {"F.", {"F", "torch"}},
        {"Tensor.", {"method", "torch"}},
        {"operator.", {"op"}},
        {"_operator.", {"op"}},
        {"builtins.", {"op"}},
        {"math.", {"math"}},
        {"nn.", {"nn"}},
        {"onnx.", {"onnx"}},
        {"onnx::", {"onnx"}},
        {"ai.onnx::", {"onnx"}},
        {"numpy.", {"np"}},
        {"np.", {"np"}},
    };
    return all;
}

void append(Signatures& to, const Signatures& more)
{
    to.insert(to.end(), more.begin(), more.end());
}

/// The name that an in-place name is a variant of.
std::optional<std::string> outOfPlaceName(std::string_view space, std::string_view name)
{
    if (space == "op")
        return name.starts_with('i') ? std::optional(std::string(name.substr(1))) : std::nullopt;
    if (name.starts_with("__i") && name.ends_with("__"))
        return "__" + std::string(name.substr(3));
    if (name.ends_with('_') && !name.ends_with("__"))
        return std::string(name.substr(0, name.size() - 1));
    return std::nullopt;
}

void lookUp(Spelling& spelling, std::string_view space, const std::string& name, const std::string& overload)
{
    const auto collect = [&](const std::string& base) {
        const std::size_t before = spelling.candidates.size();
        if (!overload.empty())
            append(spelling.candidates, Table::instance().spelled(space, base + "." + overload));
        append(spelling.candidates, Table::instance().spelled(space, base));
        return spelling.candidates.size() > before;
    };
    if (collect(name) || space == "onnx" || space == "nn" || space == "np")
        return;
    constexpr std::string_view copy = "_copy";
    if (name.ends_with(copy)) {
        spelling.copies = collect(name.substr(0, name.size() - copy.size()));
    } else if (const std::optional<std::string> base = outOfPlaceName(space, name)) {
        spelling.inPlace = collect(*base) || (space != "op" && name.ends_with('_') && !name.ends_with("__"));
        if (space == "op" && !spelling.inPlace)
            spelling.inPlace = collect(*base + "_"); // iand, ior
    }
}

Spelling resolveIn(const Spaces& spaces, std::string_view text, bool aten, bool everySpace)
{
    const std::size_t dot = aten ? text.find('.') : std::string_view::npos;
    Spelling spelling{.aten = aten, .shortName = std::string(text.substr(0, dot))};
    const std::string overload(dot == std::string_view::npos ? "" : text.substr(dot + 1));
    for (const std::string_view space : spaces) {
        if (spelling.candidates.empty())
            lookUp(spelling, space, spelling.shortName, overload);
        else if (everySpace && !spelling.inPlace)
            append(spelling.candidates, Table::instance().spelled(space, spelling.shortName));
    }
    const bool isUsual = overload.empty() || overload == "default" || overload == "Tensor" || overload == "Scalar";
    spelling.partial = !isUsual && std::ranges::count(spelling.candidates, overload, &Signature::overload) == 0;
    return spelling;
}

/// gm.code joins an edge operator's name and overload with '_', which either may also hold.
Spelling resolveMangled(std::string text)
{
    const std::string whole = text;
    for (std::size_t at = text.rfind('_'); at != std::string::npos && at > 0; at = text.rfind('_', at - 1)) {
        text[at] = '.';
        if (Spelling spelling = resolveIn({"torch"}, text, true, false); !spelling.candidates.empty())
            return spelling;
        text[at] = '_';
    }
    return {.aten = true, .shortName = whole};
}

std::optional<Spelling> resolvePrefixed(std::string_view text)
{
    constexpr std::string_view mangled = "executorch_exir_dialects_edge__ops_aten_";
    if (text.starts_with(mangled))
        return resolveMangled(std::string(text.substr(mangled.size())));
    for (const Prefix& prefix : prefixes()) {
        if (text.starts_with(prefix.text)) {
            const std::string name = std::string(prefix.stem) + std::string(text.substr(prefix.text.size()));
            Spelling spelling = resolveIn(prefix.spaces, name, prefix.aten, false);
            spelling.partial = spelling.partial || prefix.text == "builtins." || prefix.text == "math.";
            return spelling;
        }
    }
    return std::nullopt;
}

Spelling resolveOpcode(std::string_view opcode, std::string_view shortName)
{
    std::string name(opcode);
    std::ranges::replace(name, '-', '_');
    return {.candidates = Table::instance().spelled("hlo", name), .shortName = std::string(shortName)};
}

/// StableHLO's operations are HLO's, a few of them under other names.
Spelling resolveOperation(std::string_view text)
{
    static const std::map<std::string_view, std::string_view> opcodes{{"broadcast_in_dim", "broadcast"},
                                                                      {"dot_general", "dot"},
                                                                      {"case", "conditional"},
                                                                      {"if", "conditional"},
                                                                      {"optimization_barrier", "opt_barrier"},
                                                                      {"top_k", "topk"},
                                                                      {"broadcast", ""},
                                                                      {"bitcast", ""},
                                                                      {"custom_call", ""}};
    const std::string_view dialect = text.substr(0, text.find('.')),
                           name = text.substr(std::min(dialect.size() + 1, text.size()));
    if ((dialect == "stablehlo" || dialect == "mhlo" || dialect == "chlo") && name != "constant")
        return resolveOpcode(opcodes.contains(name) ? opcodes.at(name) : name, text);
    std::string joined(text);
    std::ranges::replace(joined, '.', '_');
    return {.candidates = name.empty() ? Signatures() : Table::instance().spelled("mlir", joined),
            .shortName = std::string(text)};
}

Spelling resolve(std::string_view text, Form form, Dialect dialect)
{
    if (form == Form::Module)
        return resolveIn({"nn"}, text.substr(text.rfind('.') + 1), false, false);
    if (form == Form::Method)
        return resolveIn({"method", "torch"}, text, false, false);
    if (dialect == Dialect::Hlo)
        return resolveOpcode(text, text);
    if (dialect == Dialect::Mlir)
        return resolveOperation(text);
    const DialectTraits& traits = traitsOf(dialect);
    if (std::optional<Spelling> spelling = traits.readsNamespaces ? resolvePrefixed(text) : std::nullopt)
        return *spelling;
    return resolveIn(pieces(traits.bareNameSpaces, ' '), text, false, traits.bareNamesLackOverloads);
}

struct Key {
    Symbol op;
    Form form;
    Dialect dialect;

    bool operator==(const Key&) const = default;
};

struct KeyHash {
    std::size_t operator()(const Key& key) const { return key.op.hash(); }
};

} // namespace

const Spelling& resolveSpelling(Symbol op, Form form, Dialect dialect)
{
    thread_local std::unordered_map<Key, Spelling, KeyHash> cache;
    const auto [entry, isNew] = cache.try_emplace({op, form, dialect});
    if (isNew)
        entry->second = resolve(op.view(), form, dialect);
    return entry->second;
}

bool isScriptBuiltin(const Graph& graph, const Node& node)
{
    if (graph.dialect() != Dialect::TorchScript || node.operands.empty() || !graph.contains(node.operands.front()))
        return false;
    const Type& first = graph.value(node.operands.front()).type;
    return first.isKnown() && !first.isTensor();
}

std::int64_t opsetOf(const Graph& graph)
{
    constexpr std::int64_t newest = 23;
    const Attribute* version = findArgument(graph.info().opsets, "ai.onnx");
    return version != nullptr ? version->asInt().value_or(newest) : (graph.dialect() == Dialect::Jit2017 ? 1 : newest);
}

const Definition* findDefinition(std::string_view text)
{
    if (const Definition* canonical = Table::instance().definition(text))
        return canonical;
    std::optional<Spelling> spelling = resolvePrefixed(text);
    if (!spelling)
        spelling = resolveIn({"torch", "F", "method", "op", "nn", "onnx", "np", "prim"}, text, false, false);
    return spelling->candidates.empty() ? nullptr : spelling->candidates.front()->definition;
}

} // namespace fuselens::ops
