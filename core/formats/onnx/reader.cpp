#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/formats/onnx/attributes.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/onnx/opsets.h"
#include "core/formats/places.h"
#include "core/formats/text/strings.h"
#include "core/formats/value_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace fuselens::formats {

namespace {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;
using ValueInfos = google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>;

/// An empty string that is present stays, so that it is written again.
template <typename Clear> std::string takeText(const std::string& field, Clear clear)
{
    std::string text = field;
    if (!text.empty())
        clear();
    return text;
}

void readPlace(const onnx::NodeProto& proto, Node& node)
{
    node.scope = scopeOfNodeName(node.name);
    for (const std::string_view bytes : newFields(proto, NewField::NodeMetadata)) {
        onnx::StringStringEntryProto entry;
        parseMessage(bytes, entry);
        if (entry.key() == onnxStackTraceKey)
            node.source = sourceOfStackTrace(entry.value());
        if (entry.key() == "pkg.torch.onnx.name_scopes")
            node.scope = scopeOfNameScopes(entry.value());
    }
}

std::string functionKey(const std::string& domain, const std::string& name,
                        const std::vector<std::string_view>& overload)
{
    return fmt::format("{}\n{}\n{}", domain, name, overload.empty() ? "" : overload.back());
}

/// The names of one graph or function.
struct Scope {
    BlockId block;
    Scope* outer = nullptr; ///< Null where no outer value can be read.
    /// An optional input that the call leaves out is defined, and has no value.
    std::unordered_map<std::string, NameSlot> slots{};
    std::unordered_map<std::string, Type> types{};
};

class Reader {
public:
    Reader(const std::string& path, Progress progress) : tensors_(path), progress_(std::move(progress)) {}

    Dump read(onnx::ModelProto& model, bool cutShort) &&
    {
        for (const onnx::FunctionProto& function : model.functions())
            functions_[functionKey(function.domain(), function.name(),
                                   newFields(function, NewField::FunctionOverload))] = &function;
        GraphInfo info{.dialect = Dialect::Onnx, .name = model.graph().name()};
        for (const auto& opset : model.opset_import())
            info.opsets.push_back({Symbol(domainOf(opset)), Attribute::integer(opset.version())});
        // A function may use a domain that the model itself does not import.
        for (const onnx::FunctionProto& function : model.functions()) {
            for (const auto& opset : function.opset_import()) {
                if (const Symbol domain(domainOf(opset)); findArgument(info.opsets, domain.view()) == nullptr)
                    info.opsets.push_back({domain, Attribute::integer(opset.version())});
            }
        }
        // Models from before opsets existed use the first.
        if (info.opsets.empty() && !cutShort)
            info.opsets.push_back({Symbol(defaultDomain), Attribute::integer(1)});

        Block root = builder_.graph().block(Graph::root);
        Scope scope{Graph::root};
        readGraph(*model.mutable_graph(), scope, !cutShort || model.graph().output_size() > 0);
        keepRemainder(model.graph(), root.declared);
        builder_.update(Graph::root, std::move(root));

        model.clear_graph();
        keepRemainder(model, info.declared);
        if (cutShort)
            setArgument(info.declared, cutShortKey,
                        Attribute::text("The model is cut short or damaged: this is what comes before the fault."));
        builder_.setInfo(info);
        return {"onnx", {{info.name, 0, std::move(builder_).finish()}}, tensors_.notices()};
    }

private:
    /// Leaves the remainder in `proto`. Its inputs, outputs and value_info stay, for their order, without the types
    /// that the values now hold.
    void readGraph(onnx::GraphProto& proto, Scope& scope, bool returns = true)
    {
        for (const onnx::TensorProto& initializer : proto.initializer())
            scope.slots[initializer.name()];
        for (const auto& sparse : proto.sparse_initializer())
            scope.slots[sparse.values().name()];
        std::vector<std::string> inputs;
        for (const onnx::ValueInfoProto& input : proto.input()) {
            if (!scope.slots.contains(input.name()))
                inputs.push_back(input.name());
        }
        for (const ValueInfos* list : {&proto.input(), &proto.output(), &proto.value_info()}) {
            for (const onnx::ValueInfoProto& info : *list) {
                if (Type& type = scope.types[info.name()]; !type.isKnown())
                    type = typeOf(info.type());
            }
        }
        scope.slots.clear();

        for (const std::string& name : inputs)
            append({.kind = NodeKind::Input, .results = {define(scope, name)}}, scope);
        for (onnx::TensorProto& initializer : *proto.mutable_initializer())
            readInitializer(initializer, scope);
        proto.clear_initializer();
        for (const auto& sparse : proto.sparse_initializer())
            append({.kind = NodeKind::Parameter, .results = {define(scope, sparse.values().name())}}, scope);
        readNodes(*proto.mutable_node(), scope);
        proto.clear_node();

        Node output{.kind = NodeKind::Output};
        for (const onnx::ValueInfoProto& info : proto.output())
            addInput(output, scope, info.name());
        if (returns)
            append(std::move(output), scope);
        for (ValueInfos* list : {proto.mutable_input(), proto.mutable_output(), proto.mutable_value_info()})
            dropImpliedTypes(*list, scope);
    }

    void dropImpliedTypes(ValueInfos& list, const Scope& scope) const
    {
        for (onnx::ValueInfoProto& info : list) {
            const auto found = scope.slots.find(info.name());
            if (found != scope.slots.end() && found->second.defined
                && protoOf(builder_.graph().value(found->second.value).type).SerializeAsString()
                    == info.type().SerializeAsString())
                info.clear_type();
        }
    }

    void readInitializer(onnx::TensorProto& proto, Scope& scope)
    {
        const Tensor tensor = tensors_.take(proto);
        const std::string name = takeText(proto.name(), [&] { proto.clear_name(); });
        scope.types[name] = tensor.type();
        Node node{.kind = NodeKind::Parameter,
                  .arguments = {{valueKey_, Attribute::tensor(tensor)}},
                  .results = {define(scope, name)}};
        if (const std::size_t dot = name.rfind('.'); dot != nowhere && !contains(name, "/"))
            node.scope = Symbol(std::string_view(name).substr(0, dot));
        keepRemainder(proto, node.declared);
        append(std::move(node), scope);
    }

    void readNodes(Nodes& nodes, Scope& scope)
    {
        if (++depth_ > limits::nesting + 1)
            throw Error(fmt::format("the nesting of graphs is past the limit of {} levels", limits::nesting));
        for (const onnx::NodeProto& proto : nodes) {
            for (const std::string& name : proto.output()) {
                if (!name.empty())
                    scope.slots.try_emplace(name);
            }
        }
        for (int i = 0; i < nodes.size(); ++i) {
            if (scope.block == Graph::root)
                progress_.report(static_cast<std::size_t>(i), static_cast<std::size_t>(nodes.size()));
            readNode(nodes[i], scope);
        }
        --depth_;
    }

    void readNode(onnx::NodeProto& proto, Scope& scope)
    {
        progress_.check();
        const bool standard = proto.domain().empty() || proto.domain() == defaultDomain;
        Node node{.name = takeText(proto.name(), [&] { proto.clear_name(); }),
                  .op = Symbol(standard ? proto.op_type() : proto.domain() + "::" + proto.op_type())};
        readPlace(proto, node);
        if (node.op == "Constant" && proto.input().empty())
            node.kind = NodeKind::Constant;
        bindReferences(proto);
        for (const std::string& name : proto.input())
            addInput(node, scope, name);

        const auto function =
            functions_.find(functionKey(proto.domain(), proto.op_type(), newFields(proto, NewField::NodeOverload)));
        if (function != functions_.end() && std::ranges::count(calls_, function->second, &Call::function) == 0) {
            node.form = Form::Subroutine;
            node.bodies = {expand(*function->second, proto, node)};
        }
        readAttributes(proto, node, scope);
        readOutputs(proto, node, scope);

        proto.clear_input();
        proto.clear_op_type();
        if (!standard)
            proto.clear_domain();
        keepRemainder(proto, node.declared);
        append(std::move(node), scope);
    }

    /// The remainder keeps the outputs that are left out at the end.
    void readOutputs(onnx::NodeProto& proto, Node& node, Scope& scope)
    {
        int count = proto.output_size();
        while (count > 0 && proto.output(count - 1).empty())
            --count;
        for (int i = 0; i < count; ++i) {
            node.results.push_back(
                !proto.output(i).empty()
                    ? define(scope, proto.output(i))
                    : builder_.addValue({.name = fmt::format("omitted_{}", omitted_++),
                                         .declared = {{Symbol(omittedKey), Attribute::boolean(true)}}}));
        }
        proto.mutable_output()->DeleteSubrange(0, count);
    }

    void readAttributes(onnx::NodeProto& proto, Node& node, Scope& scope)
    {
        bool implied = true;
        for (onnx::AttributeProto& attribute : *proto.mutable_attribute()) {
            const Symbol name(attribute.name().empty() ? "_" : attribute.name());
            const auto shorthand = node.kind == NodeKind::Constant ? tensorOfShorthand(attribute) : std::nullopt;
            if (shorthand) {
                node.arguments.push_back({valueKey_, Attribute::tensor(*shorthand)});
                implied = false;
            } else if (holdsGraphs(attribute) && node.form != Form::Subroutine) {
                if (attribute.has_g())
                    node.bodies.push_back(readBody(*attribute.mutable_g(), name, scope));
                for (onnx::GraphProto& body : *attribute.mutable_graphs())
                    node.bodies.push_back(readBody(body, name, scope));
                attribute.clear_g();
                attribute.clear_graphs();
                implied = false;
            } else {
                node.arguments.push_back({name, takeAttribute(attribute, tensors_)});
                implied = implied && isImplied(attribute, node.arguments.back().value);
            }
        }
        if (implied)
            proto.clear_attribute();
    }

    BlockId readBody(onnx::GraphProto& proto, Symbol name, Scope& outer)
    {
        Block block{name};
        Scope scope{builder_.addBlock(block), &outer};
        readGraph(proto, scope);
        keepRemainder(proto, block.declared);
        builder_.update(scope.block, std::move(block));
        return scope.block;
    }

    /// Each call gets a body of its own, in which the call's attributes and omitted inputs are already in place.
    BlockId expand(const onnx::FunctionProto& function, const onnx::NodeProto& call, const Node& node)
    {
        Block block{Symbol(node.name.empty() && call.output_size() > 0 ? call.output(0) : node.name), true};
        Scope scope{builder_.addBlock(block)};
        for (int i = 0; i < function.input_size(); ++i) {
            if (static_cast<std::size_t>(i) < node.arguments.size()
                && !node.arguments[static_cast<std::size_t>(i)].value.isNone())
                append({.kind = NodeKind::Input, .results = {define(scope, function.input(i))}}, scope);
            else
                scope.slots[function.input(i)] = {{}, true};
        }

        calls_.push_back({&function, {}});
        for (const std::string_view bytes : newFields(function, NewField::FunctionDefaults)) {
            onnx::AttributeProto attribute;
            parseMessage(bytes, attribute);
            calls_.back().attributes[attribute.name()] = attribute;
        }
        for (const onnx::AttributeProto& attribute : call.attribute())
            calls_.back().attributes[attribute.name()] = attribute;
        charge(function);
        Nodes nodes = function.node();
        readNodes(nodes, scope);
        calls_.pop_back();

        int count = std::min(call.output_size(), function.output_size());
        while (count > 0 && call.output(count - 1).empty())
            --count;
        Node output{.kind = NodeKind::Output};
        for (int i = 0; i < count; ++i)
            addInput(output, scope, function.output(i));
        append(std::move(output), scope);

        setArgument(block.declared, listingKey, Attribute::text(listingOf(builder_.graph(), scope.block)));
        builder_.update(scope.block, std::move(block));
        return scope.block;
    }

    /// Functions that call each other can make a small file stand for any amount of memory.
    void charge(const Message& copied)
    {
        copiedBytes_ += copied.ByteSizeLong();
        if (copiedBytes_ > limits::textBytes)
            throw Error("the model's functions expand past the limit of 1 GiB");
    }

    /// Replaces each reference to an attribute of the function being expanded by its value, or drops it.
    void bindReferences(onnx::NodeProto& proto)
    {
        for (int i = proto.attribute_size() - 1; i >= 0 && !calls_.empty(); --i) {
            onnx::AttributeProto& attribute = *proto.mutable_attribute(i);
            if (attribute.ref_attr_name().empty())
                continue;
            const auto given = calls_.back().attributes.find(attribute.ref_attr_name());
            if (given == calls_.back().attributes.end()) {
                proto.mutable_attribute()->DeleteSubrange(i, 1);
                continue;
            }
            const std::string name = attribute.name();
            charge(given->second);
            attribute = given->second;
            attribute.set_name(name);
        }
    }

    void addInput(Node& node, Scope& scope, const std::string& name)
    {
        if (const ValueId value = name.empty() ? ValueId() : use(scope, name))
            node.addPositional(value);
        else
            node.arguments.emplace_back();
    }

    ValueId use(Scope& scope, const std::string& name)
    {
        Scope* holder = &scope;
        while (holder->outer != nullptr && !holder->slots.contains(name))
            holder = holder->outer;
        return holder->slots[name].use(builder_, name);
    }

    ValueId define(Scope& scope, const std::string& name)
    {
        const auto type = scope.types.find(name);
        return scope.slots[name].define(builder_, {name, type == scope.types.end() ? Type() : type->second});
    }

    void append(Node node, const Scope& scope) { builder_.append(std::move(node), scope.block); }

    struct Call {
        const onnx::FunctionProto* function;
        std::map<std::string, onnx::AttributeProto> attributes;
    };

    GraphBuilder builder_;
    TensorReader tensors_;
    Progress progress_;
    std::unordered_map<std::string, const onnx::FunctionProto*> functions_;
    std::vector<Call> calls_; ///< Those being expanded. A function that calls itself stays opaque.
    Symbol valueKey_{"value"};
    std::size_t copiedBytes_ = 0, omitted_ = 0;
    int depth_ = 0;
};

} // namespace

bool looksLikeOnnx(std::string_view bytes)
{
    // The tag of ir_version, or failing that of producer_name. No text begins with either.
    return bytes.starts_with('\x08') || bytes.starts_with('\x12');
}

Dump readOnnx(std::string bytes, const std::string& path, const Progress& progress)
{
    onnx::ModelProto model;
    const bool whole = parseMessage(std::exchange(bytes, {}), model);
    if (!whole && model.graph().node_size() > 0 && model.graph().initializer().empty() && model.graph().input().empty())
        model.mutable_graph()->mutable_node()->RemoveLast(); // The fault may lie inside it.
    if (whole && !model.has_graph())
        throw Error("this is not an ONNX model: it holds no graph");
    if (!whole && model.graph().node().empty())
        throw Error(
            fmt::format("the ONNX model is cut short, damaged or nested past the limit of {} levels", limits::nesting));
    return Reader(path, progress).read(model, !whole);
}

} // namespace fuselens::formats
