#include "ui/widgets/passage.h"

#include "ui/theme/theme.h"

#include <QApplication>
#include <QClipboard>
#include <QMenu>
#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

namespace fuselens::ui {

namespace {

constexpr std::size_t longestText = 2000;
const QChar ellipsis(0x2026);

QTextCharFormat formatOf(const Span& span, const QFont& font)
{
    QTextCharFormat format;
    format.setForeground(colourOf(span.ink));
    if (span.monospace) {
        format.setFontFamilies({theme::monospaceFont().family(), "monospace"});
        format.setFontPointSize(font.pointSizeF() * 0.95);
    }
    if (span.bold)
        format.setFontWeight(QFont::Bold);
    return format;
}

/// As long as plainText(). A short link is kept on one line.
QString textToLayOut(const Passage& passage)
{
    constexpr qsizetype shortLink = 32;
    QString text;
    for (const Span& span : passage)
        text += span.follow && span.text.size() <= shortLink ? QString(span.text).replace(' ', QChar::Nbsp) : span.text;
    return text.replace('\n', QChar::LineSeparator);
}

} // namespace

QColor colourOf(Ink ink)
{
    const theme::Colours& colours = theme::colours();
    switch (ink) {
    case Ink::Muted:
        return colours.mutedText;
    case Ink::Faint:
        return colours.faintText;
    case Ink::Accent:
        return colours.accent.strong;
    case Ink::Good:
        return colours.good.strong;
    case Ink::Warning:
        return colours.warning.strong;
    case Ink::Error:
        return colours.error.strong;
    case Ink::Text:
        break;
    }
    return colours.text;
}

QString plainText(const Passage& passage)
{
    QString text;
    for (const Span& span : passage)
        text += span.text;
    return text;
}

void append(Passage& passage, const QString& separator, Span more)
{
    if (!passage.empty())
        passage.push_back({separator, Ink::Muted});
    passage.push_back(std::move(more));
}

QString oneLine(std::string_view text)
{
    const auto length = static_cast<qsizetype>(std::min(text.size(), longestText));
    const QString line = QString::fromUtf8(text.data(), length).simplified();
    return text.size() > longestText ? line + ellipsis : line;
}

QString plainTooltip(const QString& text)
{
    return text.isEmpty() ? text : "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

QString plainLabel(QString text)
{
    return text.replace('&', "&&");
}

int PassageLayout::lineHeight(const QFont& font)
{
    return QFontMetrics(font).height() + 3;
}

PassageLayout::PassageLayout(const Passage& passage, const QFont& font, int width, int mostLines)
    : passage_(passage), layout_(textToLayOut(passage), font), lineHeight_(lineHeight(font))
{
    QList<QTextLayout::FormatRange> formats;
    int start = 0;
    for (const Span& span : passage) {
        formats.push_back({start, static_cast<int>(span.text.size()), formatOf(span, font)});
        start += formats.back().length;
    }
    QTextOption option;
    option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    option.setTextDirection(Qt::LeftToRight);
    layout_.setTextOption(option);
    layout_.setFormats(formats);
    breakLines(width, mostLines);
    if (layout_.lineCount() == 0)
        return;

    const QTextLine last = layout_.lineAt(layout_.lineCount() - 1);
    elided_ = last.textStart() + last.textLength() < layout_.text().size();
    if (!elided_)
        return;
    const int cut =
        last.xToCursor(width - 1.5 * QFontMetrics(font).horizontalAdvance(ellipsis), QTextLine::CursorOnCharacter);
    layout_.setText(layout_.text().left(cut) + ellipsis);
    breakLines(width, mostLines);
}

void PassageLayout::breakLines(int width, int mostLines)
{
    const qreal baseline = QFontMetricsF(layout_.font()).ascent() + 1;
    layout_.beginLayout();
    for (int number = 0; number < mostLines; ++number) {
        QTextLine line = layout_.createLine();
        if (!line.isValid())
            break;
        line.setLineWidth(std::max(width, 1));
        line.setPosition({0, number * lineHeight_ + baseline - line.ascent()});
    }
    layout_.endLayout();
}

void PassageLayout::draw(QPainter& painter, QPoint topLeft) const
{
    painter.setPen(colourOf(Ink::Muted));
    layout_.draw(&painter, topLeft);
}

std::function<void()> PassageLayout::linkAt(QPoint point) const
{
    if (point.x() < 0 || point.y() < 0 || point.y() / lineHeight_ >= lineCount())
        return {};
    const QTextLine line = layout_.lineAt(point.y() / lineHeight_);
    if (point.x() > line.naturalTextWidth())
        return {};
    qsizetype offset = line.xToCursor(point.x(), QTextLine::CursorOnCharacter);
    for (const Span& span : passage_) {
        if (offset < span.text.size())
            return span.follow;
        offset -= span.text.size();
    }
    return {};
}

QPoint PassageLayout::placeOf(std::size_t span) const
{
    int offset = 0;
    for (std::size_t index = 0; index < span; ++index)
        offset += static_cast<int>(passage_[index].text.size());
    const QTextLine line = layout_.lineForTextPosition(offset);
    if (!line.isValid())
        return {};
    return {qRound(line.cursorToX(offset)) + 2, line.lineNumber() * lineHeight_ + lineHeight_ / 2};
}

PassageLabel::PassageLabel(int mostLines, QWidget* parent) : QWidget(parent), mostLines_(mostLines)
{
    QSizePolicy policy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    policy.setHeightForWidth(true);
    setSizePolicy(policy);
    setMouseTracking(true);
}

void PassageLabel::setPassage(Passage passage)
{
    passage_ = std::move(passage);
    setAccessibleName(text());
    updateGeometry();
    update();
}

void PassageLabel::setMostLines(int mostLines)
{
    mostLines_ = mostLines;
    updateGeometry();
    update();
}

QPoint PassageLabel::placeOfLink(const QString& text) const
{
    for (std::size_t index = 0; index < passage_.size(); ++index) {
        if (passage_[index].follow && passage_[index].text == text)
            return laidOut(width()).placeOf(index);
    }
    return {};
}

int PassageLabel::heightForWidth(int width) const
{
    return laidOut(width).height();
}

QSize PassageLabel::sizeHint() const
{
    return {120, heightForWidth(width())};
}

QSize PassageLabel::minimumSizeHint() const
{
    return {40, PassageLayout::lineHeight(font())};
}

bool PassageLabel::event(QEvent* event)
{
    if (event->type() != QEvent::ToolTip || !toolTip().isEmpty() || !laidOut(width()).isElided())
        return QWidget::event(event);
    QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), plainTooltip(text()), this);
    return true;
}

void PassageLabel::paintEvent(QPaintEvent*)
{
    QPainter painter(this);
    laidOut(width()).draw(painter, {});
}

void PassageLabel::mouseMoveEvent(QMouseEvent* event)
{
    setCursor(laidOut(width()).linkAt(event->pos()) ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void PassageLabel::mouseReleaseEvent(QMouseEvent* event)
{
    const auto follow = laidOut(width()).linkAt(event->pos());
    if (follow && event->button() == Qt::LeftButton)
        follow();
}

void PassageLabel::contextMenuEvent(QContextMenuEvent* event)
{
    QMenu menu;
    menu.addAction(tr("Copy"), [text = text()] { QApplication::clipboard()->setText(text); });
    menu.exec(event->globalPos());
}

} // namespace fuselens::ui
