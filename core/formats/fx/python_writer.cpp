#include "core/formats/fx/annotations.h"
#include "core/formats/fx/fx.h"
#include "core/formats/fx/python_expression.h"
#include "core/formats/fx/python_outline.h"
#include "core/formats/text/literal_writer.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"

#include <fmt/core.h>

#include <unordered_set>

namespace fuselens::formats::fx {

namespace {

constexpr std::string_view classOpening = R"(

class GraphModule(torch.nn.Module):
    def __init__(self, root=None):
        """Takes its submodules and parameters from a copy of `root`, the traced module, if that is given."""
        super().__init__()
        if root is not None:
            vars(self).update(vars(copy.deepcopy(root)))
)";

class Writer {
public:
    Writer(const Graph& graph, const LineTags& tags) : graph_(graph), tags_(tags)
    {
        for (const NodeId id : allNodes(graph)) {
            const Node& node = graph.node(id);
            for (const ValueId result : node.results)
                usedNames_.insert(graph.value(result).name);
            if (node.kind == NodeKind::Parameter && node.storedValue() == nullptr)
                tensors_[node.op.str()] = nullptr;
        }
    }

    std::string write() &&
    {
        const std::string forward = function("forward", Graph::root, nullptr);
        if (tags_)
            return forward + functions_;
        std::string text = expressions_.prelude() + functions_;
        text += classOpening;
        if (!moduleLines_.empty())
            text += "        else:\n" + moduleLines_;
        return text + tensorLines_ + "\n" + forward;
    }

private:
    /// `owner` is null for the top-level graph, which is a method.
    std::string function(const std::string& name, BlockId block, const Node* owner)
    {
        const std::string indent(owner == nullptr && !tags_ ? 8 : 4, ' ');
        std::string text = fmt::format("{}def {}(self{}):", indent.substr(4), name, parameters(block));
        if (owner != nullptr && !tags_)
            text += fmt::format("  {} {} {}", bodyMarker, markerOf(*owner), quotedText(owner->op.view()));
        text += '\n';

        Symbol source;
        for (const NodeId id : graph_.nodes(block)) {
            const Node& node = graph_.node(id);
            if (node.kind == NodeKind::Input)
                continue;
            if (node.kind == NodeKind::Output) {
                text += fmt::format("{}{}return {}\n", tags_(id), indent, returned(node, owner));
                continue;
            }
            if (node.source != source && !tags_) {
                source = node.source;
                text += indent + (source.empty() ? "# No stacktrace\n" : "# File: " + oneLine(source.view()) + "\n");
            }
            text += statement(id, tags_(id) + indent);
        }
        return text;
    }

    std::string parameters(BlockId block)
    {
        std::string text;
        bool needsDefault = false, afterStar = false;
        for (const NodeId id : inputsOf(graph_, block)) {
            const Node& node = graph_.node(id);
            if (!node.result())
                continue;
            const Attribute* target = findArgument(node.declared, "target");
            const std::string_view spelled = target != nullptr ? target->asText().value_or("") : "";
            const std::string_view stars = spelled.starts_with("**") ? "**" : spelled.starts_with('*') ? "*" : "";
            // A model with lifted weights has hundreds of inputs.
            const bool ownLine = tags_ && block == Graph::root;
            text += fmt::format(",{}{}{}", ownLine ? "\n" + tags_(id) + std::string(8, ' ') : " ", stars,
                                annotated(node.result()));
            afterStar = afterStar || !stars.empty();

            const Attribute* fallback = findArgument(node.declared, "default");
            if (stars.empty() && (fallback != nullptr || (needsDefault && !afterStar))) {
                text += " = " + (fallback != nullptr && isPlain(*fallback) ? expressions_.literal(*fallback) : "None");
                needsDefault = true;
            }
            if (block == Graph::root && node.storedValue() != nullptr)
                attachTensor(names_(node.result()), *node.storedValue());
        }
        return text;
    }

    static bool isPlain(const Attribute& value)
    {
        std::vector<std::uint32_t> slots;
        value.collectSlots(slots);
        return slots.empty();
    }

    std::string annotated(ValueId value)
    {
        const std::string annotation = annotationOf(graph_.value(value).type);
        return annotation.empty() ? names_(value) : names_(value) + ": " + quotedText(annotation, '"');
    }

    std::string statement(NodeId id, const std::string& indent)
    {
        const Node& node = graph_.node(id);
        const std::string expression = expressionOf(id);
        if (node.results.size() <= 1)
            return fmt::format("{}{} = {}\n", indent, node.result() ? annotated(node.result()) : names_.take("unused"),
                               expression);

        // Python cannot annotate the targets of an unpacking, so the types go first.
        std::string types, targets;
        for (const ValueId result : node.results) {
            appendItem(targets, names_(result));
            if (const std::string text = annotated(result); text != names_(result))
                appendItem(types, text, "; ");
        }
        return fmt::format("{}{}{} = {}\n", types.empty() ? "" : indent + types + ";\n", indent, targets, expression);
    }

    std::string expressionOf(NodeId id)
    {
        const Node& node = graph_.node(id);
        const Attribute* stored = node.storedValue();
        if (!node.bodies.empty()) {
            const bool keepsName = isFreeName(node.name) && usedNames_.insert(node.name).second;
            const std::string name = keepsName ? node.name : names_.take(fmt::format("run_{}", nameOf(graph_, id)));
            const std::string definition = function(name, node.bodies.front(), &node);
            functions_ += "\n\n" + definition;
            if (node.kind != NodeKind::Call)
                return fmt::format("functools.partial({}, self)", name);
            return fmt::format("{}(self{}{})", name, node.arguments.empty() ? "" : ", ", expressions_.arguments(node));
        }
        if (node.kind == NodeKind::Constant || (stored != nullptr && stored->asTensor() == nullptr))
            return stored != nullptr ? expressions_.literal(*stored, node) : "None";
        if (node.kind == NodeKind::Parameter && stored == nullptr)
            return ExpressionWriter::attribute(node.op.view());
        if (node.kind == NodeKind::Parameter)
            return ExpressionWriter::attribute(
                attachTensor(node.op.empty() ? nameOf(graph_, id) : node.op.str(), *stored));
        if (node.form == Form::Module && node.module)
            attachModule(node);
        return expressions_.call(node);
    }

    std::string returned(const Node& output, const Node* owner)
    {
        const Arguments& arguments = output.arguments;
        if (arguments.size() != 1)
            return expressions_.literal(Attribute::nest(Attribute::Kind::Tuple, arguments), output);
        const Attribute& whole = arguments.front().value;
        const bool unwraps = owner != nullptr && owner->callsBody() && owner->results.size() == 1 && whole.isSequence()
            && whole.items().size() == 1;
        return expressions_.literal(unwraps ? whole.items().front().value : whole, output);
    }

    /// Returns the path, which is another if some other parameter has this one.
    std::string attachTensor(std::string path, const Attribute& value)
    {
        if (value.asTensor() == nullptr || !value.asTensor()->hasData() || tags_)
            return path;
        if (const auto known = tensors_.find(path); known != tensors_.end()) {
            if (known->second != nullptr && *known->second == value)
                return path;
            path = names_.take(path + "_changed");
        }
        tensors_[path] = &value;
        expressions_.requireAttach();
        tensorLines_ +=
            fmt::format("        {}(self, {}, {})\n", attachFunction, quotedText(path), expressions_.literal(value));
        return path;
    }

    void attachModule(const Node& node)
    {
        const Module& module = *node.module;
        const Attribute settings = Attribute::nest(Attribute::Kind::Tuple, module.settings);
        if (!isPythonName(module.className.view()) || !isPlain(settings) || !modules_.insert(node.op).second)
            return;
        expressions_.requireAttach();
        moduleLines_ +=
            fmt::format("            {}(self, {}, torch.nn.{}({}))\n", attachFunction, quotedText(node.op.view()),
                        module.className.view(), expressions_.arguments({.arguments = module.settings}));
    }

    const Graph& graph_;
    const LineTags& tags_;
    SafeNames names_{graph_, isFreeName};
    ExpressionWriter expressions_{graph_, names_};
    std::unordered_set<std::string_view> usedNames_;
    std::unordered_map<std::string, const Attribute*> tensors_; ///< By path; null for those that `root` supplies.
    std::unordered_set<Symbol> modules_;
    std::string functions_, moduleLines_, tensorLines_;
};

} // namespace

std::string writePython(const Graph& graph)
{
    return writePython(graph, LineTags(false));
}

std::string writePython(const Graph& graph, const LineTags& tags)
{
    return Writer(graph, tags).write();
}

} // namespace fuselens::formats::fx
