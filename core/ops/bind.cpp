#include "core/base/wording.h"
#include "core/ir/dialect.h"
#include "core/ops/spelling.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::ops {

namespace {

/// Past this, an ONNX operator may have gained inputs that its signature here lacks.
constexpr std::int64_t newestOpset = 23;

/// Each domain counts its own opsets, and those but the default one are described here at their first.
bool isNewerThanKnown(const Graph& graph, std::string_view op)
{
    const std::size_t divider = op.rfind("::");
    if (divider == std::string_view::npos)
        return opsetOf(graph) > newestOpset;
    const Attribute* version = findArgument(graph.info().opsets, op.substr(0, divider));
    return version != nullptr && version->asInt() > 1;
}

/// Keywords that any torch function may take and that change no value.
bool isHarmless(std::string_view keyword)
{
    static constexpr auto keywords =
        std::to_array<std::string_view>({"device", "layout", "pin_memory", "memory_format", "requires_grad",
                                         "non_blocking", "_stacklevel", "generator", "dim_order", "consumed_inputs"});
    return std::ranges::find(keywords, keyword) != keywords.end();
}

bool answersTo(const Parameter& parameter, std::string_view keyword, bool isPython)
{
    if (parameter.ownName == keyword)
        return true;
    return isPython
        && (parameter.name == keyword || (keyword == "axis" && parameter.name == "dim")
            || (keyword == "keepdims" && parameter.name == "keepdim"));
}

/// Whether a computed value is certainly a Python number or a list of them, as far as can be told without inference.
bool isSize(const Graph& graph, ValueId value)
{
    const Type::Kind kind = graph.value(value).type.kind;
    if (kind != Type::Kind::Unknown)
        return kind != Type::Kind::Tensor;
    const NodeId producer = graph.producer(value);
    return producer && graph.node(producer).form == Form::Method
        && (graph.node(producer).op == "size" || graph.node(producer).op == "dim");
}

} // namespace

class Binder {
public:
    Binder(const Graph& graph, NodeId id) : graph_(graph), node_(graph.node(id))
    {
        call_.graph_ = &graph;
        call_.node_ = &node_;
        call_.id_ = id;
    }

    Call bind()
    {
        if (node_.callsBody())
            call_.meaning_.family = Family::Fused;
        else if (node_.kind == NodeKind::Call)
            bindCall();
        return std::move(call_);
    }

    static std::string misfitOf(const Call& call)
    {
        if (call.signature_ == nullptr || !call.has(Opaque))
            return {};
        Binder binder(call.graph(), call.id());
        binder.explains_ = true;
        binder.match(*call.signature_);
        return binder.explanation_;
    }

private:
    /// From best to worst.
    enum class Fit : std::uint8_t { Fits, UnknownKeyword, Wrong, OtherOverload };

    void bindCall()
    {
        call_.meaning_.traits = Opaque;
        const bool isModule = node_.form == Form::Module;
        if (isModule && !node_.module)
            return;
        const Spelling& spelling =
            resolveSpelling(isModule ? node_.module->className : node_.op, node_.form, graph_.dialect());
        const Signature* wrong = nullptr;
        const bool isNewer = graph_.dialect() == Dialect::Onnx && isNewerThanKnown(graph_, node_.op.view());
        bool unfamiliar = spelling.partial || isNewer || isScriptBuiltin(graph_, node_);
        for (const Signature* signature : spelling.candidates) {
            if (signature->sinceOpset > 0 && signature->sinceOpset > opsetOf(graph_))
                continue;
            const Fit fit = match(*signature);
            if (fit == Fit::Fits)
                return accept(*signature, spelling);
            unfamiliar = unfamiliar || fit == Fit::UnknownKeyword;
            if (fit == Fit::Wrong && wrong == nullptr)
                wrong = signature;
            if (signature->sinceOpset > 0)
                break;
        }
        // An argument that no signature has may belong to an overload that is missing here, so it is no fault.
        if (wrong != nullptr && !unfamiliar) {
            match(*wrong);
            identify(*wrong);
        }
    }

    void identify(const Signature& signature)
    {
        call_.signature_ = &signature;
        call_.meaning_.definition = signature.definition;
        call_.meaning_.family = signature.definition->family;
    }

    /// Before opset 14, ONNX's batch norm says that it trains by having more outputs than one.
    void implyTraining(const Signature& signature)
    {
        static const Attribute yes = Attribute::integer(1);
        constexpr std::int64_t firstWithMode = 14;
        if (node_.results.size() > 1 && signature.name == "BatchNormalization" && opsetOf(graph_) < firstWithMode)
            call_.arguments_[signature.indexOf("training")] = &yes;
    }

    void accept(const Signature& signature, const Spelling& spelling)
    {
        identify(signature);
        implyTraining(signature);
        unsigned traits = signature.definition->traits;
        if (signature.refine != nullptr) {
            const Refinement refinement = signature.refine(call_);
            if (!refinement.name.empty()) {
                call_.meaning_.definition = Table::instance().definition(refinement.name);
                call_.meaning_.family = call_.meaning_.definition->family;
                traits = call_.meaning_.definition->traits;
            }
            traits = (traits | refinement.added) & ~unsigned{refinement.removed};
        }
        if (spelling.copies)
            traits &= ~unsigned{View | MayAlias};
        if (out_)
            call_.written_ = out_;
        else if (spelling.inPlace || inPlace_ || (traits & InPlace) != 0 || call_.flag("inplace") == true)
            call_.written_ = firstWritten();
        // `n += 1` on a number, and dropout that drops nothing, write no storage.
        const bool reshapes = spelling.inPlace && signature.definition->family == Family::Layout;
        if (call_.written_
            && (((traits & View) != 0 && !reshapes) || graph_.value(call_.written_).type.kind == Type::Kind::Scalar))
            call_.written_ = {};
        traits = call_.written_ ? traits | InPlace : traits & ~unsigned{InPlace};
        call_.meaning_.traits = static_cast<Trait>(traits);
    }

    /// The "input", or the first of them for a _foreach_ operator.
    ValueId firstWritten() const
    {
        const Attribute* input = call_.argument("input");
        const bool isList = input != nullptr && input->isSequence() && !input->items().empty();
        return isList ? valueOf(input->items().front().value) : call_.operand("input");
    }

    Fit match(const Signature& signature)
    {
        const std::vector<Parameter>& parameters = signature.parameters;
        call_.arguments_.fill(nullptr);
        call_.gatheredIndex_ = Call::mostArguments;
        out_ = {};
        inPlace_ = false;
        Fit fit = place(signature, node_.arguments, 0);
        const bool isModule = node_.form == Form::Module;
        if (isModule && fit == Fit::Fits) {
            const auto settings = std::ranges::find_if(parameters, &Parameter::afterSlash);
            if (place(signature, node_.module->settings, settings - parameters.begin()) != Fit::Fits)
                return Fit::UnknownKeyword;
        }
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            const Parameter& parameter = parameters[i];
            const Attribute*& argument = call_.arguments_[i];
            if (argument != nullptr && parameter.hint != 0 && !suits(*argument, parameter.hint))
                return Fit::OtherOverload;
            if (argument == nullptr && parameter.fallback)
                argument = &*parameter.fallback;
            if (argument == nullptr && fit == Fit::Fits && !(isModule && parameter.afterSlash))
                fit = wrong("it lacks the argument '{}'", parameter.ownName);
        }
        return fit;
    }

    /// Gives each argument to a parameter, the positional ones from `next` on.
    Fit place(const Signature& signature, const Arguments& arguments, std::size_t next)
    {
        const std::vector<Parameter>& parameters = signature.parameters;
        const bool areSettings = &arguments != &node_.arguments;
        const bool isOnnx = signature.space == "onnx";
        const auto count = static_cast<std::size_t>(
            std::ranges::find_if(arguments, [](const Argument& given) { return !given.name.empty(); })
            - arguments.begin());
        for (std::size_t at = 0; at < count; ++at, ++next) {
            const Attribute& value = arguments[at].value;
            if (next == parameters.size() || parameters[next].fixed || parameters[next].afterSlash != areSettings) {
                // TorchScript passes `out` last, by position.
                if (graph_.dialect() == Dialect::TorchScript && at > 0 && at + 1 == count && takeOut(value))
                    break;
                return wrong("it takes at most {} but has {}", counted(next, isOnnx ? "input" : "argument"), count);
            }
            if (parameters[next].gathers && (isOnnx || parameters[next].gathersAlways || gathers(value, count - at))) {
                call_.gathered_ =
                    Attribute::nest(Attribute::Kind::List, {arguments.begin() + at, arguments.begin() + count});
                call_.gatheredIndex_ = next;
                call_.arguments_[next] = &value;
                break;
            }
            if (!isOnnx || !value.isNone())
                call_.arguments_[next] = &value;
        }
        for (std::size_t at = count; at < arguments.size(); ++at) {
            if (areSettings && arguments[at].value.asTensor() != nullptr)
                continue; // The module's own weights, which Args::state finds.
            if (const Fit fit = placeKeyword(signature, arguments[at]); fit != Fit::Fits)
                return fit;
        }
        return Fit::Fits;
    }

    bool gathers(const Attribute& first, std::size_t count) const
    {
        return (*traitsOf(graph_).listOperator).empty() && !first.isSequence() && (count > 1 || !first.asSlot());
    }

    Fit placeKeyword(const Signature& signature, const Argument& argument)
    {
        const std::string_view keyword = argument.name.view();
        for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
            const Parameter& parameter = signature.parameters[i];
            if (parameter.fixed || !answersTo(parameter, keyword, signature.space != "onnx"))
                continue;
            if (call_.arguments_[i] != nullptr)
                return wrong("it has the argument '{}' twice", keyword);
            call_.arguments_[i] = &argument.value;
            return Fit::Fits;
        }
        if (signature.indexOf("any_keywords") < signature.parameters.size())
            return Fit::Fits;
        if (keyword == "inplace") {
            inPlace_ = argument.value.asBool().value_or(false);
            return Fit::Fits;
        }
        if (keyword == "out")
            return argument.value.isNone() || takeOut(argument.value) ? Fit::Fits : Fit::UnknownKeyword;
        return isHarmless(keyword) ? Fit::Fits : Fit::UnknownKeyword;
    }

    bool takeOut(const Attribute& value)
    {
        out_ = valueOf(value);
        return out_ && !isSize(graph_, out_);
    }

    ValueId valueOf(const Attribute& argument) const
    {
        const std::optional<std::uint32_t> slot = argument.asSlot();
        return slot && *slot < node_.operands.size() ? node_.operands[*slot] : ValueId();
    }

    bool suits(const Attribute& argument, char hint) const
    {
        const ValueId value = valueOf(argument);
        if (const std::optional<Attribute> literal = value ? literalOf(graph_, value) : argument) {
            switch (hint) {
            case 'T':
                return literal->asTensor() != nullptr;
            case 'N':
                return literal->asNumber().has_value();
            case 'B':
                return literal->kind() == Attribute::Kind::Bool;
            case 'S':
                return literal->asText().has_value();
            default:
                return literal->isSequence();
            }
        }
        const Type& type = graph_.value(value).type;
        if (hint == 'T' || hint == 'N')
            return isSize(graph_, value) == (hint == 'N');
        if (hint == 'B')
            return type.kind == Type::Kind::Scalar && type.dtype == DType::Bool;
        return hint == 'L' && (type.kind == Type::Kind::List || type.kind == Type::Kind::Tuple);
    }

    template <typename... Parts> Fit wrong(fmt::format_string<Parts...> format, Parts&&... parts)
    {
        if (explains_)
            explanation_ = fmt::format(format, std::forward<Parts>(parts)...);
        return Fit::Wrong;
    }

    const Graph& graph_;
    const Node& node_;
    Call call_;
    ValueId out_;
    bool inPlace_ = false;
    bool explains_ = false;
    std::string explanation_;
};

Call bind(const Graph& graph, NodeId node)
{
    return Binder(graph, node).bind();
}

std::string Call::misfit() const
{
    return Binder::misfitOf(*this);
}

std::string operatorName(const Graph& graph, NodeId id)
{
    const Node& node = graph.node(id);
    static constexpr auto kinds = std::to_array<const char*>({"input", "parameter", "constant", "call", "output"});
    if (node.kind != NodeKind::Call)
        return kinds.at(static_cast<std::size_t>(node.kind));
    if (node.form == Form::Group)
        return "fusion_group";
    if (node.form == Form::Lookup)
        return "lookup";
    if (node.callsBody())
        return node.op.str();
    if (const Call call = bind(graph, id); call.definition() != nullptr)
        return call.definition()->name;
    if (node.form == Form::Module)
        return node.module ? node.module->className.str() : node.op.str();
    return resolveSpelling(node.op, node.form, graph.dialect()).shortName;
}

} // namespace fuselens::ops
