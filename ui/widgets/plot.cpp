#include "ui/widgets/plot.h"

#include <QLocale>

namespace fuselens::ui {

namespace {

/// Quoted, and kept from being taken for a formula by a spreadsheet.
QString field(QString text)
{
    if (!text.isEmpty() && QStringLiteral("=+-@\t\r").contains(text.front()))
        text.prepend('\'');
    return '"' + text.replace('"', "\"\"") + '"';
}

QString heading(const PlotAxis& axis, const QString& otherwise)
{
    const QString title = axis.title.isEmpty() ? otherwise : axis.title;
    return field(axis.unit.isEmpty() ? title : QStringLiteral("%1 (%2)").arg(title, axis.unit));
}

QString number(double value)
{
    return QString::number(value, 'f', QLocale::FloatingPointShortest);
}

} // namespace

QString toCsv(const Plot& plot)
{
    QString csv = QStringList{field("series"), heading(plot.x, "x"), heading(plot.y, "y"), field("label")}.join(',');
    csv += '\n';
    for (const PlotSeries& series : plot.series) {
        for (const PlotPoint& point : series.points) {
            const QString x =
                plot.categories.isEmpty() ? number(point.x) : field(plot.categories.value(qRound(point.x)));
            csv += QStringList{field(series.name), x, number(point.y), field(point.label)}.join(',') + '\n';
        }
    }
    return csv;
}

} // namespace fuselens::ui
