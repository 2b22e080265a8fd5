#pragma once

#include "core/ir/node.h"
#include "ui/document/jobs.h"

#include <QWidget>

class QLabel;

namespace fuselens::passes {
struct LookupTable;
}

namespace fuselens::ui {

class Document;
class PlotView;

/// Under a selected lookup: its table as a plot, and the bit widths on either side.
class LookupSection : public QWidget {
    Q_OBJECT

public:
    explicit LookupSection(Document& document, QWidget* parent = nullptr);

private:
    void refresh();
    void showTable(const passes::LookupTable& table);

    Document& document_;
    Job job_;
    QLabel* widths_;
    PlotView* plot_;
};

} // namespace fuselens::ui
