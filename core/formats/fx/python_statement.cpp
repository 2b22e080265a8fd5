#include "core/formats/fx/python_statement.h"

#include "core/formats/fx/spellings.h"

#include <fmt/core.h>

namespace fuselens::formats::fx {

namespace {

/// A dotted name that begins with one of these is a function or a constant, not a use of an undefined value.
constexpr std::string_view libraries = "torch operator _operator math builtins functools F np numpy pytree fx_pytree";

class ExpressionParser {
public:
    ExpressionParser(Scanner& scanner, ValueTable& values) : scanner_(scanner), values_(values)
    {
        node_.arguments.reserve(4);
    }

    Node expression() &&
    {
        Scanner ahead = scanner_;
        const std::string_view dotted = ahead.name(".");
        const bool named = !dotted.empty() && !isDigit(dotted.front());
        if (startsAtSelf())
            attributeOfSelf();
        else if (named && ahead.peek() == '(')
            call(scanner_.name("."));
        else if (named && isMemberOfValue(dotted))
            attributeOfValue(scanner_.name("."));
        else if (!prefixOperation())
            operation();
        return std::move(node_);
    }

    std::optional<Node> update(std::string_view target) &&
    {
        if (scanner_.eat("[")) {
            node_.addPositional(values_.use(target));
            subscript("setitem");
            scanner_.expect("=");
            positional();
            return std::move(node_);
        }
        for (const Operator& infix : infixOperators()) {
            if (Scanner ahead = scanner_; ahead.eat(infix.token) && ahead.eat("=")) {
                scanner_ = ahead;
                node_.op = Symbol(fmt::format("operator.i{}", before(infix.name, "_")));
                node_.addPositional(values_.use(target));
                positional();
                return std::move(node_);
            }
        }
        return std::nullopt;
    }

private:
    bool startsAtSelf() const
    {
        Scanner ahead = scanner_;
        while (ahead.eat("getattr(")) {
        }
        return ahead.eatWord("self") && !values_.find("self");
    }

    /// getattr(self.layer1, "0").conv1
    void attributeOfSelf()
    {
        std::size_t open = 0;
        while (scanner_.eat("getattr("))
            ++open;
        scanner_.eatWord("self");
        std::string path;
        while (true) {
            if (scanner_.eat(".")) {
                appendItem(path, scanner_.expectName("an attribute's name"), ".");
            } else if (open > 0) {
                scanner_.expect(",");
                appendItem(path, scanner_.quoted(), ".");
                scanner_.expect(")");
                --open;
            } else {
                break;
            }
        }
        node_.op = Symbol(path);
        if (scanner_.eat("(")) {
            node_.form = Form::Module;
            parser_.items(node_.arguments, ")");
        } else {
            node_.kind = NodeKind::Parameter;
        }
    }

    bool isMemberOfValue(std::string_view dotted) const
    {
        const std::string_view root = before(dotted, ".");
        const std::string_view member = after(dotted, ".");
        return !root.empty() && isIdentifier(member) && (values_.find(root) || !isOneOf(root, libraries));
    }

    void call(std::string_view callee)
    {
        if (callee.starts_with("torch.ops.")) {
            node_.op = Symbol(callee);
        } else if (isMemberOfValue(callee)) {
            node_.form = Form::Method;
            node_.op = Symbol(after(callee, "."));
            node_.addPositional(values_.use(before(callee, ".")));
        } else {
            node_.op = Symbol(functionOfCallee(callee));
        }
        scanner_.expect("(");
        if (Scanner ahead = scanner_; ahead.eatWord("self") && !values_.find("self")) {
            scanner_ = ahead; // A function that stands for a body is handed the module.
            scanner_.eat(",");
        }
        parser_.items(node_.arguments, ")");
        spellOutEinsum(node_);
    }

    void attributeOfValue(std::string_view dotted)
    {
        node_.op = Symbol("builtins.getattr");
        node_.addPositional(values_.use(before(dotted, ".")));
        node_.arguments.push_back({{}, Attribute::text(std::string(after(dotted, ".")))});
    }

    bool prefixOperation()
    {
        for (const Operator& prefix : prefixOperators()) {
            Scanner ahead = scanner_;
            if (!ahead.eat(prefix.token))
                continue;
            // torch.fx prints pow(-2, x) as "-2 ** x": the sign belongs to the number.
            if (prefix.token == "-" && (isDigit(ahead.peek()) || Scanner(ahead).eatWord("inf")))
                return false;
            scanner_ = ahead;
            setOperator(prefix.name);
            positional();
            return true;
        }
        return false;
    }

    void operation()
    {
        positional();
        if (scanner_.eat("["))
            return subscript("getitem");
        for (const Operator& infix : infixOperators()) {
            if (scanner_.eat(infix.token)) {
                setOperator(infix.name);
                return positional();
            }
        }
        node_.kind = NodeKind::Constant;
    }

    void subscript(std::string_view name)
    {
        setOperator(name);
        node_.arguments.push_back({{}, parser_.subscript()});
    }

    void positional() { node_.arguments.push_back({{}, parser_.atom()}); }
    void setOperator(std::string_view name) { node_.op = Symbol(std::string("operator.").append(name)); }

    Scanner& scanner_;
    ValueTable& values_;
    Node node_;
    LiteralParser parser_{scanner_, LiteralParser::Style::Python, values_, node_};
};

} // namespace

Node parseExpression(Scanner& scanner, ValueTable& values)
{
    return ExpressionParser(scanner, values).expression();
}

std::optional<Node> parseUpdate(Scanner& scanner, ValueTable& values, std::string_view target)
{
    return ExpressionParser(scanner, values).update(target);
}

} // namespace fuselens::formats::fx
