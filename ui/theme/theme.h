#pragma once

#include <QColor>
#include <QFont>

#include <array>
#include <cstdint>

/// The colours and type of the whole program. After a change every widget gets QEvent::PaletteChange, so a widget that
/// reads theme::colours() as it paints needs nothing more.
namespace fuselens::ui::theme {

enum class Mode : std::uint8_t { System, Light, Dark };

/// A strong colour for text, lines and badges, and a pale one to fill with.
struct Tone {
    QColor strong, pale;
};

struct Colours {
    bool dark = false;
    QColor window; ///< Menus, toolbars and the status bar.
    QColor panel;  ///< Docks, lists and fields.
    QColor canvas;
    QColor border;
    QColor text, mutedText, faintText;
    QColor box, boxBorder, chip, line;

    Tone accent; ///< Links and selection; produced and changed nodes.
    Tone consumed, error, warning, good, neutral;
    Tone stub, encrypted, match;

    /// Easy to tell apart, for the kinds of operator and for the series of a plot.
    std::array<QColor, 10> series;
};

const Colours& light();
const Colours& dark();
/// Those in force: light until apply() says otherwise.
const Colours& colours();

/// Sets the style, palette, style sheet and font of the QApplication.
///
/// Three dynamic properties style a widget: a QLabel with "role" set to "heading" (small capitals over a panel) or
/// "muted", and a QPushButton with "primary" set to true.
void apply(Mode mode);
Mode mode();

/// For presenting: larger type everywhere, and a larger usual zoom on the canvas.
void setLargeType(bool large);
bool largeType();
inline constexpr double largeTypeFactor = 1.35;

QFont monospaceFont();

/// `share` of the way from one colour to another.
QColor mix(const QColor& from, const QColor& to, double share);

} // namespace fuselens::ui::theme
