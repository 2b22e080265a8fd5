#pragma once

#include "core/trace/pipeline.h"

#include <QDialog>

class QLabel;
class QLineEdit;
class QSpinBox;

namespace fuselens::ui {

class MainWindow;

/// Asks for the name and the command of an external pass. It does not accept a command that cannot be split.
class ExternalPassDialog : public QDialog {
    Q_OBJECT

public:
    explicit ExternalPassDialog(QWidget* parent = nullptr);

    /// Once it has been accepted.
    const trace::Stage& stage() const { return stage_; }
    void accept() override;

private:
    QLineEdit* name_;
    QLineEdit* command_;
    QSpinBox* timeout_;
    QLabel* complaint_;
    trace::Stage stage_;
};

/// Adds external passes to the "Add pass" menu, reruns them, and shows why a pass or a dump failed.
void installExternalPasses(MainWindow& window);

} // namespace fuselens::ui
