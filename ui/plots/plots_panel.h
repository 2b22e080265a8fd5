#pragma once

#include "ui/document/document.h"
#include "ui/widgets/plot.h"

#include <QTimer>
#include <QWidget>

class QMenu;
class QToolButton;

namespace fuselens::ui {

class PlotView;

/// One chart at a time, chosen from its heading, kept up to date and linked to the Document.
class PlotsPanel : public QWidget {
    Q_OBJECT

public:
    explicit PlotsPanel(Document& document, QWidget* parent = nullptr);

    void addKind(PlotKind kind);
    void showKind(const QString& title);
    PlotView& view() const { return *view_; }
    /// One entry for each kind.
    QMenu& menu() const { return *menu_; }

protected:
    void showEvent(QShowEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void styleHeading();
    void outdate(PlotKind::Scope scope);
    void remake();
    void placeMarker();
    void goTo(const PlotPoint& point);

    Document& document_;
    QToolButton* heading_;
    QMenu* menu_;
    PlotView* view_;
    std::vector<PlotKind> kinds_;
    std::size_t shown_ = 0;
    bool outdated_ = true;
    bool seeking_ = false; ///< A click on the chart is moving the Document, which must not change the chart.
    QTimer pause_;
    Job job_;
};

} // namespace fuselens::ui
