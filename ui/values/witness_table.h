#pragma once

#include "core/judge/witness.h"

#include <QTableWidget>

namespace fuselens::ui {

/// The elements of a witness that differ most: before, after and their difference.
class WitnessTable : public QTableWidget {
    Q_OBJECT

public:
    explicit WitnessTable(QWidget* parent = nullptr);

    void present(const judge::Witness& witness);
};

/// With as many digits as it takes to tell it from `other`.
QString figureApart(double number, double other);

} // namespace fuselens::ui
