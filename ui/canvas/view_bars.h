#pragma once

#include "ui/scene/scene_maker.h"

#include <QFrame>
#include <QTimer>

class QLabel;
class QProgressBar;
class QPushButton;

namespace fuselens::ui {

/// The way from the top-level graph to the body or the focus on show. It hides itself at the top.
class Breadcrumb : public QFrame {
    Q_OBJECT

public:
    explicit Breadcrumb(QWidget* parent);

    /// Null clears it.
    void describe(const Scenes* scenes);

signals:
    void blockChosen(fuselens::BlockId block);

private:
    QLabel* label_;
};

/// Floats over the foot of its parent, with the progress of a layout or a notice about one.
class StatusCard : public QFrame {
    Q_OBJECT

public:
    explicit StatusCard(QWidget* parent);

    /// Shows itself if the work goes on for 200 ms. `fraction` is negative while that is not known.
    void beginWork(std::function<double()> fraction);
    /// With an empty text it hides. The button then offers to try again, or to close the card.
    void endWork(const QString& notice, bool canRetry = false);

signals:
    void cancelRequested();
    void retryRequested();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    void showProgress();
    void place();

    QLabel* label_;
    QProgressBar* bar_;
    QPushButton* button_;
    QTimer timer_;
    std::function<double()> fraction_;
    QString dismissed_;
    bool canRetry_ = false;
};

} // namespace fuselens::ui
