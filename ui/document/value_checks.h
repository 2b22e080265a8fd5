#pragma once

#include "core/judge/judge.h"
#include "ui/document/jobs.h"

#include <QTimer>

namespace fuselens::ui {

/// Checks the values of every Step of a Trace in the background, the Step on screen first.
class ValueChecks : public QObject {
    Q_OBJECT

public:
    ValueChecks(Jobs& jobs, QObject* parent);

    /// Keeps what is known of the Steps that it shares with the Trace before. Null for no Trace.
    void setTrace(std::shared_ptr<const trace::Trace> trace);
    /// Has the Step that ends at this position checked next.
    void prefer(std::size_t position);

    bool isEnabled() const { return enabled_; }
    void setEnabled(bool enabled);

    const eval::Comparison* verdictOn(std::size_t step) const;
    const std::shared_ptr<judge::Judge>& judge() const { return judge_; }

signals:
    void changed();

private:
    struct Exchange;
    void start();
    void collect();

    Job job_;
    QTimer collector_;
    bool enabled_ = true;
    std::size_t preferred_ = 0;
    std::shared_ptr<judge::Judge> judge_;
    std::vector<std::shared_ptr<const eval::Comparison>> verdicts_;
    std::shared_ptr<Exchange> exchange_;
};

} // namespace fuselens::ui
