#include "ui/window/activity_bar.h"

#include "ui/document/jobs.h"

#include <QBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

#include <algorithm>

namespace fuselens::ui {

namespace {

constexpr int pollMilliseconds = 200;

} // namespace

ActivityBar::ActivityBar(Jobs& jobs, QWidget* parent)
    : QWidget(parent), jobs_(jobs), label_(new QLabel), bar_(new QProgressBar), cancel_(new QPushButton(tr("Cancel")))
{
    label_->setTextFormat(Qt::PlainText);
    label_->setProperty("role", "muted");
    bar_->setTextVisible(false);
    bar_->setFixedSize(140, 8);
    cancel_->setObjectName("cancel-jobs");
    cancel_->setStyleSheet("padding: 0 8px");
    cancel_->setFocusPolicy(Qt::TabFocus);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 0, 6, 0);
    layout->addWidget(label_);
    layout->addWidget(bar_);
    layout->addWidget(cancel_);
    setFixedHeight(fontMetrics().height() + 3);

    poll_.setInterval(pollMilliseconds);
    connect(&poll_, &QTimer::timeout, this, &ActivityBar::refresh);
    connect(cancel_, &QPushButton::clicked, this, [this] {
        jobs_.cancel(Jobs::Kind::Awaited);
        jobs_.cancel(Jobs::Kind::Saving);
    });
    connect(&jobs, &Jobs::changed, this, [this] {
        if (jobs_.isIdle()) {
            poll_.stop();
            refresh();
        } else if (!poll_.isActive()) {
            poll_.start();
        }
    });
    refresh();
}

void ActivityBar::refresh()
{
    std::vector<Jobs::Status> running = jobs_.running();
    std::erase_if(running, [](const Jobs::Status& job) { return job.label.isEmpty(); });
    const auto awaited =
        std::ranges::find_if(running, [](const Jobs::Status& job) { return job.kind != Jobs::Kind::Background; });
    bar_->setVisible(awaited != running.end());
    cancel_->setVisible(awaited != running.end());
    if (running.empty()) {
        label_->clear();
        return;
    }
    const Jobs::Status& job = awaited != running.end() ? *awaited : running.front();
    const int percent = qRound(job.fraction * 100);
    bar_->setMaximum(job.fraction < 0 ? 0 : 100);
    bar_->setValue(percent);
    const QString label = fontMetrics().elidedText(job.label, Qt::ElideMiddle, 360);
    label_->setText(awaited != running.end() || job.fraction < 0 ? label + "…" : tr("%1: %2%").arg(label).arg(percent));
}

} // namespace fuselens::ui
