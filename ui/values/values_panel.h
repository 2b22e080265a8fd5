#pragma once

#include "ui/document/jobs.h"
#include "ui/values/reading.h"
#include "ui/widgets/passage.h"

#include <QWidget>

class QComboBox;
class QSplitter;
class QTableView;

namespace fuselens::judge {
struct Witness;
}

namespace fuselens::ui {

class Document;
class PlotView;
class WitnessTable;

/// The elements, statistics and histogram of what the current node computes. At the node where a Step goes wrong, it
/// shows the witness instead.
class ValuesPanel : public QWidget {
    Q_OBJECT

public:
    explicit ValuesPanel(Document& document, QWidget* parent = nullptr);

signals:
    /// The user wants to say what the inputs are.
    void inputsRequested();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void refresh();
    void present(int index);
    void evaluate();
    bool presentWitness();
    /// Shows a sentence in place of any values.
    void explain(Passage passage);
    Span inputsLink();
    void copyCells() const;

    Document& document_;
    Job job_;
    std::vector<Reading> readings_;
    bool isBeforeStep_ = false;
    QString basis_;                                ///< "on random inputs"
    const judge::Witness* knownWitness_ = nullptr; ///< Only to be compared.

    QComboBox* chooser_;
    PassageLabel* summary_;
    QSplitter* body_;
    CellsModel* model_;
    QTableView* table_;
    PlotView* histogram_;
    WitnessTable* witness_;
};

} // namespace fuselens::ui
