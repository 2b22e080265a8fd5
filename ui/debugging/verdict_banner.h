#pragma once

#include "core/diagnosis/bisect.h"
#include "ui/widgets/passage.h"

#include <QWidget>

namespace fuselens::ui {

/// What "Find first bad step" found, above the canvas. Hidden while there is no verdict.
class VerdictBanner : public QWidget {
    Q_OBJECT

public:
    explicit VerdictBanner(QWidget* parent = nullptr);

    /// `followUps` go on a line under the verdict.
    void present(const trace::Bisection& bisection, const Passage& followUps);
    QString text() const;

signals:
    /// The node may be no id.
    void placeChosen(std::size_t position, fuselens::NodeId node);
    void dismissed();

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    enum class Tone : std::uint8_t { Good, Open, Bad };

    PassageLabel* label_;
    Tone tone_ = Tone::Good;
};

} // namespace fuselens::ui
