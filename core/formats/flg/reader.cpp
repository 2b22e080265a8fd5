#include "core/base/wording.h"
#include "core/formats/flg/attributes.h"
#include "core/formats/flg/flg.h"
#include "core/formats/flg/keywords.h"
#include "core/formats/flg/types.h"
#include "core/ir/graph_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace fuselens::formats {

namespace {

using namespace flg;

/// The offset of the header's line, or npos.
std::size_t findHeader(std::string_view text)
{
    constexpr std::string_view magic = "flg ";
    for (std::size_t at = text.find(magic); at != std::string_view::npos; at = text.find(magic, at + 1)) {
        const std::size_t before = at == 0 ? std::string_view::npos : text.find_last_not_of(" \t", at - 1);
        const bool startsLine = before == std::string_view::npos || text[before] == '\n';
        if (startsLine && text.substr(at + magic.size(), 1).find_first_of("0123456789") == 0)
            return before + 1;
    }
    return std::string_view::npos;
}

using Names = std::unordered_map<std::string, ValueId>;
/// Each annotation that may come next, and what reads the rest of it.
using Annotations = std::initializer_list<std::pair<std::string_view, std::function<void()>>>;

class Reader {
public:
    Reader(std::string_view text, const std::string& file, FlgLinks* links, const Progress& progress)
        : text_(text), file_(file), links_(links), progress_(progress)
    {
    }

    Graph read() &&
    {
        next_ = findHeader(text_);
        if (next_ == std::string_view::npos)
            throw Error({file_, 1, 1}, "expected a header such as 'flg 1 fx'");
        number_ = static_cast<int>(std::ranges::count(text_.substr(0, next_), '\n'));
        advance();
        readHeader();
        while (advance()) {
            if (open_.size() == 1 && graph().output() && line().peek() != '%')
                break; // Whatever was pasted along with the graph.
            try {
                readLine();
            } catch (const Error& error) {
                if (links_ != nullptr || next_ <= text_.size() || graph().output())
                    throw;
                return std::move(*this).cutShort(fmt::format("within line {} ({})", number_, error.cause()));
            }
        }
        if (open_.size() == 1 && (graph().output() || noReturn_))
            return std::move(builder_).finish();
        if (links_ != nullptr)
            throw Error({file_, number_, 1}, open_.size() > 1 ? "expected '}' before the end" : "expected a return");
        return std::move(*this).cutShort(fmt::format("at line {}, before its return", number_));
    }

private:
    struct OpenBlock {
        BlockId id;
        std::shared_ptr<Names> names;
    };

    const Graph& graph() const { return builder_.graph(); }
    Line& line() { return *line_; }
    AttributeReader literals() { return {line(), {}, links_ != nullptr ? &links_->held : nullptr}; }

    /// Moves to the next line that is not blank.
    bool advance()
    {
        while (next_ < text_.size()) {
            progress_.report(next_, text_.size());
            const std::size_t end = std::min(text_.find('\n', next_), text_.size());
            line_.emplace(text_.substr(next_, end - next_), file_, ++number_);
            next_ = end + 1;
            if (line().peek() != '\0')
                return true;
        }
        return false;
    }

    Graph cutShort(const std::string& where) &&
    {
        GraphInfo info = graph().info();
        setArgument(info.declared, "cut-short", Attribute::text("The file is cut short " + where + "."));
        builder_.setInfo(std::move(info));
        return std::move(builder_).finish();
    }

    void link(NodeId id)
    {
        if (links_ == nullptr)
            return;
        links_->lines.resize(static_cast<std::size_t>(number_));
        links_->lines.back() = id;
    }

    void readAnnotations(Annotations known)
    {
        while (line().accept('@')) {
            const std::size_t start = line().mark();
            const std::string_view key = line().word();
            const auto* const found = std::ranges::find(known, key, &Annotations::value_type::first);
            if (found == known.end()) {
                std::vector<std::string> keys;
                for (const auto& each : known)
                    keys.emplace_back(each.first);
                line().rewind(start);
                line().fail(unknownName("annotation", key, keys));
            }
            found->second();
        }
    }

    std::string textArgument()
    {
        line().expect('(');
        std::string text = line().atString() ? line().string() : line().name();
        line().expect(')');
        return text;
    }

    Arguments argumentList()
    {
        line().expect('(');
        return literals().arguments(')');
    }

    void readHeader()
    {
        line().word();
        if (const auto version = line().integer(1, std::numeric_limits<int>::max()); version > flgVersion)
            throw Error({file_, number_, 1},
                        fmt::format("this is .flg version {}, and this Fuselens reads up to {}", version, flgVersion));
        GraphInfo info;
        const std::size_t start = line().mark();
        if (const std::string_view name = line().word(); !name.empty()) {
            const auto dialect = dialectNamed(name);
            if (!dialect) {
                line().rewind(start);
                line().fail(unknownName("dialect", name, {"fx", "torchscript", "jit2017", "onnx", "concrete"}));
            }
            info.dialect = *dialect;
        }
        Block root{.isolated = true};
        readAnnotations({
            {"name", [&] { info.name = textArgument(); }},
            {"opsets", [&] { info.opsets = argumentList(); }},
            {"declared", [&] { info.declared = argumentList(); }},
            {"block", [&] { root.name = Symbol(textArgument()); }},
            {"block_declared", [&] { root.declared = argumentList(); }},
            {"no_return", [&] { noReturn_ = true; }},
        });
        line().expectEnd();
        builder_.setInfo(std::move(info));
        builder_.update(Graph::root, std::move(root));
    }

    /// Reads what follows '%'. A definition of a name that is already defined makes a second value of that name.
    ValueId readValue(bool defines)
    {
        std::string name = line().name();
        ValueId& id = line().accept('~')
            ? numbered_[fmt::format("{}~{}", name, line().integer(1, std::numeric_limits<int>::max()))]
            : (*open_.back().names)[name];
        if (!id || (defines && defined_[id.index])) {
            id = builder_.addValue({std::move(name)});
            defined_.push_back(false);
        }
        if (defines)
            defined_[id.index] = true;
        return id;
    }

    std::vector<PrintedUse> readUses()
    {
        std::vector<PrintedUse> uses;
        line().expect('(');
        while (!line().accept(')')) {
            line().expect('(');
            std::string user = line().string();
            line().expect(',');
            const auto slot = line().integer(0, std::numeric_limits<std::uint32_t>::max());
            uses.push_back({std::move(user), static_cast<std::uint32_t>(slot)});
            line().expect(')');
            line().accept(',');
        }
        return uses;
    }

    ValueId readDescribedValue(bool defines)
    {
        line().expect('%');
        const ValueId id = readValue(defines);
        Value value{graph().value(id).name};
        if (line().accept(':'))
            value.type = readType(line());
        readAnnotations({
            {"uses", [&] { value.printedUses = readUses(); }},
            {"declared", [&] { value.declared = argumentList(); }},
        });
        builder_.update(id, std::move(value));
        return id;
    }

    void readCall(Node& node)
    {
        const auto* const keyword =
            std::ranges::find_if(keywords, [&](const Keyword& each) { return line().acceptWord(each.word); });
        if (keyword != keywords.end()) {
            node.kind = keyword->kind;
            node.form = keyword->form;
        }
        AttributeReader reader = literals();
        reader.operand = [&] { return node.addOperand(readValue(false)); };
        if (node.kind == NodeKind::Output) {
            if (!node.results.empty())
                line().fail("a return has no results");
            while (line().peek() != '\0' && line().peek() != '@' && (node.arguments.empty() || line().accept(',')))
                node.arguments.push_back(reader.argument());
            return;
        }
        const bool isQuoted = line().atString();
        node.op = isQuoted ? Symbol(line().string()) : Symbol(line().word());
        if (node.op.empty() && !isQuoted && keyword == keywords.end())
            line().failExpecting("an operator");
        if (node.kind == NodeKind::Call || line().peek() == '(') {
            line().expect('(');
            node.arguments = reader.arguments(')');
        }
    }

    std::shared_ptr<const Module> readClass()
    {
        line().expect('(');
        const Attribute call = literals().attribute();
        if (call.kind() != Attribute::Kind::Call && call.kind() != Attribute::Kind::Word)
            line().fail("a class is written as Conv2d or Conv2d(3, 64)");
        line().expect(')');
        return std::make_shared<const Module>(Module{call.word(), call.items()});
    }

    std::uint16_t readStage()
    {
        line().expect('(');
        const auto stage = line().integer(0, std::numeric_limits<std::uint16_t>::max());
        line().expect(')');
        return static_cast<std::uint16_t>(stage);
    }

    void readNode()
    {
        if (graph().output(open_.back().id))
            line().fail("nothing may follow the return");
        Node node;
        if (line().peek() == '%') {
            do
                node.results.push_back(readDescribedValue(true));
            while (line().accept(','));
            line().expect('=');
        }
        readCall(node);
        readAnnotations({
            {"name", [&] { node.name = textArgument(); }},
            {"op", [&] { node.op = Symbol(textArgument()); }},
            {"lifted", [&] { node.lifted = true; }},
            {"stage", [&] { node.stage = readStage(); }},
            {"class", [&] { node.module = readClass(); }},
            {"scope", [&] { node.scope = Symbol(textArgument()); }},
            {"source", [&] { node.source = Symbol(textArgument()); }},
            {"declared", [&] { node.declared = argumentList(); }},
        });
        if (line().peek() != '{')
            line().expectEnd();
        finishLine(builder_.append(std::move(node), open_.back().id));
    }

    /// Opens the next body of `owner`, if the line goes on to one.
    void finishLine(NodeId owner)
    {
        link(owner);
        if (line().accept('{')) {
            requireDepth(line(), static_cast<int>(open_.size()));
            Block block{.isolated = true};
            readAnnotations({
                {"captures", [&] { block.isolated = false; }},
                {"name", [&] { block.name = Symbol(textArgument()); }},
                {"declared", [&] { block.declared = argumentList(); }},
            });
            auto names = block.isolated ? std::make_shared<Names>() : open_.back().names;
            open_.push_back({builder_.addBlock(std::move(block)), std::move(names)});
            Node node = graph().node(owner);
            node.bodies.push_back(open_.back().id);
            builder_.update(owner, std::move(node));
        }
        line().expectEnd();
    }

    void readLine()
    {
        if (open_.size() > 1 && line().accept('}')) {
            const NodeId owner = graph().owner(open_.back().id);
            open_.pop_back();
            finishLine(owner);
        } else if (line().acceptWord(danglingKeyword)) {
            readDescribedValue(false);
            line().expectEnd();
        } else {
            readNode();
        }
    }

    std::string_view text_;
    const std::string& file_;
    FlgLinks* links_;
    const Progress& progress_;
    std::size_t next_ = 0;
    int number_ = 0;
    std::optional<Line> line_;

    GraphBuilder builder_;
    std::vector<OpenBlock> open_{{Graph::root, std::make_shared<Names>()}};
    Names numbered_;
    std::vector<bool> defined_;
    bool noReturn_ = false;
};

} // namespace

bool looksLikeFlg(std::string_view text)
{
    return findHeader(text) != std::string_view::npos;
}

Graph readFlg(std::string_view text, const std::string& file, const Progress& progress)
{
    return Reader(text, file, nullptr, progress).read();
}

Graph readFlg(std::string_view text, FlgLinks& links, const Progress& progress)
{
    const std::string noFile;
    links.lines.clear();
    return Reader(text, noFile, &links, progress).read();
}

} // namespace fuselens::formats
