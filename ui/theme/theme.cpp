#include "ui/theme/theme.h"

#include <QApplication>
#include <QFontDatabase>
#include <QStyle>
#include <QToolTip>

namespace fuselens::ui::theme {
namespace {

struct Settings {
    Mode mode = Mode::System;
    bool dark = false, largeType = false;
};

Settings settings;

/// What the desktop asked for, noted before the first change to it.
struct Desktop {
    bool dark = QApplication::palette().window().color().lightness() < 128;
    double pointSize = QFontInfo(QApplication::font()).pointSizeF();
};

const Desktop& desktop()
{
    static const Desktop noted;
    return noted;
}

QPalette paletteOf(const Colours& c)
{
    QPalette palette(c.panel, c.window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, c.text);
        palette.setColor(QPalette::Disabled, role, c.faintText);
    }
    for (const auto role : {QPalette::Window, QPalette::Base, QPalette::Button, QPalette::ToolTipBase})
        palette.setColor(role, c.panel);
    for (const auto role : {QPalette::Highlight, QPalette::Link, QPalette::LinkVisited})
        palette.setColor(role, c.accent.strong);
    palette.setColor(QPalette::HighlightedText, c.panel);
    palette.setColor(QPalette::AlternateBase, c.canvas);
    palette.setColor(QPalette::PlaceholderText, c.faintText);
    palette.setColor(QPalette::Mid, c.border);
    return palette;
}

QString styleSheetOf(const Colours& c)
{
    QString sheet = QStringLiteral(R"(
QMenuBar, QToolBar, QStatusBar { background: @window; }
QMenuBar { border-bottom: 1px solid @border; }
QMenuBar::item { padding: 4px 10px; background: transparent; }
QMenuBar::item:selected { background: @selected; border-radius: 4px; }
QMenu { background: @panel; border: 1px solid @outline; }
QMenu::item:selected { background: @selected; color: @text; }
QMenu::item:disabled { color: @faint; }
QToolBar { border: none; border-bottom: 1px solid @border; padding: 5px 8px; spacing: 5px; }
QToolBar::separator { background: transparent; width: 10px; }
QStatusBar { border-top: 1px solid @border; color: @muted; }
QStatusBar::item { border: none; }
QMainWindow::separator, QSplitter::handle { background: @border; width: 1px; height: 1px; }
QDockWidget { color: @muted; font-weight: bold; }
QDockWidget::title { background: @panel; padding: 6px 9px; }
QRadioButton::indicator { width: 12px; height: 12px; border: 1px solid @faint; border-radius: 7px; }
QRadioButton::indicator:checked { background: @accent; border-color: @accent; }
QPushButton, QToolBar QToolButton {
    background: @panel; color: @text; border: 1px solid @outline; border-radius: 5px; padding: 4px 9px; }
QPushButton:hover, QToolBar QToolButton:hover, QPushButton:focus { border-color: @accent; }
QPushButton:pressed, QToolBar QToolButton:pressed { background: @selected; }
QPushButton:checked, QPushButton[primary="true"], QToolBar QToolButton:checked {
    background: @accent; border-color: @accent; color: @panel; }
QPushButton:disabled, QToolBar QToolButton:disabled { background: @window; color: @faint; border-color: @border; }
QToolBar QToolButton#qt_toolbar_ext_button { padding: 0; border: none; background: @faint; }
QLineEdit { background: @panel; border: 1px solid @outline; border-radius: 5px; padding: 3px 6px; }
QLineEdit:focus { border-color: @accent; }
QTreeView, QListView, QTableView, QTextEdit, QPlainTextEdit, QScrollArea { border: none; }
QTreeView, QListView, QTableView { selection-background-color: @selected; selection-color: @text; outline: 0; }
QHeaderView::section {
    background: @panel; color: @muted; border: none; border-bottom: 1px solid @border; padding: 3px 6px; }
QTabWidget::pane { border: none; border-top: 1px solid @border; }
QTabBar { qproperty-drawBase: 0; }
QTabBar::tab { background: transparent; color: @text; padding: 6px 9px; border-bottom: 2px solid transparent; }
QTabBar::tab:selected { color: @accent; border-bottom-color: @accent; }
QSlider::groove:horizontal { height: 6px; background: @border; border-radius: 3px; }
QSlider::sub-page:horizontal { background: @accent; border-radius: 3px; }
QSlider::handle:horizontal { width: 14px; margin: -4px 0; background: @accent; border-radius: 7px; }
QSlider::handle:horizontal:disabled { background: @faint; }
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 11px; }
QScrollBar:horizontal { height: 11px; }
QScrollBar::handle { background: @outline; border-radius: 3px; margin: 2px; }
QScrollBar::handle:vertical { min-height: 24px; }
QScrollBar::handle:horizontal { min-width: 24px; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: transparent; }
QToolTip { background: @panel; color: @text; border: 1px solid @outline; padding: 4px; }
QLabel[role="heading"] { color: @muted; font-weight: bold; font-size: @smallpt; }
QLabel[role="muted"] { color: @muted; }
)");
    const std::initializer_list<std::pair<const char*, QColor>> names{
        {"@window", c.window},
        {"@panel", c.panel},
        {"@border", c.border},
        {"@outline", c.boxBorder},
        {"@text", c.text},
        {"@muted", c.mutedText},
        {"@faint", c.faintText},
        {"@accent", c.accent.strong},
        {"@selected", mix(c.accent.pale, c.accent.strong, 0.07)}};
    for (const auto& [name, colour] : names)
        sheet.replace(QLatin1String(name), colour.name());
    return sheet.replace("@small", QString::number(qRound(QApplication::font().pointSizeF() * 0.85)));
}

} // namespace

const Colours& light()
{
    static const Colours colours{
        .window = 0xf3f4f6,
        .panel = 0xffffff,
        .canvas = 0xfafbfc,
        .border = 0xd9dde3,
        .text = 0x1a2230,
        .mutedText = 0x566173,
        .faintText = 0x98a1ae,
        .box = 0xffffff,
        .boxBorder = 0xbcc4cf,
        .chip = 0xeceff3,
        .line = 0x778396,
        .accent = {0x1668d4, 0xe4effe},
        .consumed = {0xd97f00, 0xfff2df},
        .error = {0xd1242f, 0xffeaea},
        .warning = {0x9a6700, 0xfff6d1},
        .good = {0x1a7f37, 0xe3f6e8},
        .neutral = {0x687282, 0xf0f2f5},
        .stub = {0x6341c4, 0xf1edff},
        .encrypted = {0x0b8577, 0xe4f6f3},
        .match = {0xe0b000, 0xfff3b0},
        .series = {0x1668d4, 0x7b57d6, 0x1f9d8b, 0xd6589f, 0xc9821a, 0x4a9e3f, 0x2aa1c9, 0xc4553b, 0x8d9130, 0x8a94a3}};
    return colours;
}

const Colours& dark()
{
    static const Colours colours{
        .dark = true,
        .window = 0x20252d,
        .panel = 0x191d24,
        .canvas = 0x14171d,
        .border = 0x323a46,
        .text = 0xe4e8ee,
        .mutedText = 0x9fa9b8,
        .faintText = 0x687282,
        .box = 0x222831,
        .boxBorder = 0x485262,
        .chip = 0x333b48,
        .line = 0x7d899b,
        .accent = {0x5ba2ff, 0x182d4a},
        .consumed = {0xf2a33c, 0x3a2b15},
        .error = {0xff6b70, 0x431d21},
        .warning = {0xe3b341, 0x383016},
        .good = {0x56c973, 0x17321f},
        .neutral = {0x939dad, 0x2a303a},
        .stub = {0xb7a2fb, 0x2b2547},
        .encrypted = {0x45cdbb, 0x15302f},
        .match = {0xf0cd45, 0x4a3f10},
        .series = {0x5ba2ff, 0xa78bfa, 0x45cdbb, 0xf283bf, 0xf0ad4e, 0x7bcb6e, 0x5cc8ec, 0xf0836a, 0xc0c45a, 0x8a94a3}};
    return colours;
}

const Colours& colours()
{
    return settings.dark ? dark() : light();
}

void apply(Mode mode)
{
    const Desktop& wanted = desktop();
    settings.mode = mode;
    settings.dark = mode == Mode::System ? wanted.dark : mode == Mode::Dark;

    if (qApp->styleSheet().isEmpty())
        QApplication::setStyle("Fusion");
    QFont font = QApplication::font();
    font.setPointSizeF(wanted.pointSize * (settings.largeType ? largeTypeFactor : 1));
    QApplication::setFont(font);
    QApplication::setPalette(paletteOf(colours()));
    QToolTip::setPalette(QApplication::palette());
    qApp->setStyleSheet(styleSheetOf(colours()));
}

Mode mode()
{
    return settings.mode;
}

void setLargeType(bool large)
{
    settings.largeType = large;
    apply(settings.mode);
}

bool largeType()
{
    return settings.largeType;
}

QFont monospaceFont()
{
    QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    font.setStyleHint(QFont::Monospace);
    font.setPointSizeF(QApplication::font().pointSizeF());
    return font;
}

QColor mix(const QColor& from, const QColor& to, double share)
{
    const auto part = [&](int a, int b) { return qRound(a + (b - a) * share); };
    return {part(from.red(), to.red()), part(from.green(), to.green()), part(from.blue(), to.blue())};
}

} // namespace fuselens::ui::theme
