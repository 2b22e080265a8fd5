#include "core/formats/fx/spellings.h"

#include "core/formats/text/strings.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::formats::fx {

namespace {

constexpr Operator infix[] = {{"**", "pow"}, {"//", "floordiv"}, {"<<", "lshift"}, {">>", "rshift"}, {"==", "eq"},
                              {"!=", "ne"},  {"<=", "le"},       {">=", "ge"},     {"+", "add"},     {"-", "sub"},
                              {"*", "mul"},  {"/", "truediv"},   {"%", "mod"},     {"@", "matmul"},  {"&", "and_"},
                              {"|", "or_"},  {"^", "xor"},       {"<", "lt"},      {">", "gt"}};
constexpr Operator prefix[] = {{"-", "neg"}, {"+", "pos"}, {"~", "invert"}};

constexpr std::string_view builtins = "abs all any bool divmod float getattr int isinstance len list max min pow print "
                                      "range round setattr slice sum tuple";

/// Splits "aten_sum_dim_IntList", in which Python's code generator has made each dot an underscore.
std::string edgeOperator(std::string_view flat)
{
    std::size_t space = flat.find('_');
    for (const std::string_view known :
         {"quantized_decomposed_", "dim_order_ops_", "executorch_prim_", "et_vk_", "cortex_m_"}) {
        if (flat.starts_with(known))
            space = known.size() - 1;
    }
    const std::string_view rest = flat.substr(space + 1);

    // An overload is one word, one of these, or all from the first capital on.
    std::size_t overload = rest.rfind('_');
    if (const std::size_t capital = rest.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ"); capital != nowhere)
        overload = rest.rfind('_', capital);
    for (const std::string_view known : {"_dim_IntList", "_dim_IntList_out", "_using_ints", "_start_step", "_no_stats",
                                         "_self_int", "_self_Tensor", "_dim_int", "_dtype_layout", "_dtype_out"}) {
        if (rest.ends_with(known))
            overload = rest.size() - known.size();
    }
    if (space == nowhere || overload == nowhere)
        return std::string(flat);
    return fmt::format("{}.{}.{}", flat.substr(0, space), rest.substr(0, overload), rest.substr(overload + 1));
}

std::string_view moduleOfBuiltin(std::string_view name)
{
    const auto named = [&](const Operator& known) { return known.name == name; };
    const auto inPlace = [&](const Operator& known) {
        return name.starts_with('i') && name.substr(1) == before(known.name, "_");
    };
    if (std::ranges::any_of(infix, named) || std::ranges::any_of(prefix, named) || std::ranges::any_of(infix, inPlace)
        || isOneOf(name, "getitem setitem abs not_ is_ is_not contains"))
        return "operator.";
    if (isOneOf(name, builtins))
        return "builtins.";
    if (isOneOf(name, "sqrt floor ceil trunc log log2 exp sin cos tan"))
        return "math.";
    if (name.starts_with("linalg_"))
        return "torch._C._linalg.";
    if (name.starts_with("fft_"))
        return "torch._C._fft.";
    return name.starts_with("special_") ? "torch._C._special." : "torch._C._nn.";
}

std::string_view withoutCounter(std::string_view nodeName)
{
    const std::size_t last = nodeName.rfind('_');
    return last != nowhere && isDigits(nodeName.substr(last + 1)) ? nodeName.substr(0, last) : nodeName;
}

/// [0, Ellipsis, 27] is "A...b".
std::optional<std::string> subscriptsOf(const Attribute& list)
{
    constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    std::string text;
    for (const Argument& item : list.items()) {
        if (const auto number = item.value.asInt(); number && *number >= 0 && *number < std::ssize(letters))
            text += letters[static_cast<std::size_t>(*number)];
        else if (item.value.asText() == "Ellipsis")
            text += "...";
        else
            return std::nullopt;
    }
    return list.isSequence() ? std::optional(text) : std::nullopt;
}

} // namespace

void spellOutEinsum(Node& node)
{
    const Arguments& given = node.arguments;
    if (given.size() < 2 || !given.front().value.asSlot() || !node.op.view().ends_with(".einsum"))
        return;
    std::string equation;
    Arguments arguments(1);
    for (std::size_t i = 0; i < given.size(); i += 2) {
        const bool isResult = i + 1 == given.size();
        const auto subscripts = subscriptsOf(given[isResult ? i : i + 1].value);
        if (!subscripts || !given[i].name.empty())
            return;
        equation += (isResult ? "->" : i > 0 ? "," : "") + *subscripts;
        if (!isResult)
            arguments.push_back(given[i]);
    }
    arguments.front().value = Attribute::text(std::move(equation));
    node.arguments = std::move(arguments);
}

bool isEdgeCall(const Node& node)
{
    return node.op.view().starts_with(edgePrefix);
}

Symbol edgeCast()
{
    return Symbol(std::string(edgePrefix).append("aten._to_copy.default"));
}

std::span<const Operator> infixOperators()
{
    return infix;
}

std::span<const Operator> prefixOperators()
{
    return prefix;
}

std::string functionOfCallee(std::string_view callee)
{
    constexpr std::string_view flatEdge = "executorch_exir_dialects_edge__ops_";
    if (callee.starts_with(flatEdge))
        return std::string(edgePrefix) + edgeOperator(callee.substr(flatEdge.size()));
    if (callee.starts_with("_operator"))
        return fmt::format("operator.{}", callee.substr(std::min(callee.size(), sizeof "_operator")));
    if (callee.starts_with("math_"))
        return fmt::format("math.{}", after(callee, "_"));
    if (callee.starts_with("F."))
        return fmt::format("torch.nn.functional.{}", after(callee, "."));
    return isOneOf(callee, builtins) ? fmt::format("builtins.{}", callee) : std::string(callee);
}

std::string functionOfRepr(std::string_view repr, std::string_view nodeName)
{
    const auto wordAfter = [&](std::string_view lead) { return before(before(after(repr, lead), ">"), " "); };
    if (repr.starts_with("<built-in function "))
        return fmt::format("{}{}", moduleOfBuiltin(wordAfter("function ")), wordAfter("function "));
    if (repr.starts_with("<built-in method "))
        return fmt::format("torch.{}", wordAfter("method "));
    if (repr.starts_with("<EdgeOpOverload: "))
        return fmt::format("{}{}", edgePrefix, wordAfter(": "));
    if (repr.starts_with("<function ")) {
        const std::string_view name = contains(repr, "<locals>") ? withoutCounter(nodeName) : wordAfter("function ");
        if (isOneOf(name, "einsum tensordot split norm broadcast_tensors meshgrid cdist stft"))
            return fmt::format("torch.functional.{}", name);
        const bool inTorch = name.starts_with("sym_") || name == "_assert";
        return fmt::format("torch.{}{}", inTorch ? "" : "nn.functional.", name);
    }
    if (repr.starts_with('<') || repr.starts_with("torch."))
        return std::string(repr);
    return fmt::format("torch.ops.{}{}", contains(repr, ".") ? "" : "higher_order.", repr);
}

} // namespace fuselens::formats::fx
