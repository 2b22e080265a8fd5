#include "ui/values/witness_table.h"

#include "ui/widgets/passage.h"

#include <QFontDatabase>
#include <QHeaderView>

#include <cmath>

namespace fuselens::ui {

WitnessTable::WitnessTable(QWidget* parent) : QTableWidget(parent)
{
    setAccessibleName(tr("Witness"));
    setFrameShape(QFrame::NoFrame);
    setShowGrid(false);
    setEditTriggers(NoEditTriggers);
    verticalHeader()->hide();
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
    horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    horizontalHeader()->setDefaultSectionSize(fontMetrics().horizontalAdvance("[00,000,000,000]") + 30);
}

void WitnessTable::present(const judge::Witness& witness)
{
    QStringList titles{tr("element"), oneLine(witness.operandName), tr("before"), tr("after"), tr("difference")};
    constexpr int operandColumn = 1, afterColumn = 3;
    setColumnCount(static_cast<int>(titles.size()));
    setHorizontalHeaderLabels(titles);
    setColumnHidden(operandColumn, witness.operandName.empty());
    setRowCount(static_cast<int>(witness.rows.size()));
    for (int row = 0; row < rowCount(); ++row) {
        const judge::Witness::Row& each = witness.rows[static_cast<std::size_t>(row)];
        QStringList indexes;
        for (const std::int64_t index : each.element)
            indexes << QString::number(index);
        const QStringList texts{'[' + indexes.join(',') + ']',
                                each.operand ? QString::number(*each.operand, 'g', 6) : "",
                                figureApart(each.before, each.after), figureApart(each.after, each.before),
                                each.differs ? QString::number(each.after - each.before, 'g', 4) : "0"};
        for (int column = 0; column < columnCount(); ++column) {
            auto* item = new QTableWidgetItem(texts[column]);
            item->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
            if (each.differs && column >= afterColumn)
                item->setForeground(colourOf(Ink::Error));
            setItem(row, column, item);
        }
    }
}

QString figureApart(double number, double other)
{
    constexpr int mostDigits = 17;
    int digits = 4;
    while (digits < mostDigits && std::isfinite(number) && number != other
           && QString::number(number, 'g', digits) == QString::number(other, 'g', digits))
        ++digits;
    return QString::number(number, 'g', digits);
}

} // namespace fuselens::ui
