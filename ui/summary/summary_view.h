#pragma once

#include "ui/document/passes.h"

#include <QAbstractScrollArea>

namespace fuselens::ui {

/// A card for each kind of rewrite of the selected pass; at the input, of every pass. Only those in view are painted.
class SummaryView : public QAbstractScrollArea {
    Q_OBJECT

public:
    struct Card {
        enum class Look : std::uint8_t { Heading, Kind, Quiet, QuietKind };

        Look shape = Look::Kind;
        std::size_t stage = 0;
        QString title{}, caption{};
        const trace::PassSummary::Kind* kind = nullptr;
        std::vector<std::size_t> steps{};
        QRect rect{}; ///< From the top of the page.
    };

    explicit SummaryView(Document& document, QWidget* parent = nullptr);

    const std::vector<Card>& cards() const { return cards_; }

signals:
    /// "Step through" was chosen on a card.
    void stepChosen(std::size_t position);

protected:
    void showEvent(QShowEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    bool viewportEvent(QEvent* event) override;

private:
    void refresh();
    void addCards(std::size_t stage, bool withHeading);
    void arrange();
    const Card* cardAt(QPoint point) const;
    void paintCard(QPainter& painter, const Card& card) const;
    void paintLine(QPainter& painter, const Card& card) const;

    Document& document_;
    std::vector<std::shared_ptr<const trace::PassSummary>> summaries_; ///< Hold the cards' kinds.
    std::vector<Card> cards_;
    bool showsQuiet_ = false;
};

} // namespace fuselens::ui
