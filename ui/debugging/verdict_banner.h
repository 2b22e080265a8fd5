#pragma once

#include "core/diagnosis/bisect.h"

#include <QWidget>

namespace fuselens::ui {

class PassageLabel;

/// What "Find first bad step" found, above the canvas. Hidden while there is no verdict.
class VerdictBanner : public QWidget {
    Q_OBJECT

public:
    /// Each action becomes a link under a verdict that names a bad step.
    explicit VerdictBanner(QList<QAction*> followUps, QWidget* parent = nullptr);

    void present(const trace::Bisection& bisection);
    QString text() const;

signals:
    /// The node may be no id.
    void placeChosen(std::size_t position, fuselens::NodeId node);
    void dismissed();

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    enum class Tone : std::uint8_t { Good, Open, Bad };

    QList<QAction*> followUps_;
    PassageLabel* label_;
    Tone tone_ = Tone::Good;
};

} // namespace fuselens::ui
