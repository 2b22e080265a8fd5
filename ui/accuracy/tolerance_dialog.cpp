#include "ui/accuracy/tolerance_dialog.h"

#include "ui/widgets/passage.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

#include <cmath>

namespace fuselens::ui {

namespace {

constexpr std::array members{&trace::Tolerance::leastSqnr, &trace::Tolerance::relative, &trace::Tolerance::absolute};

QString numberText(double number)
{
    return QString::number(number, 'g', QLocale::FloatingPointShortest);
}

} // namespace

QString describe(const trace::Tolerance& tolerance)
{
    const std::array forms{ToleranceDialog::tr("at least %1 dB"), QString("rtol %1"), QString("atol %1")};
    QStringList parts;
    for (std::size_t i = 0; i < members.size(); ++i) {
        if (const std::optional<double>& number = tolerance.*members[i])
            parts << forms[i].arg(numberText(*number));
    }
    return parts.join(", ");
}

ToleranceDialog::ToleranceDialog(const trace::Pipeline& pipeline, const std::string& stage, QWidget* parent)
    : QDialog(parent), tolerances_(pipeline.judging.toleranceByStage), chooser_(new QComboBox),
      note_(new PassageLabel(4))
{
    setWindowTitle(tr("Tolerances"));
    tolerances_[""] = pipeline.judging.tolerance;
    chooser_->addItem(tr("Every pass without its own"), QString());
    for (const trace::Stage& each : pipeline.stages)
        chooser_->addItem(oneLine(each.name), QString::fromStdString(each.id));
    chooser_->setCurrentIndex(std::max(chooser_->findData(QString::fromStdString(stage)), 0));

    auto* form = new QFormLayout(this);
    form->addRow(tr("&Pass"), chooser_);
    const std::array labels{tr("Least &SQNR, in dB"), tr("&Relative (rtol)"), tr("&Absolute (atol)")};
    for (std::size_t i = 0; i < fields_.size(); ++i) {
        fields_[i] = new QLineEdit;
        form->addRow(labels[i], fields_[i]);
        connect(fields_[i], &QLineEdit::textEdited, this, &ToleranceDialog::readFields);
    }
    note_->setMinimumSize(44 * fontMetrics().averageCharWidth(), 4 * fontMetrics().height());
    form->addRow(note_);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    accept_ = buttons->button(QDialogButtonBox::Ok);
    form->addRow(buttons);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(chooser_, &QComboBox::currentIndexChanged, this, &ToleranceDialog::showChosen);
    showChosen();
    fields_.front()->setFocus();
}

void ToleranceDialog::showChosen()
{
    const trace::Tolerance tolerance = tolerances_[chooser_->currentData().toString().toStdString()];
    for (std::size_t i = 0; i < fields_.size(); ++i) {
        const std::optional<double>& number = tolerance.*members[i];
        fields_[i]->setText(number ? numberText(*number) : QString());
    }
    readFields();
}

void ToleranceDialog::readFields()
{
    trace::Tolerance tolerance;
    QString wrong;
    for (std::size_t i = 0; i < fields_.size(); ++i) {
        const QString text = fields_[i]->text().trimmed();
        bool isNumber = false;
        const double number = text.toDouble(&isNumber);
        if (isNumber && std::isfinite(number) && number >= 0)
            tolerance.*members[i] = number;
        else if (!text.isEmpty())
            wrong = text;
    }
    accept_->setEnabled(wrong.isEmpty());
    if (!wrong.isEmpty()) {
        note_->setPassage(
            {{tr("'%1' should be a number that is not negative, such as 30 or 1e-3.").arg(wrong), Ink::Error}});
        return;
    }
    tolerances_[chooser_->currentData().toString().toStdString()] = tolerance;
    const trace::Tolerance& effective = tolerance.isGiven() ? tolerance : tolerances_[""];
    note_->setPassage(
        {{effective.isGiven() ? tr("A loss is admitted if every output keeps to: %1.").arg(describe(effective))
                              : tr("With no tolerance, any loss beyond rounding is a fault. Give one to a pass that is "
                                   "lossy on purpose, so that a real fault after it is still found."),
          Ink::Muted}});
}

void ToleranceDialog::applyTo(trace::JudgingOptions& judging) const
{
    judging.tolerance = tolerances_.at("");
    judging.toleranceByStage = tolerances_;
    std::erase_if(judging.toleranceByStage,
                  [](const auto& entry) { return entry.first.empty() || !entry.second.isGiven(); });
}

} // namespace fuselens::ui
