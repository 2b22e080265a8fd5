#pragma once

#include "core/lint/dtypes/dtype_check.h"
#include "ui/document/jobs.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QPushButton;
class QTableWidget;

namespace fuselens::ui {

class Document;

/// The dtypes that the selected operator allows, as a grid over two of its arguments and as compressed rows.
class DtypesPanel : public QWidget {
    Q_OBJECT

public:
    explicit DtypesPanel(Document& document, QWidget* parent = nullptr);

signals:
    void tableWanted();

protected:
    void showEvent(QShowEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void refresh();
    void showVerdict(const Graph& graph, bool enforced);
    void chooseAxes();
    void fillGrid();
    void fillRows();

    Document& document_;
    Job compressing_;
    lint::Options options_; ///< Keeps the table of `check_` alive.
    std::optional<lint::DtypeCheck> check_;
    std::optional<lint::OperatorDtypes> entry_, compressed_; ///< The second is null until the first is compressed.

    QLabel* verdict_;
    QPushButton* cast_;
    QWidget* tables_;
    QWidget* axes_;
    QComboBox *down_, *across_;
    QTableWidget *grid_, *rows_;
};

} // namespace fuselens::ui
