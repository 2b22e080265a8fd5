#include "core/base/error.h"
#include "core/formats/onnx/attributes.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/onnx/opsets.h"
#include "core/formats/onnx/schemas.h"
#include "core/formats/text/strings.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/rewrite/fresh_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <unordered_map>
#include <unordered_set>

namespace fuselens::formats {

namespace {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;
using ValueInfos = google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>;

constexpr int firstIrWithUnlistedInitializers = 4;

/// Sets the type unless the remainder holds one that says more and is still true.
void fillType(const Type& type, onnx::ValueInfoProto& info)
{
    const Type kept = typeOf(info.type());
    const bool hasOpenSizes = type.isTensor() && type.shape && !type.staticShape();
    if (info.has_type() && !contradicts(kept, type) && (!hasOpenSizes || kept == type))
        return;
    if (onnx::TypeProto proto = protoOf(type); proto.value_case() != onnx::TypeProto::VALUE_NOT_SET)
        *info.mutable_type() = std::move(proto);
}

onnx::ModelProto remainderOf(const Graph& graph)
{
    onnx::ModelProto model;
    restoreRemainder(graph.info().declared, model);
    return model;
}

class Writer {
public:
    Writer(const Graph& graph, const std::string& path)
        : graph_(graph), tensors_(graph, path), fresh_(graph), model_(remainderOf(graph)), imports_(graph, model_)
    {
    }

    std::string write() &&
    {
        for (const onnx::FunctionProto& function : model_.functions())
            fresh_.reserve(function.name());

        writeGraph(Graph::root, *model_.mutable_graph());
        if (!graph_.info().name.empty())
            model_.mutable_graph()->set_name(graph_.info().name);
        if (model_.ByteSizeLong() > std::numeric_limits<int>::max())
            throw Error("the model is past protobuf's limit of 2 GiB; save it to a file, which can have external data");
        tensors_.saveData();
        return model_.SerializeAsString();
    }

private:
    const std::string& nameOfValue(ValueId value) const { return graph_.value(value).name; }

    void writeGraph(BlockId block, onnx::GraphProto& proto)
    {
        restoreRemainder(graph_.block(block).declared, proto);
        if (proto.ByteSizeLong() == 0)
            proto.set_name(graph_.block(block).name.empty() ? "graph" : graph_.block(block).name.str());

        std::unordered_map<std::string_view, NodeId> producers;
        std::unordered_map<std::string_view, ValueId> values;
        for (const NodeId id : graph_.nodes(block)) {
            const Node& node = graph_.node(id);
            for (const ValueId result : node.results) {
                producers.emplace(nameOfValue(result), id);
                values.emplace(nameOfValue(result), result);
            }
            if (node.kind == NodeKind::Parameter)
                writeInitializer(node, proto);
            else if (node.kind == NodeKind::Call || node.kind == NodeKind::Constant)
                writeNode(id, *proto.mutable_node());
        }
        writeInputs(block, producers, proto);
        writeOutputs(block, values, proto);
        writeValueInfo(block, values, proto);
    }

    void writeInitializer(const Node& node, onnx::GraphProto& graph)
    {
        const Attribute value = node.storedValue() != nullptr ? asTensor(*node.storedValue()) : Attribute();
        if (value.asTensor() == nullptr || !node.result())
            return; // A sparse initializer, which the graph's remainder holds.
        onnx::TensorProto& proto = *graph.add_initializer();
        restoreRemainder(node.declared, proto);
        proto.set_name(nameOfValue(node.result()));
        tensors_.fill(*value.asTensor(), proto);
    }

    /// Initializers that the model listed as inputs keep their places among the true ones.
    void writeInputs(BlockId block, const std::unordered_map<std::string_view, NodeId>& producers,
                     onnx::GraphProto& proto)
    {
        ValueInfos listed;
        listed.Swap(proto.mutable_input());
        std::unordered_map<std::string_view, const onnx::ValueInfoProto*> remainders;
        for (const onnx::ValueInfoProto& info : listed)
            remainders.emplace(info.name(), &info);
        std::unordered_set<NodeId> written;
        const auto add = [&](NodeId id) {
            const ValueId value = graph_.node(id).result();
            if (!value || !written.insert(id).second)
                return;
            onnx::ValueInfoProto& info = *proto.add_input();
            if (const auto found = remainders.find(nameOfValue(value)); found != remainders.end())
                info = *found->second;
            info.set_name(nameOfValue(value));
            const Attribute* stored = graph_.node(id).storedValue();
            fillType(stored != nullptr && stored->asTensor() != nullptr ? stored->asTensor()->type()
                                                                        : graph_.value(value).type,
                     info);
        };

        const std::vector<NodeId> inputs = inputsOf(graph_, block);
        auto next = inputs.begin();
        for (const onnx::ValueInfoProto& info : listed) {
            const auto found = producers.find(info.name());
            if (found != producers.end() && graph_.node(found->second).kind == NodeKind::Parameter)
                add(found->second);
            else if (found != producers.end() && next != inputs.end())
                add(*next++);
        }
        std::for_each(next, inputs.end(), add);
        for (const NodeId id : graph_.nodes(block)) {
            if (model_.ir_version() < firstIrWithUnlistedInitializers && block == Graph::root
                && graph_.node(id).kind == NodeKind::Parameter && graph_.node(id).declared.empty()
                && !remainders.contains(nameOf(graph_, id)))
                add(id);
        }
    }

    /// Callers know outputs by name, so a rewrite that put another value there does not rename them.
    void writeOutputs(BlockId block, const std::unordered_map<std::string_view, ValueId>& values,
                      onnx::GraphProto& proto)
    {
        const std::vector<ValueId> returned = returnedBy(block);
        ValueInfos listed;
        listed.Swap(proto.mutable_output());
        const bool samePlaces = static_cast<std::size_t>(listed.size()) == returned.size();
        std::unordered_set<std::string> names;
        for (std::size_t i = 0; i < returned.size(); ++i) {
            onnx::ValueInfoProto& info = *proto.add_output();
            if (samePlaces)
                info = listed[static_cast<int>(i)];
            const std::string& name = nameOfValue(returned[i]);
            if (info.name() != name) {
                const bool isFree = !info.name().empty() && !values.contains(info.name()) && block == Graph::root;
                const bool isOwn = values.contains(name) && !names.contains(name);
                if (!isFree)
                    info.set_name(isOwn || !graph_.producer(returned[i]) ? name : fresh_.take(name));
                if (info.name() != name)
                    addIdentity(name, info.name(), *proto.mutable_node());
            }
            names.insert(info.name());
            fillType(graph_.value(returned[i]).type, info);
        }
    }

    void writeValueInfo(BlockId block, const std::unordered_map<std::string_view, ValueId>& values,
                        onnx::GraphProto& proto)
    {
        ValueInfos listed;
        listed.Swap(proto.mutable_value_info());
        std::unordered_set<std::string_view> described;
        for (const onnx::ValueInfoProto& info : proto.output())
            described.insert(info.name());
        for (const onnx::ValueInfoProto& info : listed) {
            const auto found = values.find(info.name());
            if (found == values.end() && !info.has_type())
                continue;
            described.insert(info.name());
            onnx::ValueInfoProto& kept = *proto.add_value_info() = info;
            if (found != values.end())
                fillType(graph_.value(found->second).type, kept);
        }
        for (const NodeId id : graph_.nodes(block)) {
            for (const ValueId result : graph_.node(id).results) {
                const Value& value = graph_.value(result);
                if (graph_.node(id).kind != NodeKind::Call || value.type.dtype == DType::Unknown
                    || described.contains(value.name))
                    continue;
                onnx::ValueInfoProto& info = *proto.add_value_info();
                info.set_name(value.name);
                fillType(value.type, info);
            }
        }
    }

    std::vector<ValueId> returnedBy(BlockId block) const
    {
        const NodeId output = graph_.output(block);
        return output ? graph_.node(output).operands : std::vector<ValueId>();
    }

    void addIdentity(const std::string& from, const std::string& to, Nodes& nodes)
    {
        imports_.use(defaultDomain);
        onnx::NodeProto& node = *nodes.Add();
        node.set_op_type("Identity");
        node.add_input(from);
        node.add_output(to);
    }

    void writeNode(NodeId id, Nodes& nodes)
    {
        const Node& node = graph_.node(id);
        onnx::NodeProto& proto = *nodes.Add();
        if (node.kind != NodeKind::Parameter)
            restoreRemainder(node.declared, proto);
        if (!node.name.empty())
            proto.set_name(node.name);

        const int omittedAtEnd = proto.output_size();
        proto.clear_output();
        for (const ValueId result : node.results) {
            const bool omitted =
                findArgument(graph_.value(result).declared, omittedKey) != nullptr && graph_.useCount(result) == 0;
            proto.add_output(omitted ? "" : nameOfValue(result));
        }
        for (int i = 0; i < omittedAtEnd; ++i)
            proto.add_output();

        if (node.callsBody() && node.bodies.size() == 1 && !isAsDefined(node))
            return writeCall(node, proto);
        const std::string_view op = node.kind == NodeKind::Call ? node.op.view() : "Constant";
        const std::size_t divider = op.rfind("::");
        proto.set_op_type(std::string(divider == nowhere ? op : op.substr(divider + 2)));
        if (divider != nowhere)
            proto.set_domain(std::string(op.substr(0, divider)));
        imports_.use(divider == nowhere ? defaultDomain : op.substr(0, divider));
        for (const Argument& argument : node.arguments) {
            if (!argument.name.empty())
                continue;
            const auto slot = argument.value.asSlot();
            if (!slot && !argument.value.isNone())
                throw Error(fmt::format("the inputs of an ONNX node are values, but {} has {}", nameOf(graph_, id),
                                        toString(argument.value)));
            proto.add_input(slot ? nameOfValue(node.operands.at(*slot)) : "");
        }
        writeAttributes(node, proto);
    }

    /// Those that the remainder lists come first, in its order.
    void writeAttributes(const Node& node, onnx::NodeProto& proto)
    {
        google::protobuf::RepeatedPtrField<onnx::AttributeProto> listed;
        listed.Swap(proto.mutable_attribute());
        std::unordered_set<std::string_view> written;
        for (const onnx::AttributeProto& remainder : listed) {
            const Attribute* stored = node.storedValue();
            const auto shorthand = stored != nullptr ? tensorOfShorthand(remainder) : std::nullopt;
            if (shorthand && Attribute::tensor(*shorthand) == *stored && written.insert("value").second)
                *proto.add_attribute() = remainder;
            else if (written.insert(remainder.name()).second)
                writeAttribute(node, remainder, proto);
        }
        const auto add = [&](Symbol name) {
            onnx::AttributeProto named;
            named.set_name(name.str());
            if (!name.empty() && written.insert(name.view()).second)
                writeAttribute(node, named, proto);
        };
        for (const Argument& argument : node.arguments)
            add(argument.name);
        for (const BlockId body : node.bodies)
            add(graph_.block(body).name);
    }

    void writeAttribute(const Node& node, onnx::AttributeProto attribute, onnx::NodeProto& proto)
    {
        if (const Attribute* value = findArgument(node.arguments, attribute.name())) {
            if (value->isNone())
                return;
            fillAttribute(value == node.storedValue() ? asTensor(*value)
                                                      : asOnnxAttribute(graph_, node, attribute.name(), *value),
                          attribute, tensors_);
            *proto.add_attribute() = std::move(attribute);
            return;
        }
        for (const BlockId body : node.bodies) {
            if (node.callsBody() || graph_.block(body).name != attribute.name())
                continue;
            const bool several = attribute.type() == onnx::AttributeProto::GRAPHS;
            attribute.set_type(several ? onnx::AttributeProto::GRAPHS : onnx::AttributeProto::GRAPH);
            writeGraph(body, several ? *attribute.add_graphs() : *attribute.mutable_g());
        }
        if (holdsGraphs(attribute))
            *proto.add_attribute() = std::move(attribute);
    }

    /// Whether the node calls one of the model's own functions, whose body nothing has changed.
    bool isAsDefined(const Node& node) const
    {
        const BlockId body = node.bodies.front();
        if (imports_.definitionOf(node) == nullptr)
            return false;
        if (const Attribute* listing = findArgument(graph_.block(body).declared, listingKey))
            return listing->asText() == listingOf(graph_, body);
        const Attribute* hash = findArgument(graph_.block(body).declared, fingerprintKey);
        return hash != nullptr && hash->asInt() == fingerprint(graph_, body);
    }

    void writeCall(const Node& node, onnx::NodeProto& proto)
    {
        onnx::FunctionProto function = functionOf(node.bodies.front());
        std::string stem(node.op.empty() ? "fused" : node.op.view().substr(node.op.view().rfind(':') + 1));
        std::ranges::replace_if(stem, [](char c) { return !isNameCharacter(c); }, '_');
        function.set_name(fresh_.take(stem));
        function.set_domain("fuselens");
        imports_.fill(function, node);

        proto.set_op_type(function.name());
        proto.set_domain(function.domain());
        proto.clear_attribute();
        proto.mutable_output()->DeleteSubrange(static_cast<int>(node.results.size()),
                                               proto.output_size() - static_cast<int>(node.results.size()));
        eraseNewField(proto, NewField::NodeOverload);
        for (const ValueId operand : node.operands)
            proto.add_input(nameOfValue(operand));
        *model_.add_functions() = std::move(function);
    }

    onnx::FunctionProto functionOf(BlockId body)
    {
        onnx::FunctionProto function;
        std::unordered_set<std::string> unusable; // A function's outputs are distinct, and none is an input.
        for (const NodeId id : graph_.nodes(body)) {
            const Node& node = graph_.node(id);
            if (node.kind == NodeKind::Input) {
                function.add_input(nameOf(graph_, id));
                unusable.insert(nameOf(graph_, id));
            } else if (node.kind != NodeKind::Output) {
                writeNode(id, *function.mutable_node());
            }
        }
        for (const ValueId value : returnedBy(body)) {
            const std::string& name = nameOfValue(value);
            const std::string output = unusable.insert(name).second ? name : fresh_.take(name);
            if (output != name)
                addIdentity(name, output, *function.mutable_node());
            function.add_output(output);
        }
        return function;
    }

    const Graph& graph_;
    TensorWriter tensors_;
    FreshNames fresh_;
    onnx::ModelProto model_;
    OpsetImports imports_;
};

} // namespace

std::string writeOnnx(const Graph& graph)
{
    return writeOnnxBeside(graph, {});
}

std::string writeOnnxBeside(const Graph& graph, const std::string& path)
try {
    return Writer(graph, path).write();
} catch (const Unevaluable& unreadable) {
    throw Error(unreadable.what());
}

} // namespace fuselens::formats
