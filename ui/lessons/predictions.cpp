#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/diagnosis/bisect.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/call.h"
#include "core/trace/cursor.h"
#include "ui/lessons/marking.h"

#include <QLocale>
#include <QRegularExpression>

#include <cmath>

namespace fuselens::ui::lessons {

namespace {

using trace::Trace;
using trace::Verdict;

/// So that 50 passes for 50.5, while counts below 50 must be exact.
constexpr double tolerance = 0.02;

const QString lintObjects = QStringLiteral("Lint finds an error");
const QString valuesDiffer = QStringLiteral("Only the values differ");
const QString nothingBreaks = QStringLiteral("Nothing breaks");

const std::vector<Measure> measures{
    {"kernels", [](const Verdict& verdict) { return static_cast<double>(verdict.cost.kernels); }},
    {"operators", [](const Verdict& verdict) { return static_cast<double>(verdict.ops); }},
    {"megabytes", [](const Verdict& verdict) { return verdict.cost.traffic / 1e6; }},
    {"flops", [](const Verdict& verdict) { return verdict.cost.flops; }},
    {"lookups", [](const Verdict& verdict) { return verdict.cost.lookups; }}};

const Verdict& lastVerdict(const Trace& trace)
{
    return trace.verdict(trace.stepCount());
}

/// Those of the nodes that a student can see and click before any Step, in program order.
Reply inInput(const Trace& trace, const std::vector<NodeId>& nodes)
{
    const std::unordered_set<NodeId> wanted(nodes.begin(), nodes.end());
    const Graph& input = trace.input().graph;
    Reply reply;
    for (const NodeId node : allNodes(input)) {
        const NodeKind kind = input.node(node).kind;
        if (wanted.contains(node) && kind != NodeKind::Constant && kind != NodeKind::Parameter)
            reply.nodes.push_back(node);
    }
    return reply;
}

std::vector<Remark> remarksOf(const Trace& trace)
{
    std::vector<Remark> remarks;
    for (const trace::StageRun& run : trace.runs()) {
        for (const trace::NotedRemark& noted : run.remarks)
            remarks.push_back(noted.remark);
    }
    return remarks;
}

Reply consumed(const SharedTrace& trace, const Progress&)
{
    std::vector<NodeId> nodes;
    for (std::size_t index = 0; index < trace->stepCount(); ++index)
        std::ranges::copy(trace->step(index).consumed, std::back_inserter(nodes));
    return inInput(*trace, nodes);
}

Reply blamed(const SharedTrace& trace, const Progress&)
{
    std::vector<NodeId> nodes;
    std::ranges::transform(remarksOf(*trace), std::back_inserter(nodes), &Remark::blame);
    return inInput(*trace, nodes);
}

Reply marked(const Trace& trace, std::string_view label)
{
    std::vector<NodeId> nodes;
    for (std::size_t index = 0; index < trace.stepCount(); ++index) {
        for (const Mark& mark : trace.step(index).marks) {
            if (mark.label == label)
                nodes.push_back(mark.node);
        }
    }
    return inInput(trace, nodes);
}

Reply inError(const SharedTrace& trace, const Progress&)
{
    std::vector<NodeId> nodes;
    for (const lint::Finding& finding : trace::Cursor(trace, trace->stepCount()).findings()) {
        if (finding.isError())
            nodes.push_back(finding.node);
    }
    return inInput(*trace, nodes);
}

QStringList guardsOf(const trace::Pipeline& pipeline)
{
    QStringList names;
    for (const trace::Stage& stage : pipeline.stages) {
        for (const passes::Guard& guard : stage.behaviour()->guards())
            names << QString::fromUtf8(guard.name);
    }
    names.removeDuplicates();
    return names;
}

Reply refusingGuards(const SharedTrace& trace, const Progress&)
{
    Reply reply;
    for (const Remark& remark : remarksOf(*trace))
        reply.choices << QString::fromUtf8(remark.guard.view());
    reply.choices.removeDuplicates();
    return reply;
}

QStringList stagesOf(const trace::Pipeline& pipeline)
{
    QStringList names;
    for (const trace::Stage& stage : pipeline.stages)
        names << QString::fromStdString(stage.name);
    names.removeDuplicates();
    return names;
}

Reply badPass(const SharedTrace& trace, const Progress& progress)
{
    const std::optional<trace::BadStep> bad = trace::bisect(trace, progress).firstBad;
    if (!bad || bad->isInput())
        return {};
    return {.choices = {QString::fromStdString(trace->runs()[bad->span.run].stage.name)}};
}

/// "Nothing breaks" is said only if every Step was checked.
Reply damage(const SharedTrace& trace, const Progress& progress)
{
    const trace::Bisection bisection = trace::bisect(trace, progress);
    if (!bisection.firstBad)
        return bisection.unchecked.empty() ? Reply{.choices = {nothingBreaks}} : Reply();
    return {.choices = {bisection.firstBad->fault == trace::BadStep::Fault::Lint ? lintObjects : valuesDiffer}};
}

/// The literal number in what the last Step made. With none, the factor has vanished.
Reply factor(const SharedTrace& trace, const Progress&)
{
    const trace::Cursor end(trace, trace->stepCount());
    if (end.step() == nullptr)
        return {};
    for (const NodeId node : end.step()->produced) {
        for (const Argument& argument : end.after().graph.node(node).arguments) {
            if (const std::optional<double> number = argument.value.asNumber())
                return {.number = number};
        }
    }
    return {.number = 1};
}

Reply speedUp(const SharedTrace& trace, const Progress&)
{
    const analysis::Cost &before = trace->verdict(0).cost, &after = lastVerdict(*trace).cost;
    return before.complete() && after.complete() && after.flops > 0 ? Reply{.number = before.flops / after.flops}
                                                                    : Reply();
}

std::vector<Topic> makeTopics()
{
    using enum Topic::Form;
    std::vector<Topic> topics{
        {"consumed", Nodes, consumed},
        {"blamed", Nodes, blamed},
        {"errors", Nodes, inError},
        {"start", Nodes, [](const SharedTrace& trace, const Progress&) { return marked(*trace, "start"); }},
        {"terminal", Nodes, [](const SharedTrace& trace, const Progress&) { return marked(*trace, "terminal"); }},
        {"guard", Choice, refusingGuards, guardsOf},
        {"bad-pass", Choice, badPass, stagesOf},
        {"damage", Choice, damage,
         [](const trace::Pipeline&) { return QStringList{lintObjects, valuesDiffer, nothingBreaks}; }},
        {"factor", Number, factor},
        {"flops-ratio", Number, speedUp}};
    for (const Measure& measure : measures) {
        topics.push_back({measure.name, Number, [&measure](const SharedTrace& trace, const Progress&) {
                              const Verdict& verdict = lastVerdict(*trace);
                              return measure.isKnown(verdict) ? Reply{.number = measure.of(verdict)} : Reply();
                          }});
    }
    return topics;
}

template <typename Entry>
const Entry& entryNamed(const std::vector<Entry>& entries, std::string_view what, std::string_view name)
{
    std::vector<std::string> names;
    for (const Entry& entry : entries) {
        if (entry.name == name)
            return entry;
        names.emplace_back(entry.name);
    }
    throw Error(unknownName(what, name, names));
}

Outcome markNodes(const std::vector<NodeId>& picked, const std::vector<NodeId>& truth, const Graph& input)
{
    const std::unordered_set<NodeId> right(truth.begin(), truth.end());
    std::vector<NodeId> extra;
    std::ranges::copy_if(picked, std::back_inserter(extra), [&](NodeId node) { return !right.contains(node); });
    const std::size_t missing = truth.size() - (picked.size() - extra.size());
    if (extra.empty() && missing == 0)
        return {true, "Right."};
    if (extra.empty())
        return {false, QString("Right so far, but you need %1 more.").arg(missing)};
    return {false, QString("Not %1.").arg(wordsFor(extra, input))};
}

} // namespace

bool Measure::isKnown(const Verdict& verdict) const
{
    return verdict.cost.complete() || name == "kernels" || name == "operators";
}

const Measure& measureNamed(std::string_view name)
{
    return entryNamed(measures, "measure", name);
}

const Topic& topicNamed(std::string_view name)
{
    static const std::vector<Topic> topics = makeTopics();
    return entryNamed(topics, "topic", name);
}

Topic narrowed(const Topic& topic, const QStringList& among, const trace::Pipeline& pipeline)
{
    if (topic.form != Topic::Form::Choice)
        throw Error("'among' is for a question that offers choices");
    std::vector<std::string> known;
    std::ranges::transform(topic.options(pipeline), std::back_inserter(known), &QString::toStdString);
    for (const QString& option : among) {
        if (std::ranges::count(known, option.toStdString()) == 0)
            throw Error(unknownName("choice", option.toStdString(), known));
    }
    const auto truth = [whole = topic.truth, among](const SharedTrace& trace, const Progress& progress) {
        Reply reply = whole(trace, progress);
        reply.choices.removeIf([&](const QString& choice) { return !among.contains(choice); });
        return reply;
    };
    return {topic.name, topic.form, truth, [among](const trace::Pipeline&) { return among; }};
}

Topic multipleChoice(const QStringList& options, const QStringList& right)
{
    return {"choice", Topic::Form::Choice,
            [right](const SharedTrace&, const Progress&) { return Reply{.choices = right}; },
            [options](const trace::Pipeline&) { return options; }};
}

std::optional<double> numberIn(const QString& text)
{
    static const QRegularExpression unit(R"(\s*(MB|times|x|×)$)", QRegularExpression::CaseInsensitiveOption);
    const QString digits = text.trimmed().remove(unit);
    for (const QLocale& locale : {QLocale(QLocale::English), QLocale()}) {
        bool isNumber = false;
        if (const double number = locale.toDouble(digits, &isNumber); isNumber && std::isfinite(number))
            return number;
    }
    return std::nullopt;
}

QString wordsFor(double number)
{
    return QLocale(QLocale::English).toString(number, 'g', std::abs(number) < 1000 ? 4 : 15);
}

QString wordsFor(const std::vector<NodeId>& nodes, const Graph& graph)
{
    std::vector<std::string> names;
    for (const NodeId node : nodes) {
        if (!graph.contains(node)) {
            names.emplace_back("a node that you added");
            continue;
        }
        const std::string kind(ops::operatorName(graph, node)), name = nameOf(graph, node);
        names.push_back(graph.node(node).kind != NodeKind::Call || kind == name ? name : kind + " (" + name + ")");
    }
    return QString::fromStdString(listed(names));
}

QString wordsFor(const Reply& truth, const Graph& input)
{
    return truth.number ? wordsFor(*truth.number) : truth.choices.join(" or ") + wordsFor(truth.nodes, input);
}

Outcome markPrediction(const Topic& topic, const Reply& reply, const Reply& truth, const Graph& input)
{
    if (topic.form == Topic::Form::Nodes) {
        return reply.nodes.empty() ? Outcome{false, "Click a node in the graph first."}
                                   : markNodes(reply.nodes, truth.nodes, input);
    }
    if (topic.form == Topic::Form::Choice) {
        if (reply.choices.isEmpty())
            return {false, "Choose one first."};
        const bool right = truth.choices.contains(reply.choices.front());
        return {right, right ? "Right." : "That is not it."};
    }
    if (!reply.number)
        return {false, "Type a number first."};
    const double wanted = truth.number.value();
    if (std::abs(*reply.number - wanted) <= tolerance * std::abs(wanted))
        return {true, QString("Right: %1.").arg(wordsFor(wanted))};
    return {false, QString("It is %1 than %2.").arg(wanted < *reply.number ? "less" : "more", wordsFor(*reply.number))};
}

} // namespace fuselens::ui::lessons
