#include "ui/problems/problems_panel.h"

#include "core/ir/names.h"
#include "ui/document/passes.h"

#include <algorithm>

namespace fuselens::ui {

namespace {

/// Listing more findings than this at every Step would slow stepping, so the list then waits for a pause.
constexpr std::size_t mostListedAtOnce = 200;
constexpr int pauseMilliseconds = 150;

QString placeOf(const Document& document, std::size_t position, bool isOfStep)
{
    if (position == 0)
        return ProblemsPanel::tr("The input");
    const trace::Stage& stage = runOfStep(document, position - 1).stage;
    if (stage.judgedAsWhole() && !isOfStep)
        return ProblemsPanel::tr("After %1").arg(oneLine(stage.name));
    return ProblemsPanel::tr("Step %1 (%2)").arg(position).arg(oneLine(stage.name));
}

} // namespace

ProblemsPanel::ProblemsPanel(Document& document, QWidget* parent) : NoteList(parent), document_(document)
{
    delay_.setSingleShot(true);
    delay_.setInterval(pauseMilliseconds);
    connect(&delay_, &QTimer::timeout, this, &ProblemsPanel::refresh);
    connect(this, &NoteList::chosen, this, &ProblemsPanel::choose);
    connect(&document, &Document::opened, this, &ProblemsPanel::forget);
    connect(&document, &Document::traceChanged, this, &ProblemsPanel::findFaults);
    connect(&document, &Document::moved, this, &ProblemsPanel::schedule);
    connect(&document, &Document::valuesChanged, this, [this] {
        const std::size_t known = faults_.size();
        findFaults();
        if (faults_.size() != known)
            schedule();
    });
}

void ProblemsPanel::findFaults()
{
    faults_.clear();
    if (!document_.isOpen())
        return;
    const trace::Trace& trace = document_.trace();
    const auto addLint = [&](std::size_t position) {
        const std::vector<lint::Finding>& errors = trace.verdict(position).introduced;
        if (errors.empty())
            return;
        const QString more = errors.size() > 1 ? tr(" (and %1 more)").arg(errors.size() - 1) : QString();
        faults_.push_back({position, oneLine(errors.front().message) + more, oneLine(errors.front().rule), {}, true});
    };
    addLint(0);
    for (const trace::StageRun& run : trace.runs()) {
        for (std::size_t position = run.begin + 1; position <= run.end; ++position) {
            addLint(position);
            addValueFault(run, position);
        }
        if (!run.failure.empty())
            faults_.push_back(
                {run.end, tr("%1 failed: %2").arg(oneLine(run.stage.name), oneLine(run.failure)), tr("stage")});
    }
}

void ProblemsPanel::addValueFault(const trace::StageRun& run, std::size_t position)
{
    const eval::Comparison* values = document_.valuesOfStep(position - 1);
    if (values == nullptr || values->accepted || run.stage.traits().isUsersOwn
        || (!values->different() && values->caveat.empty()))
        return;
    // Pieces that could only be judged together have one difference between them.
    const eval::Comparison* next =
        position < run.end && run.stage.judgedAsWhole() ? document_.valuesOfStep(position) : nullptr;
    if (next != nullptr && next->node == values->node && next->reason == values->reason && !values->node.empty())
        return;
    const std::size_t stage = document_.trace().runOfStep(position - 1);
    const std::size_t kind = Passes::of(document_).summary(stage)->placeOf(position - 1).kind;
    const QString label = values->different() ? tr("values") : tr("caveat");
    faults_.push_back({position, oneLine(toString(*values)), label, values->node, false, !values->different(),
                       QStringLiteral("%1 %2 %3 %4").arg(stage).arg(kind).arg(label, oneLine(values->caveat))});
}

/// A row that stands for several tells of the one on screen, or else of the first.
void ProblemsPanel::listFaults()
{
    QHash<QString, std::size_t> rows;
    for (const Fault& fault : faults_) {
        const bool here = fault.position == document_.position();
        if (fault.isLint && here)
            continue;
        const std::size_t row = fault.likeness.isEmpty() ? listed_.size() : rows.value(fault.likeness, listed_.size());
        rows[fault.likeness] = row;
        if (row == listed_.size()) {
            listed_.push_back(fault);
            continue;
        }
        const std::size_t count = listed_[row].count + 1;
        if (here)
            listed_[row] = fault;
        listed_[row].count = count;
    }
    std::ranges::stable_partition(listed_, [](const Fault& fault) { return !fault.isCaveat; });
}

void ProblemsPanel::schedule()
{
    const lint::Findings* findings = document_.isOpen() ? &document_.cursor().after().findings : nullptr;
    if (findings == nullptr || findings->errorCount() + findings->warningCount() <= mostListedAtOnce) {
        refresh();
        return;
    }
    forget();
    delay_.start();
}

/// The rows name nodes of the graph that they were listed for, and must not be drawn against another.
void ProblemsPanel::forget()
{
    findings_.clear();
    listed_.clear();
    setNotes(0, {}, {});
}

void ProblemsPanel::refresh()
{
    delay_.stop();
    findings_.clear();
    listed_.clear();
    if (document_.isOpen()) {
        const trace::Verdict& verdict = document_.cursor().verdict();
        if (verdict.errors + verdict.warnings + verdict.introduced.size() > 0)
            findings_ = document_.cursor().findings();
        listFaults();
    }
    const std::size_t count = findings_.size() + listed_.size();
    setNotes(
        count, [this](std::size_t row) { return noteAt(row); },
        !document_.isOpen() || document_.cursor().verdict().judged
            ? tr("Lint finds nothing at this Step, and no Step is known to go wrong.")
            : tr("This graph lies between two dumps, so it is not linted. No dump is known to go wrong."));
    std::size_t problems = findings_.size();
    for (const Fault& fault : listed_)
        problems += fault.count;
    emit titleChanged(tr("Problems %1").arg(grouped(static_cast<double>(problems))));
}

Note ProblemsPanel::noteAt(std::size_t row) const
{
    if (row < findings_.size())
        return noteOf(findings_[row]);
    const Fault& fault = listed_[row - findings_.size()];
    const bool here = fault.position == document_.position();
    Note note{fault.isCaveat ? Span{"△", Ink::Warning} : Span{"✕", Ink::Error},
              {{placeOf(document_, fault.position, !fault.likeness.isEmpty()), here ? Ink::Text : Ink::Accent},
               {": " + fault.text, here ? Ink::Text : Ink::Muted}},
              {{fault.kind, Ink::Muted}}};
    if (fault.count > 1) {
        const auto summary = Passes::of(document_).summary(document_.trace().runOfStep(fault.position - 1));
        const QString title = oneLine(summary->kinds[summary->placeOf(fault.position - 1).kind].title);
        note.text.insert(note.text.begin(),
                         {QStringLiteral("%1  ×%2   ").arg(title).arg(fault.count), Ink::Text, true});
    }
    return note;
}

Note ProblemsPanel::noteOf(const lint::Finding& finding) const
{
    std::vector<NamedLink> links;
    const auto addLink = [&](NodeId node) {
        if (const trace::State* state = document_.stateWith(node))
            links.push_back({oneLine(nameOf(state->graph, node)), [this, node] { document_.reveal({node}); }});
    };
    addLink(finding.node);
    const bool hasSubject = !links.empty();
    std::ranges::for_each(finding.related, addLink);

    const QString message = oneLine(finding.message);
    Note note{finding.isError() ? Span{"✕", Ink::Error} : Span{"!", Ink::Warning, true},
              linkNames(message, links),
              {{oneLine(finding.rule), Ink::Muted}}};
    if (hasSubject && !message.contains(links.front().name))
        note.text.insert(note.text.begin(), {Span::link(links.front().name, links.front().follow), {": "}});
    for (const FixFinder& finder : finders_) {
        if (std::optional<Fix> fix = finder(finding))
            append(note.tail, "   ", Span::link(fix->label, fix->apply));
    }
    return note;
}

void ProblemsPanel::choose(std::size_t row)
{
    if (row < findings_.size())
        document_.reveal({findings_[row].node});
    else
        goTo(listed_[row - findings_.size()]);
}

void ProblemsPanel::goTo(Fault fault)
{
    Passes::of(document_).showStep(fault.position);
    refresh();
    if (fault.isLint) {
        const lint::Finding& first = document_.cursor().verdict().introduced.front();
        mark(static_cast<std::size_t>(std::ranges::find(findings_, first) - findings_.begin()));
        document_.reveal({first.node});
        return;
    }
    const auto row = std::ranges::find_if(
        listed_, [&](const Fault& each) { return each.position == fault.position && each.text == fault.text; });
    mark(findings_.size() + static_cast<std::size_t>(row - listed_.begin()));
    if (!fault.node.empty())
        document_.reveal({nodeNamed(document_.graph(), fault.node)});
}

void ProblemsPanel::goToNext(bool forward)
{
    if (delay_.isActive())
        refresh();
    std::vector<Fault> faults = faults_;
    if (!std::ranges::all_of(faults, &Fault::isCaveat))
        std::erase_if(faults, [](const Fault& fault) { return fault.isCaveat; });
    const auto stops = static_cast<int>(faults.empty() ? std::ssize(findings_)
                                                       : std::ranges::count_if(findings_, &lint::Finding::isError));
    const int current = selectionModel()->hasSelection() ? currentIndex().row() : forward ? -1 : stops;
    int row = current + (forward ? 1 : -1);
    if (faults.empty() && stops > 0)
        row = (row + stops) % stops;
    if (row >= 0 && row < stops) {
        mark(static_cast<std::size_t>(row));
        choose(static_cast<std::size_t>(row));
    } else if (!faults.empty() && forward) {
        const auto next = std::ranges::upper_bound(faults, document_.position(), {}, &Fault::position);
        goTo(next == faults.end() ? faults.front() : *next);
    } else if (!faults.empty()) {
        const auto next = std::ranges::lower_bound(faults, document_.position(), {}, &Fault::position);
        goTo(next == faults.begin() ? faults.back() : *std::prev(next));
    }
}

} // namespace fuselens::ui
