#include "ui/explore/search.h"

#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/call.h"
#include "ui/scene/folder.h"

namespace fuselens::ui {
namespace {

using Test = std::function<bool(const std::string&)>;

bool anyName(const Graph& graph, NodeId id, const Test& test)
{
    return test(nameOf(graph, id))
        || std::ranges::any_of(graph.node(id).results, [&](ValueId value) { return test(graph.value(value).name); });
}

bool anyOperator(const Graph& graph, NodeId id, const Test& test)
{
    const Node& node = graph.node(id);
    return test(ops::operatorName(graph, id)) || test(node.op.str())
        || (node.module && test(node.module->className.str()));
}

bool anyType(const trace::State& state, NodeId id, const Test& test)
{
    return std::ranges::any_of(state.graph.node(id).results, [&](ValueId value) {
        const Type& type = state.types.of(value).isKnown() ? state.types.of(value) : state.graph.value(value).type;
        return type.isKnown() && test(toString(type));
    });
}

bool anyScope(const Graph& graph, const Folder& folder, NodeId id, const Test& test)
{
    const Node& node = graph.node(id);
    if (test((node.form == Form::Module && node.scope.empty() ? node.op : node.scope).str()))
        return true;
    const auto& parts = folder.architecture().parts;
    std::uint32_t part = folder.partOf(id);
    while (part != analysis::Architecture::whole && !parts[part].isScope)
        part = parts[part].parent;
    return test(parts[part].path);
}

/// Folders have names such as "modules" and "torch", which would make every node a match.
bool anySource(const Node& node, bool withFolders, const Test& test)
{
    const std::string_view source = node.source.view();
    const std::size_t folder = withFolders ? source.npos : source.substr(0, source.find(' ')).find_last_of('/');
    return test(std::string(source.substr(folder + 1)));
}

} // namespace

Query::Query(const QString& text)
{
    static const QRegularExpression word(
        R"((?:(name|op|type|scope|source):\s*)?(?:/(.+?)/(?=\s|$)|((?:\[[^\]]*\]?|\S)+)))");
    for (auto words = word.globalMatch(text); words.hasNext();) {
        const QRegularExpressionMatch match = words.next();
        const QString literal = match.captured(3).remove(' ');
        const QString pattern = literal.isEmpty()
            ? match.captured(2)
            : QRegularExpression::escape(literal.sliced(literal.size() > 1 && literal.startsWith('%') ? 1 : 0));
        terms_.push_back({match.captured(1), QRegularExpression(pattern, QRegularExpression::CaseInsensitiveOption)});
    }
}

QString Query::fault() const
{
    const auto bad = std::ranges::find_if(terms_, [](const Term& term) { return !term.pattern.isValid(); });
    return bad != terms_.end() ? "Not a regular expression: " + bad->pattern.errorString() + "." : QString();
}

std::vector<NodeId> Query::find(const trace::State& state, const Folder& folder, const Progress& progress) const
{
    if (isEmpty() || !fault().isEmpty())
        return {};
    std::vector<NodeId> nodes = allNodes(state.graph);
    for (const Term& term : terms_) {
        const Test test = [&](const std::string& text) {
            return !text.empty() && term.pattern.match(QString::fromStdString(text)).hasMatch();
        };
        std::unordered_map<std::string, bool>
            verdicts; // Operators, types and scopes are few, and come again and again.
        const Test remembered = [&](const std::string& text) {
            const auto [verdict, fresh] = verdicts.try_emplace(text);
            if (fresh)
                verdict->second = test(text);
            return verdict->second;
        };
        const auto wants = [&](const char* field) {
            return term.field.isEmpty() || term.field == QLatin1String(field);
        };
        std::erase_if(nodes, [&](NodeId id) {
            progress.check();
            return !((wants("name") && anyName(state.graph, id, test))
                     || (wants("op") && anyOperator(state.graph, id, remembered))
                     || (wants("type") && anyType(state, id, remembered))
                     || (wants("scope") && anyScope(state.graph, folder, id, remembered))
                     || (wants("source") && anySource(state.graph.node(id), !term.field.isEmpty(), remembered)));
        });
    }
    return nodes;
}

} // namespace fuselens::ui
