#pragma once

#include <QFont>
#include <QHash>
#include <QStaticText>

#include <array>

class QPainter;

namespace fuselens::ui {

/// Sets short plain texts in the canvas's fonts, and keeps them set, since shaping costs more than drawing.
class Lettering {
public:
    enum class Style : std::uint8_t { Title, SmallTitle, Detail, SmallDetail, Tag, Badge, Value };

    Lettering();

    double widthOf(const QString& text, Style style);

    /// Centres the text vertically in `room`. What is too long ends in an ellipsis.
    void draw(QPainter& painter, const QRectF& room, const QString& text, Style style, const QColor& colour,
              Qt::Alignment alignment = Qt::AlignLeft);

private:
    struct Set {
        double width = 0;
        double room = -1; ///< What `text` was fitted to.
        double fittedWidth = 0;
        QStaticText text{};
    };
    struct Face {
        QFont font;
        double ascent = 0, capHeight = 0;
        QHash<QString, Set> sets;
    };

    Set& setOf(const QString& text, Style style);

    std::array<Face, 7> faces_;
};

} // namespace fuselens::ui
