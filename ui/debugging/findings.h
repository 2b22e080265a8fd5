#pragma once

#include "core/eval/comparison.h"
#include "ui/document/jobs.h"

#include <QObject>

class QAction;

namespace fuselens::ui {

class Document;
class MainWindow;

/// What can be done with the difference or caveat of the Step on screen. It also puts the witness's values beside the
/// nodes.
class Findings : public QObject {
    Q_OBJECT

public:
    explicit Findings(MainWindow& window);

    void showWitness();
    void saveWitness(const QString& folder);
    void tellWhatWasTried();
    /// Accepts the lint error of the Step on screen, or else `finding`, and those like it in the same pass. Returns
    /// whether there was one.
    bool accept(const eval::Comparison* finding);

private:
    void follow();
    void withdrawAcceptances();

    MainWindow& window_;
    Document& document_;
    Job saving_;
    QAction *show_, *save_, *withdraw_;
    std::shared_ptr<const judge::Witness> shown_;
};

} // namespace fuselens::ui
