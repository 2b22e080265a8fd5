#pragma once

#include "ui/document/jobs.h"
#include "ui/values/reading.h"
#include "ui/widgets/passage.h"

#include <QWidget>

class QComboBox;
class QSplitter;
class QTableView;

namespace fuselens::ui {

class Document;
class PlotView;

/// The cells, statistics and histogram of what the current node computes.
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
    /// Shows a sentence in place of any values.
    void explain(Passage passage);
    Span inputsLink();
    void copyCells() const;

    Document& document_;
    Job job_;
    std::vector<Reading> readings_;
    bool isBeforeStep_ = false;

    QComboBox* chooser_;
    PassageLabel* summary_;
    QSplitter* body_;
    CellsModel* model_;
    QTableView* table_;
    PlotView* histogram_;
};

} // namespace fuselens::ui
