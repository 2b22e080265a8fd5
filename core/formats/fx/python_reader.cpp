#include "core/formats/fx/annotations.h"
#include "core/formats/fx/autocast.h"
#include "core/formats/fx/fx.h"
#include "core/formats/fx/python_outline.h"
#include "core/formats/fx/python_statement.h"
#include "core/formats/fx/scopes.h"
#include "core/ir/traversal.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace fuselens::formats::fx {

namespace {

bool opensFunction(Scanner scanner)
{
    return scanner.eatWord("def");
}

std::string_view withoutStars(std::string_view parameter)
{
    return parameter.substr(parameter.rfind('*') + 1);
}

const Declaration& declarationIn(const Declarations& declarations, std::string_view name)
{
    static const Declaration nothing;
    const auto found = declarations.find(name);
    return found == declarations.end() ? nothing : found->second;
}

/// What the functions of one top-level graph share.
struct Context {
    TextDump& dump;
    const PythonOutline& outline;
    const PythonProgram& program;
    GraphBuilder builder;
    std::unordered_map<std::string_view, Type> types{}; ///< Most annotations repeat.
};

/// Reads one `def` into one block.
class FunctionReader {
public:
    /// `path` leads from the top-level module to the one that is `self` here.
    FunctionReader(Context& context, const PythonClass& owner, BlockId block, std::string path, std::size_t depth)
        : context_(context), owner_(owner), block_(block), path_(std::move(path)), depth_(depth)
    {
    }

    void read(std::size_t offset)
    {
        scanner_.seek(offset);
        scanner_.requireDepth(depth_);
        try {
            signature();
            while (!graph().output(block_)) {
                context_.dump.report(scanner_);
                statement();
            }
        } catch (const SyntaxError& error) {
            if (readingBody_)
                throw;
            appendInputs();
            context_.dump.acceptAsCutShort(error, opensFunction, context_.builder);
        }
    }

private:
    /// A name with its annotation and, in a signature, its default.
    struct Binding {
        std::string_view name;
        Type type{};
        Arguments declared{};
        bool isAnnotated = false;
    };

    const Graph& graph() const { return context_.builder.graph(); }

    void skipComments()
    {
        for (scanner_.skipSpace(); skipMetadata(scanner_) || skipComment() || skipProfiling(); scanner_.skipSpace()) {
        }
    }

    bool skipComment()
    {
        if (!scanner_.eat("#"))
            return false;
        // Later versions put "Annotation: {...}" between the '#' and "File:".
        const std::string_view comment = scanner_.line();
        if (contains(comment, "File: ") || contains(comment, "No stacktrace"))
            source_ = Symbol(after(comment, "File: "));
        scanner_.nextLine();
        return true;
    }

    /// Code that is generated for the profiler opens and closes a range around each node.
    bool skipProfiling()
    {
        if (!scanner_.sees("_rf")
            || !(contains(scanner_.line(), "._RecordFunctionFast(") || contains(scanner_.line(), ".__exit__(")))
            return false;
        scanner_.nextLine();
        return true;
    }

    void signature()
    {
        scanner_.eatWord("def");
        scanner_.name();
        scanner_.expect("(");
        for (bool first = true; skipComments(), !scanner_.eat(")"); first = false) {
            Binding input = binding("a parameter's name", "*");
            if (scanner_.eat("="))
                input.declared.push_back({Symbol("default"), LiteralParser(scanner_).item()});
            if (!(first && input.name == "self") && input.name != "*")
                inputs_.push_back(std::move(input));
            if (skipComments(); !scanner_.sees(")"))
                scanner_.expect(",");
        }
        scanner_.balanced(":");
        scanner_.expect(":");
        scanner_.nextLine();
    }

    Binding binding(std::string_view what, std::string_view others = {})
    {
        Binding result{scanner_.expectName(what, others)};
        if (!scanner_.eat(":"))
            return result;
        std::string_view text = scanner_.balanced("=,;#");
        if (text.size() >= 2 && (text.front() == '"' || text.front() == '\''))
            text = text.substr(1, text.size() - 2);
        const auto [known, isNew] = context_.types.try_emplace(text);
        if (isNew)
            known->second = typeOfAnnotation(text);
        result.type = known->second;
        result.isAnnotated = true;
        return result;
    }

    void statement()
    {
        skipComments();
        if (scanner_.eatWord("return"))
            return output();

        if (scanner_.sees("args_iter = iter("))
            return unboxInputs();

        targets_.assign(1, binding("a statement or 'return'"));
        if (const char next = scanner_.peek();
            next == ';' || next == '#' || (next == '\n' && targets_.front().isAnnotated))
            return declareAhead();
        if (scanner_.peek() != '=' && scanner_.peek() != ',' && update())
            return;
        while (scanner_.eat(",") && !scanner_.sees("="))
            targets_.push_back(binding("a name"));
        scanner_.expect("=");
        if (scanner_.sees("pytree.tree_leaves("))
            leafCount_ = targets_.size();
        if (scanner_.sees("fx_pytree.tree_flatten_spec(") || scanner_.sees("self._dynamo_bytecode_flatten(")
            || scanner_.sees("pytree.tree_leaves(") || scanner_.sees("self._in_shuffle_graph("))
            return flattenInputs();
        if (renameInput())
            return;
        appendInputs();
        assignment();
    }

    /// `a: "f32[2]"; b: "f32[3]";` gives the types of inputs that the next statement unpacks.
    void declareAhead()
    {
        declaredAhead_[targets_.front().name] = targets_.front().type;
        scanner_.eat(";");
    }

    void flattenInputs()
    {
        for (Binding& target : targets_) {
            if (!target.type.isKnown())
                target.type = declaredAhead_[target.name];
        }
        inputs_ = targets_;
        inputsByName_.clear();
        scanner_.nextLine();
    }

    /// Boxed code takes one list, and draws each input from it.
    void unboxInputs()
    {
        inputs_.clear();
        for (scanner_.nextLine(); scanner_.skipSpace(), !scanner_.eat("args_list.clear()"); scanner_.nextLine()) {
            inputs_.push_back(binding("an input or 'args_list.clear()'", "*"));
            scanner_.expect("=");
            scanner_.expect("next(args_iter)");
        }
    }

    /// `input_1 = input` says that the placeholder input_1 is the parameter `input`.
    bool renameInput()
    {
        if (inputs_.empty() || targets_.size() != 1)
            return false;
        if (inputsByName_.empty()) {
            for (std::size_t i = 0; i < inputs_.size(); ++i)
                inputsByName_[withoutStars(inputs_[i].name)] = i;
        }
        Scanner ahead = scanner_;
        const auto found = inputsByName_.find(ahead.name());
        if (found == inputsByName_.end() || (ahead.peek() != '\n' && ahead.peek() != ';'))
            return false;
        Binding& input = inputs_[found->second];
        if (findArgument(input.declared, "target") != nullptr)
            return false;
        input.declared.push_back({Symbol("target"), Attribute::text(std::string(input.name))});
        input.name = targets_.front().name;
        formerNames_.emplace_back(found->first, input.name);
        scanner_.nextLine();
        return true;
    }

    /// The inputs wait for the first node, since the statements before it may rename or replace them.
    void appendInputs()
    {
        for (Binding& input : std::exchange(inputs_, {})) {
            Node node{.kind = NodeKind::Input, .declared = std::move(input.declared)};
            if (input.name.starts_with('*'))
                setArgument(node.declared, "target", Attribute::text(std::string(input.name)));
            input.name = withoutStars(input.name);
            if (block_ == Graph::root) {
                const Declaration& declaration = declarationIn(context_.program.inputs, input.name);
                node.lifted = declaration.lifted.value_or(namesParameter(input.name));
                if (!declaration.path.empty())
                    node.declared.push_back({Symbol(pathKey), Attribute::text(declaration.path)});
                if (const auto& value = declarationIn(context_.program.attributes, input.name).value)
                    node.arguments.push_back({Symbol("value"), Attribute::tensor(*value)});
                if (!input.type.isKnown())
                    input.type = declaration.type;
            }
            node.results = {values_.define(input.name, std::move(input.type))};
            context_.builder.append(std::move(node), block_);
        }
        for (const auto& [former, name] : std::exchange(formerNames_, {})) {
            if (!values_.find(former))
                values_.alias(former, values_.use(name));
        }
    }

    /// "x[0] = 1;  setitem = x" and "x += 1;  iadd = x": the node's name comes second.
    bool update()
    {
        appendInputs();
        std::optional<Node> node = parseUpdate(scanner_, values_, targets_.front().name);
        if (!node)
            return false;
        scanner_.expect(";");
        targets_.assign(1, binding("the node's name"));
        scanner_.expect("=");
        scanner_.expectName("the updated value");
        endStatement();
        append(std::move(*node));
        return true;
    }

    void assignment()
    {
        if (Scanner ahead = scanner_; ahead.eat("functools.partial(")) {
            if (const auto found = context_.outline.functions.find(ahead.name());
                found != context_.outline.functions.end()) {
                scanner_.nextLine();
                Node node{.kind = NodeKind::Parameter};
                readMarkedFunction(found->first, found->second, node);
                return append(std::move(node));
            }
        }
        Node node = parseExpression(scanner_, values_);
        endStatement();
        if (node.kind == NodeKind::Constant && targets_.size() == 1 && node.arguments.front().value.asSlot())
            return values_.alias(targets_.front().name, node.operands.front());

        if (node.kind == NodeKind::Constant)
            node.arguments.front().name = Symbol("value");
        else if (node.kind == NodeKind::Parameter || node.form == Form::Module)
            resolveAttribute(node);
        else if (node.form == Form::Function && !node.op.view().starts_with("torch."))
            resolveFunction(node);
        append(std::move(node));
    }

    /// Passes over "; a = b = None", with which the generated code frees what is dead.
    void endStatement()
    {
        if (scanner_.eat(";")) {
            Scanner ahead = scanner_;
            ahead.name(" =;");
            if (ahead.peek() != '\n' && ahead.peek() != '#')
                return;
            scanner_ = ahead;
        } else if (!scanner_.sees("#") && scanner_.peek() != '\n') {
            scanner_.fail("the end of the statement, which in torch.fx holds one operator");
        }
        scanner_.nextLine();
    }

    void resolveAttribute(Node& node)
    {
        const auto nested = owner_.nested.find(node.op.view());
        if (!path_.empty())
            node.op = Symbol(path_ + "." + node.op.str());
        if (nested != owner_.nested.end()) {
            const PythonClass& inner = context_.outline.classes[nested->second];
            node.bodies = {readBody(inner, inner.name, inner.forward, node.op.str())};
            if (node.form == Form::Module && pairsOff(node))
                node.form = Form::Subroutine;
            return;
        }
        const Declaration& declaration = declarationIn(context_.program.attributes, node.op.view());
        if (node.form == Form::Module)
            node.module = declaration.module;
        else if (declaration.value)
            node.arguments.push_back({Symbol("value"), Attribute::tensor(*declaration.value)});
        if (!targets_.front().type.isKnown())
            targets_.front().type = declaration.type;
    }

    /// Whether the call hands its body one value for each input, and gets one back.
    bool pairsOff(const Node& call) const
    {
        const auto isValue = [](const Argument& argument) { return argument.name.empty() && argument.value.asSlot(); };
        const NodeId output = graph().output(call.bodies.front());
        return output && isValue(graph().node(output).arguments.front()) && std::ranges::all_of(call.arguments, isValue)
            && inputsOf(graph(), call.bodies.front()).size() == call.arguments.size();
    }

    void resolveFunction(Node& node)
    {
        const auto found = context_.outline.functions.find(node.op.view());
        if (found != context_.outline.functions.end()) {
            readMarkedFunction(found->first, found->second, node);
        } else if (node.op == callFunction && !node.arguments.empty() && node.arguments.front().value.asText()) {
            const std::string_view name = *node.arguments.front().value.asText();
            node.form = name.starts_with('.') ? Form::Method : Form::Function;
            node.op = Symbol(name.substr(node.form == Form::Method ? 1 : 0));
            node.arguments.erase(node.arguments.begin());
        } else if (const auto tensor = node.op == tensorFunction ? tensorOfCall(node.arguments) : std::nullopt) {
            node = {.kind = NodeKind::Constant, .arguments = {{Symbol("value"), Attribute::tensor(*tensor)}}};
        }
    }

    /// def name(self, ...):  # fuselens: pattern 'conv_relu'
    void readMarkedFunction(std::string_view name, std::size_t offset, Node& node)
    {
        Scanner marker = context_.dump.scanner(offset);
        marker.skip(marker.line().find(bodyMarker) + bodyMarker.size());
        const std::string_view form = marker.name();
        node.op = Symbol(marker.quoted());
        if (node.kind == NodeKind::Call) {
            node.name = name;
            node.form = formOfMarker(form);
        }
        node.bodies = {readBody(owner_, node.kind == NodeKind::Call ? name : node.op.view(), offset, path_)};
    }

    BlockId readBody(const PythonClass& owner, std::string_view name, std::size_t offset, std::string path)
    {
        const BlockId body = context_.builder.addBlock({Symbol(name), true});
        readingBody_ = true;
        FunctionReader(context_, owner, body, std::move(path), depth_ + 1).read(offset);
        readingBody_ = false;
        return body;
    }

    void append(Node node)
    {
        for (Binding& target : targets_) {
            if (!target.type.isKnown() && !declaredAhead_.empty())
                target.type = std::exchange(declaredAhead_[target.name], {});
            node.results.push_back(values_.define(target.name, std::move(target.type)));
        }
        node.source = source_;
        context_.builder.append(std::move(node), block_);
    }

    void output()
    {
        appendInputs();
        Node node{.kind = NodeKind::Output};
        const bool unflattens =
            scanner_.eat("pytree.tree_unflatten(") || scanner_.eat("self._dynamo_bytecode_unflatten(");
        LiteralParser parser(scanner_, LiteralParser::Style::Python, values_, node);
        if (unflattens && scanner_.eat("self._out_shuffle_graph(")) {
            // It is handed the leaves of the caller's arguments, and then what the graph returns.
            for (std::size_t leaf = 0; leaf < leafCount_; ++leaf) {
                scanner_.expectName("a leaf of the arguments");
                scanner_.eat(",");
            }
            Arguments returned;
            parser.items(returned, ")");
            node.arguments.push_back({{}, Attribute::nest(Attribute::Kind::Tuple, std::move(returned))});
            context_.builder.append(std::move(node), block_);
            return;
        }
        if (unflattens && scanner_.line() == "[" && !contains(scanner_.rest(), "self._out_spec"))
            return outputsSoFar(parser, node);
        std::vector<Attribute> items{parser.atom()};
        const bool comma = !unflattens && scanner_.sees(",");
        while (comma && scanner_.eat(",") && scanner_.peek() != '\n')
            items.push_back(parser.atom());
        if (!unflattens)
            endStatement();
        node.arguments.push_back({{}, comma ? Attribute::tuple(std::move(items)) : items.front()});
        context_.builder.append(std::move(node), block_);
    }

    /// A joint graph returns one output on each line, and a paste may stop among them with every operator there.
    void outputsSoFar(LiteralParser& parser, Node& node)
    {
        std::vector<Attribute> items;
        for (scanner_.nextLine(); contains(before(scanner_.line(), "#"), ",") && !scanner_.sees("]");
             scanner_.nextLine())
            items.push_back(parser.atom());
        if (!scanner_.sees("]"))
            context_.dump.addNotice(
                fmt::format("The dump stops among the graph's outputs, so only the first {} are shown.", items.size()));
        node.arguments.push_back({{}, Attribute::list(std::move(items))});
        context_.builder.append(std::move(node), block_);
    }

    Context& context_;
    const PythonClass& owner_;
    BlockId block_;
    std::string path_;
    std::size_t depth_;
    Scanner scanner_ = context_.dump.scanner();
    ValueTable values_{context_.builder};
    std::vector<Binding> inputs_, targets_;
    std::unordered_map<std::string_view, std::size_t> inputsByName_;
    std::vector<std::pair<std::string_view, std::string_view>> formerNames_;
    std::unordered_map<std::string_view, Type> declaredAhead_;
    Symbol source_;
    std::size_t leafCount_ = 0;
    bool readingBody_ = false; ///< An error from a body has been judged there.
};

} // namespace

void readPython(TextDump& dump)
{
    if (!contains(dump.scanner().rest(), "def forward"))
        return;
    const PythonOutline outline = outlinePython(dump);
    for (const PythonProgram& program : outline.programs) {
        const PythonClass& root = outline.classes[program.root];
        dump.readOne(
            root.forward,
            [&] {
                Context context{dump, outline, program, GraphBuilder({.name = std::string(program.name)})};
                FunctionReader(context, root, Graph::root, {}, 0).read(root.forward);
                assignScopes(context.builder);
                markAutocast(context.builder);
                return std::move(context.builder).finish();
            },
            program.mayBeSource);
    }
}

} // namespace fuselens::formats::fx
