#include "ui/lessons/prose.h"

#include "ui/theme/theme.h"

#include <QTextBlock>

#include <cmath>

namespace fuselens::ui::lessons {

namespace {

/// A cursor round each stretch of text of one format. They keep their places while formats change.
std::vector<QTextCursor> stretchesOf(QTextDocument& document)
{
    std::vector<QTextCursor> stretches;
    for (QTextBlock block = document.begin(); block.isValid(); block = block.next()) {
        for (const QTextLayout::FormatRange& range : block.textFormats()) {
            QTextCursor& cursor = stretches.emplace_back(block);
            cursor.setPosition(block.position() + range.start);
            cursor.setPosition(block.position() + range.start + range.length, QTextCursor::KeepAnchor);
        }
    }
    return stretches;
}

bool isCode(const QTextBlock& block)
{
    return block.isValid() && block.blockFormat().hasProperty(QTextFormat::BlockCodeLanguage);
}

} // namespace

std::vector<std::string> nodesLinkedBy(const QString& address)
{
    std::vector<std::string> names;
    if (address.startsWith("node:")) {
        for (const QString& name : address.section(':', 1).split(',', Qt::SkipEmptyParts))
            names.push_back(name.trimmed().toStdString());
    }
    return names;
}

Prose::Prose(const QString& markdown, QMap<QString, QImage> images, QObject* parent)
    : QTextDocument(parent), images_(std::move(images))
{
    setUndoRedoEnabled(false);
    setMarkdown(markdown, MarkdownFeatures(MarkdownDialectGitHub) | MarkdownNoHTML);
}

void Prose::dress()
{
    const theme::Colours& colours = theme::colours();
    const double gap = QFontMetricsF(defaultFont()).height() / 2;
    setDocumentMargin(0);
    setIndentWidth(3 * gap);
    for (QTextBlock block = begin(); block.isValid(); block = block.next()) {
        QTextBlockFormat format = block.blockFormat();
        const bool continues = (isCode(block) && isCode(block.previous()))
            || (block.textList() != nullptr && block.previous().textList() != nullptr);
        format.setTopMargin(block == begin() || continues ? 0 : gap);
        format.setBottomMargin(0);
        format.setLineHeight(gap / 4, QTextBlockFormat::LineDistanceHeight);
        format.setNonBreakableLines(false);
        if (isCode(block))
            format.setBackground(colours.chip);
        QTextCursor(block).setBlockFormat(format);
    }
    for (QTextCursor& stretch : stretchesOf(*this)) {
        QTextCharFormat format = stretch.charFormat();
        if (format.fontFixedPitch() || isCode(stretch.block())) {
            format.setFontFamilies({theme::monospaceFont().family()});
            format.setFontPointSize(defaultFont().pointSizeF() * 0.95);
        }
        if (!format.anchorHref().isEmpty()) {
            format.setForeground(colours.accent.strong);
            format.setToolTip(format.anchorHref().startsWith("node:") ? tr("Show in the graph")
                                                                      : tr("Copy the address"));
        }
        stretch.setCharFormat(format);
    }
}

void Prose::fitImages(double width)
{
    for (QTextCursor& stretch : images_.isEmpty() ? std::vector<QTextCursor>() : stretchesOf(*this)) {
        if (QTextImageFormat format = stretch.charFormat().toImageFormat(); format.isValid()) {
            format.setWidth(std::min<double>(images_.value(format.name()).width(), width));
            stretch.setCharFormat(format);
        }
    }
}

/// Never a null image, for Qt would then look for the file itself.
QVariant Prose::loadResource(int, const QUrl& name)
{
    for (auto image = images_.cbegin(); image != images_.cend(); ++image) {
        if (QUrl(image.key()) == name)
            return *image;
    }
    QImage blank(1, 1, QImage::Format_ARGB32);
    blank.fill(Qt::transparent);
    return blank;
}

ProseView::ProseView(QWidget* parent) : QTextBrowser(parent)
{
    setOpenLinks(false);
    setFocusPolicy(Qt::NoFocus);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    setStyleSheet("QTextBrowser { background: transparent; border: none; padding: 0 }");
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    hide();
}

void ProseView::setProse(const QString& markdown, const QMap<QString, QImage>& images)
{
    markdown_ = markdown;
    images_ = images;
    rebuild();
    setVisible(!markdown.trimmed().isEmpty());
}

void ProseView::changeEvent(QEvent* event)
{
    QTextBrowser::changeEvent(event);
    if (prose_ != nullptr && (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange))
        rebuild();
}

void ProseView::resizeEvent(QResizeEvent* event)
{
    QTextBrowser::resizeEvent(event);
    fit();
}

void ProseView::rebuild()
{
    auto* prose = new Prose(markdown_, images_, this);
    prose->setDefaultFont(font());
    prose->dress();
    setDocument(prose);
    if (const auto earlier = std::exchange(prose_, prose))
        earlier->deleteLater();
    fit();
}

void ProseView::fit()
{
    if (prose_ == nullptr)
        return;
    prose_->fitImages(viewport()->width());
    prose_->setTextWidth(viewport()->width());
    setFixedHeight(static_cast<int>(std::ceil(prose_->size().height())));
}

} // namespace fuselens::ui::lessons
