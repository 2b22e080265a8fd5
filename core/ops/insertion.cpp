#include "core/ops/insertion.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/dialect.h"
#include "core/ops/autocast.h"
#include "core/ops/cells.h"
#include "core/ops/spelling.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace fuselens::ops {

namespace {

std::vector<std::string_view> spacesOf(Dialect dialect)
{
    return pieces(traitsOf(dialect).newCallSpaces, ' ');
}

bool takes(const Signature& signature, const Arguments& arguments)
{
    const auto isKnown = [&](const Argument& argument) {
        return argument.value.isNone() || signature.indexOf(argument.name.view()) < signature.parameters.size();
    };
    const auto isSatisfied = [&](const Parameter& parameter) {
        const Attribute* given = findArgument(arguments, parameter.name);
        if (parameter.fixed)
            return given == nullptr || *given == *parameter.fallback;
        return given != nullptr || parameter.fallback;
    };
    return std::ranges::all_of(arguments, isKnown) && std::ranges::all_of(signature.parameters, isSatisfied);
}

/// With no `arguments`, any spelling will do.
const Signature* chooseSignature(const Graph& graph, std::string_view canonical, const Arguments* arguments)
{
    const Definition* wanted = Table::instance().definition(canonical);
    if (wanted == nullptr)
        return nullptr;
    for (const std::string_view space : spacesOf(graph.dialect())) {
        for (const Signature& signature : Table::instance().signatures()) {
            const bool means =
                signature.definition == wanted || (space == "onnx" && covers(*signature.definition, *wanted));
            if (signature.space == space && means && signature.sinceOpset <= opsetOf(graph)
                && signature.name.find("::") == std::string::npos
                && (arguments == nullptr || takes(signature, *arguments)))
                return &signature;
        }
    }
    return nullptr;
}

/// "torch.ops.aten." or ExecuTorch's prefix if that is how the nearest call is spelled, else empty.
std::string atenPrefixNear(const Graph& graph, Position position)
{
    constexpr int reach = 500;
    NodeId behind = position.after;
    NodeId ahead = behind ? graph.next(behind) : graph.first(position.block);
    for (int step = 0; step < reach && (ahead || behind); ++step) {
        for (const NodeId id : {ahead, behind}) {
            const std::string_view op = id && graph.node(id).kind == NodeKind::Call ? graph.node(id).op.view() : "";
            if (op.starts_with("executorch"))
                return "executorch.exir.dialects.edge._ops.aten.";
            if (op.starts_with("torch.ops.") || op.starts_with("aten."))
                return "torch.ops.aten.";
            if (op.starts_with("torch."))
                return {};
        }
        ahead = ahead ? graph.next(ahead) : ahead;
        behind = behind ? graph.previous(behind) : behind;
    }
    return {};
}

Type typeOfLiteral(const Attribute& literal)
{
    switch (literal.kind()) {
    case Attribute::Kind::Tensor:
        return literal.asTensor()->type();
    case Attribute::Kind::Bool:
        return Type::scalar(DType::Bool);
    case Attribute::Kind::Int:
        return Type::scalar(DType::I64);
    case Attribute::Kind::Float:
        return Type::scalar(DType::F64);
    case Attribute::Kind::List:
    case Attribute::Kind::Tuple:
        return Type::list(literal.items().empty() ? Type::scalar(DType::I64) : typeOfLiteral(literal.items()[0].value));
    case Attribute::Kind::Operand:
        return Type::tensor(DType::Unknown);
    default:
        return Type::other(Symbol(literal.isNone() ? "NoneType" : "str"));
    }
}

class Inserter {
public:
    Inserter(Rewriter& rewriter, const Signature& signature, Position position, DType numberType)
        : rewriter_(rewriter), signature_(signature), position_(position), numberType_(numberType),
          dialect_(rewriter.graph().dialect())
    {
    }

    std::vector<NodeId> insert(Node node) &&
    {
        node_ = std::move(node);
        const Arguments given = std::exchange(node_.arguments, {});
        spell();
        for (const Parameter& parameter : signature_.parameters) {
            const Attribute* value = findArgument(given, parameter.name);
            if (!parameter.fixed)
                addArgument(parameter,
                            value != nullptr && !value->isNone() ? coded(parameter, *value)
                                                                 : parameter.fallback.value_or(Attribute()));
        }
        node_.renumberOperands();
        add(std::move(node_));
        return std::move(inserted_);
    }

private:
    void spell()
    {
        node_.kind = NodeKind::Call;
        node_.form = Form::Function;
        node_.module = nullptr;
        std::string op = signature_.name;
        if (dialect_ == Dialect::TorchScript)
            op = (signature_.space == "prim" ? "prim::" : "aten::") + op;
        else if (dialect_ == Dialect::Fx)
            op = pythonSpelling();
        node_.op = Symbol(op);
    }

    std::string pythonSpelling()
    {
        const std::string& name = signature_.name;
        if (signature_.space != "torch")
            return (signature_.space == "op" ? "operator." : "torch.nn.functional.") + name;
        if (const std::string prefix = atenPrefixNear(rewriter_.graph(), position_); !prefix.empty()) {
            aten_ = true;
            return prefix + name + "." + (signature_.overload.empty() ? "default" : signature_.overload);
        }
        if (name == "to") {
            node_.form = Form::Method;
            return name;
        }
        const bool isFunctional = signature_.definition->family == Family::Activation || name == "linear"
            || name == "pad" || signature_.definition->family == Family::Pooling;
        return (isFunctional ? "torch.nn.functional." : "torch.") + name;
    }

    /// Puts a dtype's code in place of its name where the dialect wants that.
    Attribute coded(const Parameter& parameter, const Attribute& value) const
    {
        const std::optional<DType> dtype =
            parameter.name == "dtype" ? dtypeNamed(value.asText().value_or("")) : std::nullopt;
        switch (dtype ? *traitsOf(dialect_).dtypeSpelling : DTypeSpelling::TorchWord) {
        case DTypeSpelling::NumPyWord:
            return Attribute::word(isFloat(*dtype) ? infoOf(*dtype).torchName : "int_");
        case DTypeSpelling::OnnxCode:
            return Attribute::integer(infoOf(*dtype).onnxCode);
        case DTypeSpelling::ScalarTypeCode:
            return Attribute::integer(infoOf(*dtype).scalarTypeCode);
        case DTypeSpelling::TorchWord:
            break;
        }
        return value;
    }

    void addArgument(const Parameter& parameter, const Attribute& value)
    {
        const bool isDefault = parameter.fallback && value == *parameter.fallback;
        const bool isOperand = value.asSlot().has_value();
        if (dialect_ == Dialect::TorchScript) {
            node_.arguments.push_back({{}, asOperand(value)});
        } else if (isDefault) {
            skipped_ += 1;
        } else if (parameter.gathers && value.isSequence()
                   && (!traitsOf(dialect_).pythonCalls || (!aten_ && signature_.name == "einsum"))) {
            node_.arguments.insert(node_.arguments.end(), value.items().begin(), value.items().end());
        } else if (traitsOf(dialect_).inputsPrecedeAttributes && !parameter.afterSlash) {
            node_.arguments.resize(node_.arguments.size() + std::exchange(skipped_, 0));
            const bool isLoneAxis = parameter.ownName == "axes" && value.asInt();
            node_.arguments.push_back({{}, asOperand(isLoneAxis ? Attribute::list({value}) : value)});
        } else if (dialect_ == Dialect::Concrete && (parameter.name == "input" || parameter.name == "other")) {
            node_.arguments.push_back({{}, asOperand(value)});
        } else {
            const bool isPositional =
                traitsOf(dialect_).pythonCalls ? !parameter.fallback || (isOperand && skipped_ == 0) : isOperand;
            const bool afterKeyword = !node_.arguments.empty() && !node_.arguments.back().name.empty();
            node_.arguments.push_back({isPositional && !afterKeyword ? Symbol() : Symbol(parameter.ownName), value});
        }
    }

    Attribute asOperand(const Attribute& value)
    {
        if (value.asSlot())
            return value;
        std::vector<std::uint32_t> slots;
        value.collectSlots(slots);
        const Attribute literal = dialect_ == Dialect::TorchScript ? value : asTensor(value);
        const bool numbered = traitsOf(dialect_).numbersLiterals;
        const ValueId result =
            rewriter_.addValue({rewriter_.freshName(numbered ? "" : "constant"), typeOfLiteral(literal)});
        if (slots.empty()) {
            const bool staysNumber = dialect_ == Dialect::Concrete && value.asNumber();
            note(insertConstant(rewriter_, staysNumber ? value : literal, result, position_));
        } else {
            Node list{
                .stage = node_.stage, .op = Symbol("prim::ListConstruct"), .results = {result}, .scope = node_.scope};
            for (const Argument& item : value.items())
                list.addPositional(node_.operands.at(*asOperand(item.value).asSlot()));
            add(std::move(list));
        }
        return node_.addOperand(result);
    }

    Attribute asTensor(const Attribute& value) const
    {
        if (const auto integers = value.asIntegers())
            return Attribute::tensor(Tensor::of(DType::I64, {std::ssize(*integers)}, *integers));
        if (!value.asNumber())
            return value;
        const DType natural = value.asInt() ? DType::I64 : *traitsOf(dialect_).literalFloat;
        return Attribute::tensor(
            tensorOf(numberType_ != DType::Unknown ? numberType_ : natural, {}, {*value.asNumber()}));
    }

    void add(Node node)
    {
        inheritAutocast(rewriter_.graph(), position_, node);
        note(rewriter_.insert(std::move(node), position_));
    }

    void note(NodeId id)
    {
        inserted_.push_back(id);
        position_.after = id;
    }

    Rewriter& rewriter_;
    const Signature& signature_;
    Position position_;
    DType numberType_;
    Dialect dialect_;
    Node node_;
    bool aten_ = false;
    std::size_t skipped_ = 0;
    std::vector<NodeId> inserted_;
};

} // namespace

bool canSpell(const Graph& graph, std::string_view canonical)
{
    return chooseSignature(graph, canonical, nullptr) != nullptr;
}

std::vector<NodeId> insertCall(Rewriter& rewriter, std::string_view canonical, Node call, Position position,
                               DType numberType)
{
    const Signature* signature = chooseSignature(rewriter.graph(), canonical, &call.arguments);
    if (signature == nullptr) {
        throw Error(fmt::format("{} has no way to spell {} with these arguments", nameOf(rewriter.graph().dialect()),
                                canonical));
    }
    return Inserter(rewriter, *signature, position, numberType).insert(std::move(call));
}

NodeId insertConstant(Rewriter& rewriter, const Attribute& literal, ValueId result, Position position)
{
    const Dialect dialect = rewriter.graph().dialect();
    Node node{.kind = NodeKind::Constant, .results = {result}};
    if (dialect == Dialect::Fx) {
        node.kind = NodeKind::Parameter;
        node.op = Symbol(rewriter.graph().value(result).name);
    } else {
        node.op = Symbol(*traitsOf(dialect).constantOperator);
    }
    if (position.after)
        node.stage = rewriter.graph().node(position.after).stage;
    if (dialect == Dialect::TorchScript && literal.kind() == Attribute::Kind::Bool)
        setArgument(node.arguments, "value", Attribute::integer(*literal.asInt()));
    else if (!literal.isNone())
        setArgument(node.arguments, "value", literal);
    return rewriter.insert(std::move(node), position);
}

} // namespace fuselens::ops
