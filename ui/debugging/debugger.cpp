#include "ui/debugging/debugger.h"

#include "core/base/files.h"
#include "core/base/wording.h"
#include "core/diagnosis/reduce.h"
#include "core/diagnosis/script.h"
#include "core/ir/statistics.h"
#include "core/judge/judge.h"
#include "core/judge/witness.h"
#include "ui/canvas/graph_view.h"
#include "ui/debugging/error_plot.h"
#include "ui/debugging/findings.h"
#include "ui/debugging/verdict_banner.h"
#include "ui/document/standing.h"
#include "ui/explore/explorer.h"
#include "ui/plots/plots_panel.h"
#include "ui/report/report_page.h"
#include "ui/values/values_panel.h"
#include "ui/window/main_window.h"

#include <QAction>
#include <QClipboard>
#include <QDesktopServices>
#include <QFileDialog>
#include <QGuiApplication>

namespace fuselens::ui {

Debugger::Debugger(MainWindow& window)
    : QObject(&window), window_(window), document_(window.document()), bisecting_(document_.jobs()),
      reducing_(document_.jobs()), reporting_(document_.jobs(), Jobs::Kind::Saving), colouring_(document_.jobs())
{
    addCommands();
    bisecting_.onCancelled = [this] { dismiss(); };
    connect(banner_, &VerdictBanner::placeChosen, this, &Debugger::goTo);
    connect(banner_, &VerdictBanner::dismissed, this, &Debugger::dismiss);
    connect(&document_, &Document::opened, this, &Debugger::dismiss);
    connect(&document_, &Document::settled, this, &Debugger::proceed);
    connect(&document_, &Document::moved, this, &Debugger::followErrors);
    connect(&document_, &Document::pipelineChanged, this, [this] {
        forget();
        if (isActive_)
            waiting_.emplace_back();
    });
}

void Debugger::addCommands()
{
    const auto command = [&](const QString& text, const QKeySequence& key, std::function<void()> action) {
        return window_.addCommand(Menu::Debug, text, key, Needs::Graph, std::move(action));
    };
    QAction* find = command(tr("&Find first bad step"), Qt::Key_F5, [this] { findFirstBadStep(); });
    find->setToolTip(tr("Go to the first step with a new lint error or other values (F5)"));
    window_.addToToolbar(find);
    findings_ = new Findings(window_);
    command(tr("&Accept and go on"), {}, [this] { acceptAndGoOn(); });
    colour_ = command(tr("&Colour nodes by error"), {}, [this] { colourByError(); });
    command(tr("Plot &error by step"), {}, [this] { plotErrors(); });
    reduce_ = command(tr("&Reduce…"), {}, [this] {
        const QString folder =
            QFileDialog::getSaveFileName(&window_, tr("Name a folder for the reproducer"), "reproducer");
        if (!folder.isEmpty())
            reduceInto(folder);
    });
    command(tr("Copy a script that shows the fault"), {}, [this] { copyScript(); });
    report_ = command(tr("&Write a report…"), {}, [this] {
        const QString path =
            QFileDialog::getSaveFileName(&window_, tr("Write a report"), "report.html", tr("Web page (*.html)"));
        if (!path.isEmpty())
            writeReport(path);
    });
    banner_ = new VerdictBanner;
    window_.addBanner(banner_);
}

void Debugger::findFirstBadStep()
{
    withVerdict([this](const SharedTrace&, const trace::Bisection& bisection) {
        if (!bisection.firstBad)
            return;
        goTo(bisection.firstBad->node.position, bisection.firstBad->node.node);
        if (const auto& witness = bisection.firstBad->values.witness; witness && !witness->rows.empty())
            window_.showPanel(&window_.part<ValuesPanel>());
    });
}

void Debugger::plotErrors()
{
    auto& plots = window_.part<PlotsPanel>();
    window_.showPanel(&plots);
    plots.showKind(errorPlot().title);
}

void Debugger::refresh()
{
    withVerdict({});
}

void Debugger::withVerdict(Sequel sequel)
{
    isActive_ = true;
    waiting_.push_back(std::move(sequel));
    if (document_.isSettled() && !document_.isComplete())
        document_.resume();
    proceed();
}

void Debugger::proceed()
{
    if (waiting_.empty() || !document_.isOpen() || !document_.isSettled() || !document_.isComplete()
        || bisecting_.isRunning())
        return;
    const SharedTrace trace = document_.cursor().sharedTrace();
    if (judged_ == trace)
        return present();
    bisecting_.start(
        tr("Finding the first bad step"),
        [judge = document_.judge()](const Progress& progress) { return trace::bisect(*judge, progress); },
        [this, trace](trace::Bisection bisection) {
            judged_ = trace;
            bisection_ = std::move(bisection);
            present();
        });
}

Passage Debugger::followUps()
{
    Passage links;
    const auto add = [&](const QString& text, std::function<void()> follow) {
        append(links, "     ", Span::link(text, std::move(follow)));
    };
    if (const std::optional<trace::BadStep>& bad = bisection_.firstBad) {
        const auto atFault = [this, place = bad->node](auto action) {
            return [this, place, action] {
                goTo(place.position, place.node);
                action();
            };
        };
        if (bad->values.witness)
            add(tr("Show the witness"), atFault([this] { findings_->showWitness(); }));
        add(tr("Reduce…"), [this] { reduce_->trigger(); });
        if (const std::string_view runtime = scriptRuntimeOf(judged_->input().graph, *bad); !runtime.empty())
            add(runtime == "PyTorch" ? tr("Copy a PyTorch script") : tr("Copy an %1 script").arg(oneLine(runtime)),
                [this] { copyScript(); });
        if (bad->fault != trace::BadStep::Fault::Crash && !bad->isInput())
            add(tr("Accept and go on"), atFault([this] { acceptAndGoOn(); }));
        if (bad->fault == trace::BadStep::Fault::Numeric)
            add(tr("Colour nodes by error"), [this] { colour_->trigger(); });
        add(tr("Write a report…"), [this] { report_->trigger(); });
    }
    if (!bisection_.checked.empty()) {
        add(tr("What was tried"), [this] {
            window_.messages().post({.text = QString::fromStdString(whatWasTried(bisection_)), .topic = "tried"});
        });
    }
    return links;
}

void Debugger::acceptAndGoOn()
{
    // The Step's own verdict may not have been collected yet, but the bisection has it.
    const std::optional<trace::BadStep>& bad = bisection_.firstBad;
    if (judged_ && bad && bad->fault == trace::BadStep::Fault::Numeric && bad->node.position == document_.position())
        findings_->accept(&bad->values);
    else if (!findings_->accept(findingOnScreen(document_)))
        return window_.showStatus(tr("This Step has no finding to accept."));
    findFirstBadStep();
}

void Debugger::copyScript()
{
    withVerdict([this](const SharedTrace& trace, const trace::Bisection& bisection) {
        if (!bisection.firstBad || scriptRuntimeOf(trace->input().graph, *bisection.firstBad).empty())
            return window_.showStatus(tr("There is no failure that PyTorch or onnxruntime would show."));
        const auto write = [trace, bad = *bisection.firstBad](const Progress& progress) {
            return scriptFor(reduce(trace, bad, progress));
        };
        reducing_.start(tr("Reducing"), write, [this](const trace::Script& script) {
            QGuiApplication::clipboard()->setText(QString::fromStdString(script.text));
            QString text = tr("Copied a script that exits with 1 while the two graphs differ.");
            if (!script.largeTensors.empty())
                text += tr(" Some tensors are too large for it, and only Reduce saves them.");
            window_.messages().post({text, Message::Tone::Good, {}, "reduce"});
        });
    });
}

void Debugger::present()
{
    banner_->present(bisection_, followUps());
    for (const Sequel& sequel : std::exchange(waiting_, {})) {
        if (sequel)
            sequel(judged_, bisection_);
    }
}

void Debugger::forget()
{
    bisecting_.cancel();
    colouring_.cancel();
    judged_.reset();
    banner_->hide();
    measuredEnd_ = 0;
}

void Debugger::dismiss()
{
    forget();
    waiting_.clear();
    isActive_ = false;
}

void Debugger::goTo(std::size_t position, NodeId node)
{
    document_.seek(position);
    if (node && document_.stateWith(node) != nullptr)
        document_.reveal({node});
}

bool Debugger::showsErrors() const
{
    return window_.canvas().colouring().title.startsWith(Colouring::byError({}).title);
}

void Debugger::followErrors()
{
    if (!document_.isOpen() || !showsErrors()
        || (measuredEnd_ != 0 && document_.position() > 0
            && judgedPosition(document_, document_.position() - 1) == measuredEnd_))
        return;
    colourByError();
}

void Debugger::colourByError()
{
    auto* explorer = window_.findChild<Explorer*>();
    explorer->setErrors({});
    explorer->colourByError();
    colouring_.cancel();
    measuredEnd_ = document_.position() == 0 ? 0 : judgedPosition(document_, document_.position() - 1);
    if (measuredEnd_ == 0) {
        window_.showStatus(tr("Go to a Step first: errors are measured against the graph before it."));
        return;
    }
    struct Measured {
        Graph graph;
        eval::Comparison outputs;
        trace::Divergence divergence;
    };
    const auto measure = [cursor = document_.cursor()](const Progress& progress) {
        const trace::Trace& trace = cursor.trace();
        const trace::StageRun& run = trace.runs()[trace.runOfStep(cursor.position() - 1)];
        const bool isWhole = run.stage.judgedAsWhole();
        const Graph before =
            isWhole ? trace::Cursor(cursor.sharedTrace(), run.begin).after().graph : cursor.before().graph;
        const Graph after = isWhole ? trace::Cursor(cursor.sharedTrace(), run.end).after().graph : cursor.after().graph;
        Measured measured{after, trace::compareDumps(before, after, trace.pipeline().inputs, progress), {}};
        if (measured.outputs.checked())
            measured.divergence =
                trace::findDivergence(before, after, trace.pipeline().inputs, measured.outputs, progress);
        return measured;
    };
    colouring_.start(tr("Measuring each node's error"), measure, [this](const Measured& measured) {
        if (measured.outputs.checked())
            showErrors(measured.graph, measured.divergence);
        else
            window_.showStatus(tr("The errors cannot be measured: %1").arg(oneLine(measured.outputs.reason)));
    });
}

void Debugger::showErrors(const Graph& graph, const trace::Divergence& divergence)
{
    std::unordered_map<NodeId, double> errors;
    for (const auto& [value, error] : divergence.errors) {
        double& worst = errors[graph.producer(value)];
        worst = std::max(worst, error.comparison.maxDifference);
    }
    window_.findChild<Explorer*>()->setErrors(std::move(errors));
}

void Debugger::reduceInto(const QString& folder)
{
    withVerdict([this, folder](const SharedTrace& trace, const trace::Bisection& bisection) {
        if (!bisection.firstBad)
            return window_.showStatus(tr("There is no failure to reduce."));
        const auto shrink = [trace, bad = *bisection.firstBad, request = document_.source().request,
                             path = folder.toStdString()](const Progress& progress) {
            trace::Reduction reduction = reduce(trace, bad, progress);
            std::string command = writeReproducer(reduction, request, path, progress);
            return std::pair(std::move(reduction), QString::fromStdString(command));
        };
        reducing_.start(tr("Reducing"), shrink, [this, folder](const std::pair<trace::Reduction, QString>& result) {
            const auto& [reduction, command] = result;
            const QString text = tr("Reduced %1 to %2, and wrote the graphs, their inputs and reproduce.sh to %3.")
                                     .arg(oneLine(counted(operatorCount(reduction.original), "operator")),
                                          QString::number(operatorCount(reduction.trace->input().graph)), folder);
            const auto open = [this, folder] { window_.open({.paths = {folder.toStdString()}}, landAt(1)); };
            const auto copy = [copied = command] { QGuiApplication::clipboard()->setText(copied); };
            window_.messages().post(
                {text, Message::Tone::Good, {{tr("Open it"), open}, {tr("Copy the command"), copy}}, "reduce"});
        });
    });
}

void Debugger::writeReport(const QString& path)
{
    withVerdict([this, path](const SharedTrace& trace, const trace::Bisection& bisection) {
        const auto write = [=, title = document_.source().title.toStdString()](const Progress& progress) {
            writeFile(path.toStdString(), reportPage(title, trace, bisection, progress));
            return path;
        };
        reporting_.start(tr("Writing the report"), write, [this](const QString& written) {
            const auto open = [written] {
                QDesktopServices::openUrl(QUrl::fromLocalFile(QFileInfo(written).absoluteFilePath()));
            };
            window_.messages().post(
                {tr("Wrote %1.").arg(written), Message::Tone::Good, {{tr("Open in a browser"), open}}, "report"});
        });
    });
}

} // namespace fuselens::ui
