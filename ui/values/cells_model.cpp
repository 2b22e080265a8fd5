#include "ui/values/cells_model.h"

#include "ui/widgets/passage.h"

#include <QColor>

#include <algorithm>
#include <cmath>

namespace fuselens::ui {

void CellsModel::show(DType dtype, Tensor::Extents shape, Cells cells)
{
    beginResetModel();
    dtype_ = dtype;
    shape_ = std::move(shape);
    cells_ = std::move(cells);
    const bool isEmpty = !cells_ || cells_->empty();
    columns_ = isEmpty ? 0 : (shape_.empty() ? 1 : shape_.back());
    rows_ = isEmpty ? 0 : std::ssize(*cells_) / columns_;
    endResetModel();
}

int CellsModel::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(std::min<std::int64_t>(rows_, mostSections));
}

int CellsModel::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(std::min<std::int64_t>(columns_, mostSections));
}

QString CellsModel::leadingIndices(std::int64_t row) const
{
    QString text;
    for (auto axis = std::ssize(shape_) - 2; axis >= 0; row /= shape_[axis--])
        text.prepend(QString::number(row % shape_[axis]) + ", ");
    return text;
}

QString CellsModel::textOf(double cell, bool exact) const
{
    if (dtype_ == DType::Bool)
        return cell != 0 ? "True" : "False";
    if (!isFloat(dtype_))
        return QString::number(cell, 'f', 0);
    return QString::number(cell, 'g', exact ? (dtype_ == DType::F64 ? 17 : 9) : 4);
}

QVariant CellsModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    const double cell = (*cells_)[static_cast<std::size_t>(index.row() * columns_ + index.column())];
    switch (role) {
    case Qt::DisplayRole:
        return textOf(cell, false);
    case Qt::EditRole:
        return textOf(cell, true);
    case Qt::ToolTipRole:
        return QString("[%1%2] = %3")
            .arg(leadingIndices(index.row()), shape_.empty() ? QString() : QString::number(index.column()),
                 textOf(cell, true));
    case Qt::TextAlignmentRole:
        return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
    case Qt::ForegroundRole:
        return colourOf(!std::isfinite(cell) ? Ink::Error : (cell == 0 ? Ink::Faint : Ink::Text));
    default:
        return {};
    }
}

QVariant CellsModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (role != Qt::DisplayRole || shape_.empty())
        return {};
    return orientation == Qt::Horizontal ? QString::number(section) : "[" + leadingIndices(section) + ":]";
}

} // namespace fuselens::ui
