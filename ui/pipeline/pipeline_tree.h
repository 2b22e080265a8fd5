#pragma once

#include <QTreeView>

namespace fuselens::ui {

class PipelineModel;

/// Draws a PipelineModel: on each row a verdict, an arrow if it opens, the name, and a note at the right.
class PipelineTree : public QTreeView {
public:
    explicit PipelineTree(PipelineModel& model, QWidget* parent = nullptr);

    /// What is written above a stage that begins a section, among the rows that are shown; else empty.
    QString headingAbove(const QModelIndex& index) const;

protected:
    void drawRow(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    const PipelineModel& model_;
};

} // namespace fuselens::ui
