#include "ui/debugging/findings.h"

#include "core/diagnosis/witness_files.h"
#include "core/judge/judge.h"
#include "ui/canvas/graph_view.h"
#include "ui/document/standing.h"
#include "ui/values/values_panel.h"
#include "ui/values/witness_table.h"
#include "ui/window/main_window.h"

#include <QAction>
#include <QFileDialog>

#include <cmath>

namespace fuselens::ui {

namespace {

ValuePills pillsOf(const eval::Comparison& finding)
{
    const auto& [before, after] = finding.witness->atNodes;
    const judge::Witness::Row* row = finding.witness->rows.empty() ? nullptr : &finding.witness->rows.front();
    const auto figureOf = [&](double number) {
        return figureApart(number, row == nullptr ? number : number == row->before ? row->after : row->before);
    };
    ValuePills pills;
    for (const auto& [node, number] : before)
        pills.before[node] = {figureOf(number)};
    for (const auto& [node, number] : after) {
        const auto was = before.find(node);
        const bool differs = was != before.end() && figureOf(was->second) != figureOf(number);
        pills.after[node] = {figureOf(number), node == finding.at || differs};
    }
    return pills;
}

} // namespace

Findings::Findings(MainWindow& window)
    : QObject(&window), window_(window), document_(window.document()), saving_(document_.jobs(), Jobs::Kind::Saving)
{
    const auto command = [&](const QString& text, std::function<void()> action) {
        return window_.addCommand(Menu::Debug, text, {}, Needs::Nothing, std::move(action));
    };
    show_ = command(tr("&Show the witness"), [this] { showWitness(); });
    save_ = command(tr("Sa&ve the witness…"), [this] {
        const QString folder = QFileDialog::getSaveFileName(&window_, tr("Name a folder for the witness"), "witness");
        if (!folder.isEmpty())
            saveWitness(folder);
    });
    window_.addCommand(Menu::Debug, tr("W&hat was tried"), {}, Needs::Graph, [this] { tellWhatWasTried(); });
    withdraw_ = command(tr("Withdraw acceptances"), [this] { withdrawAcceptances(); });
    for (const auto change : {&Document::moved, &Document::valuesChanged})
        connect(&document_, change, this, &Findings::follow);
    follow();
}

void Findings::follow()
{
    const eval::Comparison* finding = findingOnScreen(document_);
    const std::shared_ptr<const judge::Witness> witness = finding != nullptr ? finding->witness : nullptr;
    show_->setEnabled(witness != nullptr);
    save_->setEnabled(witness != nullptr);
    withdraw_->setEnabled(document_.isOpen() && !document_.pipeline().judging.accepted.empty());
    if (std::exchange(shown_, witness) != witness)
        window_.canvas().setValuePills(witness ? pillsOf(*finding) : ValuePills());
}

void Findings::showWitness()
{
    const eval::Comparison* finding = findingOnScreen(document_);
    if (finding == nullptr)
        return;
    if (document_.stateWith(finding->at) != nullptr)
        document_.reveal({finding->at});
    window_.showPanel(&window_.part<ValuesPanel>());
}

void Findings::saveWitness(const QString& folder)
{
    if (!shown_)
        return;
    saving_.start(
        tr("Saving the witness"),
        [witness = shown_, path = folder.toStdString()](const Progress&) { return trace::saveWitness(*witness, path); },
        [this](const std::string& told) {
            window_.messages().post({QString::fromStdString(told), Message::Tone::Good, {}, "witness"});
        });
}

void Findings::tellWhatWasTried()
{
    const std::size_t position = document_.position();
    const eval::Comparison* values = position > 0 ? document_.valuesOfStep(position - 1) : nullptr;
    const QString text = values == nullptr ? tr("Go to a Step whose values have been checked.")
        : !values->checked()
        ? tr("Nothing could be tried on Step %1: %2.").arg(position).arg(QString::fromStdString(values->reason))
        : tr("Tried on Step %1: %2.").arg(position).arg(QString::fromStdString(values->tried));
    window_.messages().post({.text = text, .topic = "tried"});
}

bool Findings::accept(const eval::Comparison* finding)
{
    const std::size_t position = document_.position();
    if (position == 0)
        return false;
    const lint::Finding* error = document_.judge()->newError(judgedPosition(document_, position - 1));
    trace::Pipeline pipeline = document_.pipeline();
    const trace::Stage& stage = runOfStep(document_, position - 1).stage;
    const bool isNew = error != nullptr && pipeline.judging.accepted.emplace(stage.id, error->rule).second;
    if (!isNew && (finding == nullptr || !pipeline.judging.accepted.emplace(stage.id, finding->likeness).second))
        return false;
    document_.change(tr("Accept a finding in %1").arg(oneLine(stage.name)), std::move(pipeline));
    return true;
}

void Findings::withdrawAcceptances()
{
    trace::Pipeline pipeline = document_.pipeline();
    pipeline.judging.accepted.clear();
    document_.change(tr("Withdraw acceptances"), std::move(pipeline));
}

} // namespace fuselens::ui
