#pragma once

#include "core/trace/pipeline.h"

#include <QDialog>

#include <array>

class QComboBox;
class QLineEdit;
class QPushButton;

namespace fuselens::ui {

class PassageLabel;

/// How much each pass may lose, and how much those may that have no tolerance of their own.
class ToleranceDialog : public QDialog {
    Q_OBJECT

public:
    /// It opens on the stage with this id, or else on the tolerance for every pass.
    ToleranceDialog(const trace::Pipeline& pipeline, const std::string& stage, QWidget* parent = nullptr);

    void applyTo(trace::JudgingOptions& judging) const;

private:
    void showChosen();
    void readFields();

    std::map<std::string, trace::Tolerance> tolerances_; ///< By stage id, with that for every pass under "".
    QComboBox* chooser_;
    std::array<QLineEdit*, 3> fields_{};
    PassageLabel* note_;
    QPushButton* accept_ = nullptr;
};

/// "at least 30 dB, rtol 0.01"; empty if nothing is given.
QString describe(const trace::Tolerance& tolerance);

} // namespace fuselens::ui
