#pragma once

#include "core/ir/tensor.h"

#include <QAbstractTableModel>

#include <memory>
#include <vector>

namespace fuselens::ui {

/// A tensor as a table: its last dimension across, and all the others down.
class CellsModel : public QAbstractTableModel {
    Q_OBJECT

public:
    using Cells = std::shared_ptr<const std::vector<double>>;
    /// A view keeps a few bytes for each row and column, so it is shown no more than this many.
    static constexpr int mostSections = 1'000'000;

    using QAbstractTableModel::QAbstractTableModel;

    /// Null cells empty the table.
    void show(DType dtype, Tensor::Extents shape, Cells cells);
    bool isCutShort() const { return rows_ > mostSections || columns_ > mostSections; }

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    QString leadingIndices(std::int64_t row) const;
    QString textOf(double cell, bool exact) const;

    DType dtype_ = DType::Unknown;
    Tensor::Extents shape_;
    Cells cells_;
    std::int64_t rows_ = 0, columns_ = 0;
};

} // namespace fuselens::ui
