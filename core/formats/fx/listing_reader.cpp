// The two forms that list each node's opcode, target, args and kwargs: str(graph) and print_tabular().

#include "core/formats/fx/annotations.h"
#include "core/formats/fx/autocast.h"
#include "core/formats/fx/fx.h"
#include "core/formats/fx/scopes.h"
#include "core/formats/fx/spellings.h"
#include "core/formats/text/literal_parser.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"

#include <array>
#include <utility>

#include <fmt/core.h>

namespace fuselens::formats::fx {

namespace {

using Style = LiteralParser::Style;

constexpr std::string_view opcodes = "placeholder get_attr call_function call_method call_module output";

bool opensGraphText(Scanner scanner)
{
    if (!scanner.eat("graph():"))
        return false;
    scanner.skipSpace();
    const std::string_view line = scanner.line();
    if (line.starts_with("return"))
        return !contains(line, "%");
    return contains(line, "users=") || contains(line, "[target=");
}

bool opensTable(Scanner scanner)
{
    return scanner.eatWord("opcode") && scanner.eatWord("name") && scanner.eatWord("target") && scanner.eatWord("args");
}

Node nodeOf(Scanner& scanner, std::string_view opcode)
{
    if (!isOneOf(opcode, opcodes)) {
        scanner.seek(scanner.offset() - opcode.size());
        scanner.fail("placeholder, get_attr, call_function, call_method or call_module");
    }
    Node node;
    node.kind = opcode == "placeholder" ? NodeKind::Input
        : opcode == "get_attr"          ? NodeKind::Parameter
        : opcode == "output"            ? NodeKind::Output
                                        : NodeKind::Call;
    node.form = opcode == "call_method" ? Form::Method : opcode == "call_module" ? Form::Module : Form::Function;
    return node;
}

class ListingReader {
public:
    ListingReader(TextDump& dump, Scanner& scanner) : dump_(dump), scanner_(scanner) {}

    Graph readGraphText() &&
    {
        scanner_.nextLine();
        return std::move(*this).readLines(opensGraphText, &ListingReader::graphLine);
    }

    Graph readTable() &&
    {
        scanner_.nextLine();
        scanner_.skipSpace();
        const std::size_t start = scanner_.offset();
        for (std::size_t& column : columns_) {
            if (scanner_.peek() != '-')
                scanner_.fail("the dashes under five columns");
            column = scanner_.offset() - start;
            scanner_.name("-");
        }
        scanner_.nextLine();
        return std::move(*this).readLines(opensTable, &ListingReader::tableRow);
    }

private:
    const Graph& graph() const { return builder_.graph(); }

    Graph readLines(TextDump::Opening opening, void (ListingReader::*readLine)()) &&
    {
        try {
            while (!builder_.graph().output()) {
                dump_.report(scanner_);
                scanner_.skipSpace();
                (this->*readLine)();
            }
        } catch (const SyntaxError& error) {
            if (opening == opensTable && tableGoesOn())
                throw;
            dump_.acceptAsCutShort(error, opening, builder_);
        }
        assignScopes(builder_);
        markAutocast(builder_);
        return std::move(builder_).finish();
    }

    bool tableGoesOn() const
    {
        Scanner next = scanner_;
        next.nextLine();
        return isOneOf(next.name(), opcodes);
    }

    void graphLine()
    {
        Scanner line = scanner_.within(scanner_.line());
        // ExecuTorch's error messages point at the node that failed.
        const bool isMarked = line.eat("-->");
        if (line.eatWord("return")) {
            Node node{.kind = NodeKind::Output};
            if (line.peek() == '\n')
                line.fail("what the graph returns");
            node.arguments.push_back({{}, LiteralParser(line, Style::Python, *values_, node).item()});
            line.endLine();
            builder_.append(std::move(node), block_);
        } else if (line.sees("backend_id:") && last_ && graph().node(last_).kind == NodeKind::Parameter) {
            return delegate();
        } else {
            graphNode(line);
            if (isMarked)
                dump_.addNotice(fmt::format("The dump points at the node {}.", nameOf(graph(), last_)));
        }
        scanner_.nextLine();
    }

    /// ExecuTorch prints a delegate's backend and graph below the get_attr that names it.
    void delegate()
    {
        scanner_.requireDepth(++depth_);
        Node owner = graph().node(last_);
        setArgument(owner.declared, "backend", Attribute::text(std::string(trimmed(after(scanner_.line(), ":")))));
        scanner_.nextLine();
        scanner_.skipSpace();
        scanner_.expect("lowered graph():");
        const BlockId body = builder_.addBlock({owner.op, true});
        owner.bodies = {body};
        builder_.update(std::exchange(last_, {}), std::move(owner));

        ValueTable inner(builder_);
        ValueTable* const outerValues = std::exchange(values_, &inner);
        const BlockId outerBlock = std::exchange(block_, body);
        while (!graph().output(body)) {
            dump_.report(scanner_);
            scanner_.skipSpace();
            graphLine();
        }
        values_ = outerValues;
        block_ = outerBlock;
        last_ = {};
        --depth_;
    }

    /// The weights that a delegate has taken over are the first placeholders of its graph, and the call omits them.
    void findDelegatedWeights(const Node& call)
    {
        const NodeId owner = call.operands.empty() ? NodeId() : graph().producer(call.operands.front());
        if (!owner || graph().node(owner).bodies.empty() || graph().node(owner).bodies.front() == block_)
            return;
        const std::vector<NodeId> inputs = inputsOf(graph(), graph().node(owner).bodies.front());
        for (std::size_t i = 0; i + call.arguments.size() <= inputs.size(); ++i) {
            const ValueId weight = graph().node(inputs[i]).result();
            builder_.update(
                inputs[i],
                {.kind = NodeKind::Parameter, .op = Symbol(graph().value(weight).name), .results = {weight}});
        }
    }

    /// %name : type [num_users=1] = opcode[target=path](args = (...), kwargs = {...})
    void graphNode(Scanner& line)
    {
        if (!line.eat("%"))
            line.fail("a node ('%name : ...') or 'return'");
        const std::string_view name = line.expectName("the node's name");
        std::string_view annotation = line.eat(":") ? line.balanced("=") : std::string_view();
        if (annotation.ends_with(']') && contains(annotation, "users="))
            annotation = trimmed(annotation.substr(0, annotation.rfind('[')));
        line.expect("=");
        Node node = nodeOf(line, line.name());
        line.expect("[target=");
        const std::string_view target = line.balanced({}, {});
        line.expect("]");

        if (node.kind == NodeKind::Call) {
            graphArguments(line, target, node);
        } else if (line.eat("(default=")) {
            Node unused;
            node.declared.push_back({Symbol("default"), LiteralParser(line, Style::FxGraph, *values_, unused).item()});
            line.expect(")");
        }
        line.endLine();
        node.lifted = node.kind == NodeKind::Input && annotation.ends_with(".Parameter");
        add(std::move(node), name, target.starts_with("_operator.") ? target.substr(1) : target,
            typeOfAnnotation(annotation));
    }

    void graphArguments(Scanner& line, std::string_view target, Node& node)
    {
        constexpr std::string_view divider = "), kwargs = ";
        line.expect("(args = (");
        const std::size_t length = line.rest().rfind(divider);
        if (length == nowhere) {
            line.skip(line.rest().size());
            line.fail("', kwargs = {'");
        }
        Scanner positional = line.within(line.rest().substr(0, length));
        LiteralParser parser(positional, Style::FxGraph, *values_, node);

        // Strings have no quotes, so one that may hold commas is known by the operator that takes it.
        if (contains(target, "einsum") && !positional.sees("%")) {
            const std::string_view rest = positional.rest();
            const std::string_view equation = rest.substr(0, rest.substr(0, rest.find('%')).rfind(','));
            node.arguments.push_back({{}, Attribute::text(std::string(equation))});
            positional.skip(equation.size() + 1);
        } else if (takesMessage(target) && contains(positional.rest(), ", ")) {
            node.arguments.push_back({{}, parser.item()});
            positional.expect(",");
            if (!positional.sees("%")) {
                node.arguments.push_back({{}, Attribute::text(std::string(positional.rest()))});
                positional.skip(positional.rest().size());
            }
        }
        parser.items(node.arguments, {});

        line.skip(length + divider.size());
        if (!line.sees("{"))
            line.fail("'{'");
        appendKeywords(node.arguments, LiteralParser(line, Style::FxGraph, *values_, node).atom());
        line.expect(")");
    }

    static bool takesMessage(std::string_view target)
    {
        return target.ends_with("._assert") || contains(target, "._assert_scalar")
            || contains(target, "._assert_async");
    }

    void tableRow()
    {
        const std::string_view row = scanner_.line();
        const auto cell = [&](std::size_t index) {
            const std::size_t end = index + 1 < columns_.size() ? columns_.at(index + 1) : row.size();
            return trimmed(row.substr(0, end).substr(std::min(columns_.at(index), row.size())));
        };
        Scanner line = scanner_.within(row);
        Node node = nodeOf(line, line.name());
        line = scanner_.within(row.substr(std::min(columns_[3], row.size())));
        LiteralParser parser(line, Style::Python, *values_, node);
        line.expect("(");
        parser.items(node.arguments, ")");
        if (!line.sees("{"))
            line.fail("the kwargs");
        appendKeywords(node.arguments, parser.atom());

        if (node.kind == NodeKind::Input && !node.arguments.empty() && node.operands.empty())
            node.declared.push_back({Symbol("default"), std::exchange(node.arguments, {}).front().value});
        if (node.kind == NodeKind::Output)
            builder_.append(std::move(node));
        else if (node.kind == NodeKind::Call && node.form == Form::Function)
            add(std::move(node), cell(1), functionOfRepr(cell(2), cell(1)), {});
        else
            add(std::move(node), cell(1), cell(2), {});
        scanner_.nextLine();
    }

    void add(Node node, std::string_view name, std::string_view target, Type type)
    {
        if (node.kind != NodeKind::Input) {
            node.op = Symbol(target);
            spellOutEinsum(node);
        } else {
            node.lifted = block_ == Graph::root && (node.lifted || namesParameter(name));
            if (target != name)
                node.declared.push_back({Symbol("target"), Attribute::text(std::string(target))});
        }
        if (node.kind == NodeKind::Call && target.ends_with("executorch_call_delegate"))
            findDelegatedWeights(node);
        node.results = {values_->define(name, std::move(type))};
        last_ = builder_.append(std::move(node), block_);
    }

    TextDump& dump_;
    Scanner& scanner_;
    GraphBuilder builder_;
    ValueTable rootValues_{builder_};
    ValueTable* values_ = &rootValues_; ///< With block_, those of the graph whose lines are being read.
    BlockId block_ = Graph::root;
    NodeId last_;
    std::size_t depth_ = 0;
    std::array<std::size_t, 5> columns_{};
};

} // namespace

void readGraphText(TextDump& dump)
{
    dump.readEach("graph():", opensGraphText,
                  [&](Scanner& scanner) { return ListingReader(dump, scanner).readGraphText(); });
}

void readTabular(TextDump& dump)
{
    dump.readEach("opcode ", opensTable, [&](Scanner& scanner) { return ListingReader(dump, scanner).readTable(); });
}

} // namespace fuselens::formats::fx
