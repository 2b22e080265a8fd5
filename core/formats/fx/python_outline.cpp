#include "core/formats/fx/python_outline.h"

#include "core/base/limits.h"
#include "core/base/wording.h"
#include "core/formats/text/literal_parser.h"

#include <QByteArray>
#include <fmt/core.h>

#include <utility>

namespace fuselens::formats::fx {

namespace {

constexpr std::size_t longestPrefix = 200;
constexpr std::pair<Form, std::string_view> markers[] = {
    {Form::Group, "group"}, {Form::Pattern, "pattern"}, {Form::Lookup, "lookup"}, {Form::Subroutine, "subroutine"}};

std::optional<DType> dtypeOf(const Attribute* attribute)
{
    return attribute != nullptr ? dtypeNamed(attribute->asText().value_or("")) : std::nullopt;
}

Type tensorType(const Arguments& arguments, std::size_t shapeIndex)
{
    Type type = Type::tensor(dtypeOf(findArgument(arguments, "dtype")).value_or(DType::F32));
    if (const auto extents = shapeIndex < arguments.size() ? arguments[shapeIndex].value.asIntegers() : std::nullopt)
        type.shape = Shape(extents->begin(), extents->end());
    return type;
}

Declaration declarationOf(const Attribute& expression)
{
    if (expression.kind() != Attribute::Kind::Call)
        return {};
    const std::string_view callee = expression.word().view();
    const std::string_view last = callee.substr(callee.rfind('.') + 1);
    if (callee == tensorFunction)
        return {.value = tensorOfCall(expression.items())};
    if (isOneOf(callee, "torch.randn torch.randint torch.empty"))
        return {.type = tensorType(expression.items(), findArgument(expression.items(), "size") ? nowhere : 0)};
    if (last.empty() || last.front() < 'A' || last.front() > 'Z' || last == "Parameter")
        return {};
    return {.module = std::make_shared<const Module>(Module{Symbol(last), expression.items()})};
}

/// Generated code frees dead values, annotates them or says where they come from. `line` is at the `def`.
bool mayBeSource(Scanner line)
{
    bool computes = false;
    for (bool isFirst = true; !line.atEnd(); line.nextLine(), isFirst = false) {
        const std::string_view text = line.line();
        if (!isFirst && (text.starts_with("def ") || text.starts_with("class ") || contains(text, "def forward(")))
            break;
        if ((contains(text, ";") && contains(text, "= None")) || contains(text, "]\"") || contains(text, "cpu\" = ")
            || contains(text, "= torch.ops.") || contains(text, "# File: ") || contains(text, "# No stacktrace")
            || contains(text, "pytree.") || contains(text, "= iter(args_list)"))
            return false;
        if (text.starts_with("return"))
            return computes || text.find_first_of(".+-*/@") != nowhere;
        computes = computes || (!isFirst && contains(text, " = "));
    }
    return computes;
}

class Outliner {
public:
    explicit Outliner(const TextDump& dump) : dump_(dump) {}

    PythonOutline run() &&
    {
        for (Scanner scanner = dump_.scanner(); !scanner.atEnd(); scanner.nextLine()) {
            dump_.report(scanner);
            while (skipMetadata(scanner)) {
            }
            const std::size_t lineStart = scanner.offset();
            Scanner line = scanner.within(scanner.line());
            try {
                readLine(line, line.offset() - lineStart);
            } catch (const SyntaxError&) {
                // Outside a graph's statements, a line that only resembles a declaration is prose.
            }
        }
        return std::move(outline_);
    }

private:
    void readLine(Scanner& line, std::size_t indent)
    {
        const std::string_view text = line.rest();
        if (const std::size_t logged =
                text.starts_with('#') ? nowhere : text.substr(0, longestPrefix).find("def forward(self");
            logged != nowhere)
            line.skip(logged);
        if (line.eatWord("def"))
            function(line, indent);
        else if (text.ends_with("):") && contains(text, "class ") && !text.starts_with('#'))
            openClass(before(after(text, "class "), "("), text.starts_with("class ") ? indent : 0);
        else if (text.starts_with('(') && contains(text, "): "))
            submodule(line);
        else if (text == ")" && !reprPath_.empty())
            reprPath_.pop_back();
        else if (text.starts_with("self.") || text.starts_with(attachFunction))
            assignment(line);
        else if (text.starts_with("reader.tensor(") || text.starts_with("reader.symint("))
            exampleInput(line);
        else if (text.starts_with("Graph signature:"))
            signature(text);
        else if (inSignature_)
            signatureLine(line);
        else if (const std::string_view head = before(text, "("); text.size() == head.size() + 1 && !head.empty())
            openRepr(head);
    }

    void openClass(std::string_view name, std::size_t indent)
    {
        // A class is nested in the one whose `forward` is indented as far as it is.
        while (!open_.empty() && indent + 1 < outline_.classes[open_.back()].indent)
            open_.pop_back();
        className_ = name;
        inSignature_ = false;
    }

    void function(Scanner& line, std::size_t indent)
    {
        const std::size_t start = line.offset() - std::string_view("def").size();
        const std::string_view name = line.name();
        if (contains(line.rest(), bodyMarker))
            outline_.functions[name] = start;
        if (name != "forward" || !line.sees("("))
            return;

        const std::size_t index = outline_.classes.size();
        outline_.classes.push_back({className_, start, indent});
        if (className_.empty())
            open_.clear();
        const bool isDoubtful = open_.empty() && className_ != "GraphModule" && mayBeSource(dump_.scanner(start));
        if (open_.empty())
            outline_.programs.push_back(
                {index, className_.empty() ? reprName_ : className_, std::exchange(attributes_, {}), {}, isDoubtful});
        else
            outline_.classes[open_.back()].nested[className_] = index;
        // A dump that is indented below a model's source is no part of it.
        if (!className_.empty() && !isDoubtful)
            open_.push_back(index);
        className_ = reprName_ = {};
        inSignature_ = false;
    }

    void openRepr(std::string_view head)
    {
        reprName_ = head.substr(head.find_last_of(" :") + 1);
        reprPath_.clear();
    }

    /// A line of print(gm): "(conv1): Conv2d(3, 64)", "(layer1): Module(" or "(0-2): 3 x Block(".
    void submodule(Scanner& line)
    {
        constexpr std::size_t mostPaths = 4096;
        const std::string_view key = before(line.rest(), "): ").substr(1);
        line.skip(key.size() + 4);
        std::vector<std::string> keys{std::string(key)};
        const auto first = parseInteger(before(key, "-"));
        const auto last = parseInteger(after(key, "-"));
        if (first && last && isDigit(line.peek()) && !line.name().empty() && line.eatWord("x")) {
            keys.clear();
            for (std::int64_t i = *first; i < *last && keys.size() < mostPaths; ++i)
                keys.push_back(std::to_string(i));
            keys.push_back(std::to_string(*last));
        }
        std::vector<std::string> paths;
        for (const std::string& parent : reprPath_.empty() ? std::vector<std::string>{""} : reprPath_.back()) {
            for (std::size_t i = 0; i < keys.size() && paths.size() < mostPaths; ++i)
                paths.push_back(parent.empty() ? keys[i] : parent + "." + keys[i]);
        }

        Module module{Symbol(line.name("."))};
        line.expect("(");
        if (line.peek() == '\n') {
            line.requireDepth(reprPath_.size() + 1);
            reprPath_.push_back(paths);
            Scanner next = dump_.scanner(line.offset());
            next.nextLine();
            line = next.within(next.sees("(") || next.sees(")") ? next.line().substr(0, 0) : next.line());
        }
        LiteralParser(line).items(module.settings, line.rest().ends_with(')') && reprClosesHere(line) ? ")" : "");
        if ((moduleCount_ += paths.size()) > limits::nodes)
            throw Error("the file is past the limit of " + counted(limits::nodes, "submodule"));
        const auto shared = std::make_shared<const Module>(std::move(module));
        for (const std::string& path : paths)
            attributes_[path].module = shared;
    }

    static bool reprClosesHere(Scanner line)
    {
        line.balanced({});
        return line.sees(")");
    }

    /// In __init__: "self.conv = Conv2d(3, 8)", "self.register_buffer('n', ...)" or "_attach(self, 'a.b', ...)".
    void assignment(Scanner& line)
    {
        std::string path;
        if (line.eat("self.register_buffer(") || (line.eatWord(attachFunction) && line.eat("(self,"))) {
            path = line.quoted();
            line.expect(",");
        } else {
            line.expect("self.");
            path = line.name();
            line.expect("=");
        }
        attributes_[path] = declarationOf(LiteralParser(line).atom());
    }

    /// Of fx_graph_runnable.py: "reader.tensor(buf0, (2, 3), dtype=torch.int64)  # name".
    void exampleInput(Scanner& line)
    {
        const Attribute call = LiteralParser(line).atom();
        line.expect("#");
        if (!outline_.programs.empty())
            outline_.programs.back().inputs[std::string(line.name())].type =
                call.word() == "reader.symint" ? Type::scalar(DType::I64) : tensorType(call.items(), 1);
    }

    /// Before torch 2.7 the signature is one line of InputSpec(kind=<InputKind.BUFFER: 3>, arg=...(name='b'), ...).
    void signature(std::string_view text)
    {
        constexpr std::string_view opening = "InputSpec(kind=<InputKind.";
        inSignature_ = !outline_.programs.empty();
        for (text = after(text, opening); inSignature_ && !text.empty(); text = after(text, opening)) {
            const std::string_view spec = before(text, "Spec(");
            declareInput(before(after(spec, "name='"), "'"), before(spec, ":"), spec);
        }
    }

    void signatureLine(Scanner& line)
    {
        inSignature_ = !line.sees("# outputs") && !line.sees("Range constraints");
        const std::string_view name = line.name();
        if (inSignature_ && line.eat(":"))
            declareInput(name, before(line.line(), " "), line.rest());
    }

    void declareInput(std::string_view name, std::string_view kind, std::string_view details)
    {
        Declaration& input = outline_.programs.back().inputs[std::string(name)];
        input.lifted = isOneOf(kind, "PARAMETER BUFFER CONSTANT_TENSOR");
        input.path = before(after(details, "target='"), "'");
    }

    const TextDump& dump_;
    PythonOutline outline_;
    std::vector<std::size_t> open_;
    std::string_view className_, reprName_;
    std::vector<std::vector<std::string>> reprPath_; ///< For each open level of a repr, the paths that it stands for.
    Declarations attributes_;                        ///< Those met since the last top-level `forward`.
    std::size_t moduleCount_ = 0;
    bool inSignature_ = false;
};

} // namespace

std::string_view markerOf(const Node& owner)
{
    for (const auto& [form, word] : markers) {
        if (form == owner.form)
            return word;
    }
    return owner.kind == NodeKind::Call ? "module" : "graph";
}

Form formOfMarker(std::string_view word)
{
    for (const auto& [form, known] : markers) {
        if (known == word)
            return form;
    }
    return Form::Module;
}

bool skipMetadata(Scanner& scanner)
{
    constexpr std::string_view quotes = R"(""")";
    Scanner ahead = scanner;
    if (!ahead.eat(quotes) || ahead.peek() != '\n')
        return false;
    ahead.skipSpace();
    if (ahead.name(".").empty() || !ahead.eat(": ") || !contains("'\"(", std::string(1, ahead.peek())))
        return false;
    while (!ahead.atEnd() && ahead.line() != quotes)
        ahead.nextLine();
    ahead.nextLine();
    scanner = ahead;
    return true;
}

PythonOutline outlinePython(const TextDump& dump)
{
    return Outliner(dump).run();
}

std::optional<Tensor> tensorOfCall(const Arguments& arguments)
{
    if (arguments.size() != 3)
        return std::nullopt;
    const std::optional<DType> dtype = dtypeOf(&arguments[0].value);
    const auto shape = arguments[1].value.asIntegers();
    const auto text = arguments[2].value.asText();
    if (!dtype || !shape)
        return std::nullopt;
    if (!text)
        return Tensor::elided(*dtype, *shape);
    const auto encoded = QByteArray::fromRawData(text->data(), static_cast<qsizetype>(text->size()));
    return Tensor(*dtype, *shape, QByteArray::fromBase64(encoded).toStdString());
}

} // namespace fuselens::formats::fx
