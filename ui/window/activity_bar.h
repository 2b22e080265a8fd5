#pragma once

#include <QTimer>
#include <QWidget>

class QLabel;
class QProgressBar;
class QPushButton;

namespace fuselens::ui {

class Jobs;

/// In the status bar: the progress of work that has taken more than a moment, and Cancel.
class ActivityBar : public QWidget {
    Q_OBJECT

public:
    explicit ActivityBar(Jobs& jobs, QWidget* parent = nullptr);

private:
    void refresh();

    Jobs& jobs_;
    QTimer poll_;
    QLabel* label_;
    QProgressBar* bar_;
    QPushButton* cancel_;
};

} // namespace fuselens::ui
