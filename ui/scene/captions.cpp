#include "ui/scene/captions.h"

#include "core/base/wording.h"
#include "core/ir/dialect.h"
#include "core/ir/names.h"
#include "core/ops/call.h"
#include "core/ops/mlir/memory.h"
#include "core/ops/written_name.h"
#include "ui/scene/inlined_text.h"

namespace fuselens::ui {
namespace {

constexpr std::size_t longestText = 400, mostCounted = 256, mostListed = 8;

QString typeText(const Scene& scene, const std::vector<ValueId>& values)
{
    QStringList types;
    bool known = false;
    for (std::size_t i = 0; i < std::min(values.size(), mostListed); ++i) {
        types << displayed(toString(scene.typeOf(values[i])));
        const Type& type = scene.typeOf(values[i]);
        known |= type.isKnown() && type != Type::tensor(DType::Unknown);
    }
    return known ? types.join(", ") + (values.size() > mostListed ? ", …" : "") : QString();
}

/// The operators in a body, as far as they are worth counting.
std::vector<NodeId> callsIn(const Graph& graph, BlockId body)
{
    std::vector<NodeId> calls;
    for (NodeId node = graph.first(body); node && calls.size() < mostCounted; node = graph.next(node)) {
        if (graph.node(node).kind == NodeKind::Call)
            calls.push_back(node);
    }
    return calls;
}

void describeBody(const Graph& graph, const Node& node, Caption& caption)
{
    caption.stacked = true;
    if (const Attribute* summary = findArgument(node.arguments, ops::mlir::summaryKey)) {
        const QString text = displayed(summary->asText().value_or(""));
        caption.name = caption.title;
        caption.title = text.section(" over ", 0, 0).replace(", ", "·");
        caption.chip = text.section(" over ", 1);
        return;
    }
    if (node.bodies.size() > 1) {
        caption.chip = displayed(counted(node.bodies.size(), "block"));
        return;
    }
    const std::vector<NodeId> calls = callsIn(graph, node.bodies.front());
    caption.chip =
        calls.size() < mostCounted ? displayed(counted(calls.size(), "op")) : QString("%1+ ops").arg(mostCounted);
    if (node.form != Form::Group || calls.empty())
        return;
    QStringList members;
    for (const NodeId call : calls) {
        if (std::cmp_less(members.size(), mostListed) && !ops::bind(graph, call).has(ops::Bookkeeping))
            members << displayed(ops::writtenName(graph, call));
    }
    if (!members.isEmpty())
        caption.title = members.join("·");
}

Caption outputCaption(const Scene& scene, ValueId value)
{
    const QString type = typeText(scene, {value});
    return {.shape = Caption::Shape::Terminal,
            .title = displayed(scene.graph.value(value).name),
            .detail = type.isEmpty() ? "output" : type,
            .encrypted = scene.typeOf(value).encrypted};
}

Caption nodeCaption(const Scene& scene, NodeId id)
{
    const Node& node = scene.graph.node(id);
    if (id == scene.graph.output() && scene.diagram().outputBoxCount() > 0)
        return outputCaption(scene, node.operands.front());
    const QString name = displayed(nameOf(scene.graph, id)), kind = displayed(ops::writtenName(scene.graph, id));
    const QString type = typeText(scene, node.kind == NodeKind::Output ? node.operands : node.results);
    Caption caption{.stage = node.stage};
    if (node.kind == NodeKind::Call) {
        const ops::Call call = ops::bind(scene.graph, id);
        // As PyTorch marks an operator that writes its operand.
        caption.title = call.has(ops::InPlace) && !kind.endsWith('_') && call.family() != ops::Family::Structure
            ? kind + '_'
            : kind;
        const QString sigil =
            traitsOf(scene.graph).numbersValues && !name.isEmpty() && name.front().isDigit() ? "%" : "";
        caption.detail = type.isEmpty() ? sigil + name : type;
        if (!type.isEmpty() && node.form != Form::Group && shortName(name, kind) != kind)
            caption.name = sigil + shortName(name, kind);
        caption.family = call.family();
        InlinedText inlined = inlinedTextOf(scene, call);
        caption.chip = std::move(inlined.constants);
        caption.weights = std::move(inlined.weights);
    } else {
        caption.shape = Caption::Shape::Terminal;
        caption.title = node.kind != NodeKind::Output ? name
            : node.operands.size() > 1                ? displayed(counted(node.operands.size(), "output"))
                                                      : kind;
        caption.detail = type.isEmpty() && node.kind != NodeKind::Output ? kind : type;
    }
    caption.encrypted = node.result() && scene.typeOf(node.result()).encrypted;
    if (!node.bodies.empty())
        describeBody(scene.graph, node, caption);
    return caption;
}

Caption valueCaption(const Scene& scene, ValueId value)
{
    const QString name = displayed(scene.graph.value(value).name);
    const NodeId producer = scene.graph.producer(value);
    if (!producer)
        return {Caption::Shape::Ghost, name, "never defined"};
    const QString origin = "from " + displayed(ops::writtenName(scene.graph, producer));
    const QString type = typeText(scene, {value});
    return {.shape = Caption::Shape::Outside,
            .title = name,
            .detail = type.isEmpty() ? origin : type,
            .chip = scene.graph.blockOf(producer) == scene.block ? "hidden" : "outer",
            .encrypted = scene.typeOf(value).encrypted};
}

QStringList nodeFacts(const Scene& scene, NodeId id)
{
    const Node& node = scene.graph.node(id);
    const auto operandName = [&](std::uint32_t slot) { return scene.graph.value(node.operands[slot]).name; };
    QStringList arguments;
    for (std::size_t i = 0; i < std::min(node.arguments.size(), 2 * mostListed); ++i) {
        const auto& [name, value] = node.arguments[i];
        arguments << (name.empty() ? "" : displayed(name.view()) + "=") + displayed(toString(value, operandName));
    }
    const QString callee = displayed(node.op.empty() ? ops::writtenName(scene.graph, id) : node.op.str());
    QStringList facts{callee + (arguments.isEmpty() ? "" : "(" + arguments.join(", ") + ")"),
                      typeText(scene, node.results)};
    const std::vector<NodeId> inlined = scene.diagram().inlinedIn(id);
    for (std::size_t i = 0; i < std::min(inlined.size(), mostListed); ++i) {
        const ValueId value = scene.graph.node(inlined[i]).result();
        facts << "reads " + displayed(ops::parameterPath(scene.graph, value)) + " " + typeText(scene, {value});
    }
    facts << (node.scope.empty() ? "" : "in " + displayed(node.scope.view())) << displayed(node.source.view());
    if (foldedSizesIn(scene, id) && node.bodies.empty())
        facts << "Double-click or press Enter to see how its sizes are worked out.";
    if (!node.bodies.empty())
        facts << "Double-click or press Enter to look inside.";
    return facts;
}

QStringList otherFacts(const Scene& scene, BoxKey key)
{
    if (key.isGroup())
        return {captionOf(scene, key).detail, "Double-click or press Enter to expand."};
    if (key.isOutput())
        return {QString("Output %1 of %2").arg(key.index + 1).arg(scene.diagram().outputBoxCount()),
                captionOf(scene, key).detail};
    const NodeId producer = scene.graph.producer(key.value());
    if (!producer)
        return {"No node defines this value."};
    return {typeText(scene, {key.value()}),
            "Comes from " + displayed(qualifiedName(scene.graph, producer)) + " ("
                + displayed(ops::writtenName(scene.graph, producer)) + "), outside this picture.",
            "Double-click to go there."};
}

} // namespace

QString displayed(std::string_view text)
{
    QString line = QString::fromUtf8(text.data(), static_cast<qsizetype>(std::min(text.size(), longestText)));
    for (QChar& character : line) {
        if (!character.isPrint() && !character.isSurrogate())
            character = character.isSpace() ? QChar(' ') : QChar::ReplacementCharacter;
    }
    return text.size() > longestText ? line + "…" : line;
}

QString shortName(const QString& name, const QString& operatorName)
{
    QStringList pieces = name.split('/', Qt::SkipEmptyParts);
    if (pieces.size() > 1 && pieces.last() == operatorName)
        pieces.removeLast();
    return pieces.isEmpty() ? name : pieces.last();
}

Caption captionOf(const Scene& scene, BoxKey key)
{
    if (key.isOutput())
        return outputCaption(scene, scene.graph.node(scene.graph.output()).operands[key.index]);
    if (!key.isGroup())
        return key.node() ? nodeCaption(scene, key.node()) : valueCaption(scene, key.value());
    const layout::Folding::Group& group = scene.folding->groups[key.index];
    const auto steps =
        static_cast<std::size_t>(std::ranges::lower_bound(group.steps, scene.position) - group.steps.begin());
    const std::string size = counted(group.operators / group.repeats, "op");
    return {.shape = Caption::Shape::Group,
            .title = displayed(group.title),
            .detail = displayed(steps > 0               ? size + ", " + counted(steps, "step")
                                    : group.repeats > 1 ? size + " each"
                                                        : size),
            .chip = group.repeats > 1 ? QString("× %1").arg(group.repeats) : QString(),
            .stacked = true};
}

QString stubCaption(const Scene& scene, BoxKey key, std::size_t count, bool leaving)
{
    std::vector<const layout::Edge*> edges;
    if (count == 1)
        edges = leaving ? scene.edgesOutOf(key, true, 1) : scene.edgesInto(key, true, 1);
    if (edges.empty())
        return displayed(counted(count, leaving ? "use" : "value"));
    const BoxKey other = leaving ? edges.front()->to : edges.front()->from;
    return shortName(
        displayed(other.isGroup() ? scene.folding->groups[other.index].title : scene.diagram().nameOf(other)));
}

QString tooltipOf(const Scene& scene, BoxKey key)
{
    QStringList facts = key.node() ? nodeFacts(scene, key.node()) : otherFacts(scene, key);
    facts += scene.stateOf(key).notes;
    for (const Remark* remark : scene.remarksOn(key))
        facts << "Not fused: " + displayed(remark->message);
    if (key.node()) {
        for (const lint::Finding& finding : scene.findings.at(key.node()))
            facts << (finding.isError() ? "" : "Warning: " + displayed(finding.message));
    }
    QString html = "<qt><b>" + displayed(scene.diagram().nameOf(key)).toHtmlEscaped() + "</b>";
    for (const QString& fact : facts) {
        if (!fact.isEmpty())
            html += "<br>" + fact.toHtmlEscaped();
    }
    return html + "</qt>";
}

std::pair<QString, std::size_t> kindOf(ops::Family family)
{
    using enum ops::Family;
    switch (family) {
    case Fused:
        return {"Fused", 0};
    case Matrix:
    case Convolution:
        return {"Product, convolution", 1};
    case Normalization:
        return {"Normalization", 2};
    case Activation:
        return {"Activation", 3};
    case Elementwise:
        return {"Elementwise", 5};
    case Reduction:
    case Pooling:
        return {"Reduction, pooling", 6};
    case Control:
        return {"Control flow", 7};
    case Indexing:
    case Creation:
        return {"Indexing, creation", 8};
    case Unknown:
        return {"Unknown", 4};
    default:
        return {"Layout, structure", 9};
    }
}

} // namespace fuselens::ui
