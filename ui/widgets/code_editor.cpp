#include "ui/widgets/code_editor.h"

#include "ui/theme/theme.h"
#include "ui/widgets/passage.h"

#include <QBoxLayout>
#include <QHelpEvent>
#include <QMimeData>
#include <QRegularExpression>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QTextBlock>
#include <QToolTip>

namespace fuselens::ui {

namespace {

constexpr std::size_t mostDecorations = 300;
constexpr int longestColouredLine = 2000;

QTextLayout::FormatRange inked(qsizetype start, qsizetype length, const QColor& colour)
{
    QTextLayout::FormatRange range{static_cast<int>(start), static_cast<int>(length), {}};
    range.format.setForeground(colour);
    return range;
}

QList<QTextLayout::FormatRange> coloursOf(const QString& line, bool diff)
{
    const theme::Colours& colours = theme::colours();
    if (diff) {
        const bool added = line.startsWith('+'), removed = line.startsWith(u'−');
        QTextLayout::FormatRange whole = inked(0, line.size(), added || removed ? colours.text : colours.mutedText);
        if (added || removed)
            whole.format.setBackground(added ? colours.accent.pale : colours.consumed.pale);
        return {whole};
    }

    // Each group is one kind of token, and has the ink in the same place below.
    static const QRegularExpression token(
        R"re((#.*|@\w+(?:\((?:"(?:\\.|[^"\\])*"|[^()])*\))?)|(%(?:"(?:\\.|[^"\\])*"|[\w./]+))|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'))re"
        R"re(|\b(flg|input|parameter|constant|module|method|group|pattern|lookup|subroutine|dangling|return)\b(?![.=]))re"
        R"re(|((?<=: )\w+(?:\[[^\]]*\])?(?= =|,))|(?<![\w.])(-?\d[\d.e+-]*|None|True|False|true|false)\b)re");
    const std::array inks{colours.faintText,   colours.accent.strong,    colours.good.strong,
                          colours.stub.strong, colours.encrypted.strong, colours.warning.strong};
    QList<QTextLayout::FormatRange> ranges;
    for (const QRegularExpressionMatch& match : token.globalMatch(line.left(longestColouredLine)))
        ranges << inked(match.capturedStart(), match.capturedLength(),
                        inks.at(static_cast<std::size_t>(match.lastCapturedIndex()) - 1));
    return ranges;
}

} // namespace

CodeEditor::CodeEditor(QWidget* parent) : QPlainTextEdit(parent)
{
    setFont(theme::monospaceFont());
    setLineWrapMode(NoWrap);
    setTabChangesFocus(true);
    document()->setDocumentMargin(8);
    colouring_.setSingleShot(true);
    connect(&colouring_, &QTimer::timeout, this, &CodeEditor::colourVisibleLines);
    connect(verticalScrollBar(), &QScrollBar::valueChanged, this, [this] { colouring_.start(); });
    connect(document(), &QTextDocument::contentsChange, this, [this] {
        if (quiet_)
            return;
        colouring_.start();
        emit typed();
    });
    connect(this, &QPlainTextEdit::cursorPositionChanged, this, [this] {
        const int line = textCursor().blockNumber() + 1;
        if (std::exchange(caretLine_, line) != line && !quiet_)
            emit lineChosen(line);
    });
}

void CodeEditor::placeIn(QWidget& panel, QWidget* status, std::initializer_list<QWidget*> controls)
{
    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(10, 2, 10, 3);
    bar->setSpacing(6);
    bar->addWidget(status, 1, Qt::AlignVCenter);
    for (QWidget* control : controls)
        bar->addWidget(control);
    auto* layout = new QVBoxLayout(&panel);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(this);
    layout->addLayout(bar);
}

void CodeEditor::showText(const QString& text)
{
    const QScopedValueRollback guard(quiet_, true);
    const QString old = toPlainText();
    const auto [oldFrom, from] = std::mismatch(old.begin(), old.end(), text.begin(), text.end());
    const auto [oldTo, to] = std::mismatch(old.rbegin(), std::make_reverse_iterator(oldFrom), text.rbegin(),
                                           std::make_reverse_iterator(from));
    QTextCursor cursor(document());
    cursor.setPosition(static_cast<int>(oldFrom - old.begin()));
    cursor.setPosition(static_cast<int>(oldTo.base() - old.begin()), QTextCursor::KeepAnchor);
    setUndoRedoEnabled(false);
    cursor.insertText(QString(from, to.base() - from));
    setUndoRedoEnabled(true);
    if (old.isEmpty())
        moveCursor(QTextCursor::Start);
    colouring_.start();
}

void CodeEditor::setTints(std::vector<Tint> tints)
{
    const QScopedValueRollback guard(quiet_, true);
    tints_ = std::move(tints);
    if (const int room = 2 * fontMetrics().horizontalAdvance(' '); document()->documentMargin() < room)
        document()->setDocumentMargin(room);
    viewport()->update();
}

void CodeEditor::paintEvent(QPaintEvent* event)
{
    const theme::Colours& colours = theme::colours();
    const std::array<std::pair<QString, theme::Tone>, 4> looks{
        {{"−", colours.consumed}, {"+", colours.accent}, {"~", colours.accent}, {"", {{}, colours.canvas}}}};
    QPainter painter(viewport());
    for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
        QRectF row = blockBoundingGeometry(block).translated(contentOffset());
        if (row.top() > event->rect().bottom() || std::cmp_greater_equal(block.blockNumber(), tints_.size()))
            break;
        if (const Tint tint = tints_[block.blockNumber()]; tint != Tint::None) {
            const auto& [sign, tone] = looks.at(static_cast<std::size_t>(tint) - 1);
            painter.fillRect(QRectF(0, row.top(), viewport()->width(), row.height()), tone.pale);
            row.setWidth(document()->documentMargin());
            painter.setPen(tone.strong);
            painter.drawText(row, Qt::AlignCenter, sign);
        }
    }
    painter.end();
    QPlainTextEdit::paintEvent(event);
}

void CodeEditor::setUnderlines(std::vector<Underline> underlines)
{
    underlines_ = std::move(underlines);
    underlines_.resize(std::min(underlines_.size(), mostDecorations));
    decorate();
}

void CodeEditor::setMarkedLines(std::vector<int> lines)
{
    marked_ = std::move(lines);
    marked_.resize(std::min(marked_.size(), mostDecorations));
    decorate();
}

void CodeEditor::goToLine(int line)
{
    if (line == textCursor().blockNumber() + 1 || line > blockCount())
        return;
    const QScopedValueRollback guard(quiet_, true);
    setTextCursor(QTextCursor(document()->findBlockByNumber(line - 1)));
    centerCursor();
}

void CodeEditor::colourVisibleLines()
{
    const QScopedValueRollback guard(quiet_, true);
    int lines = viewport()->height() / fontMetrics().height() + 2;
    for (QTextBlock block = firstVisibleBlock(); block.isValid() && lines-- > 0; block = block.next()) {
        const QList<QTextLayout::FormatRange> ranges = coloursOf(block.text(), diff_);
        if (ranges == block.layout()->formats())
            continue;
        block.layout()->setFormats(ranges);
        document()->markContentsDirty(block.position(), block.length());
    }
}

void CodeEditor::decorate()
{
    const auto blockAt = [&](int line) { return document()->findBlockByNumber(std::clamp(line, 1, blockCount()) - 1); };
    QList<QTextEdit::ExtraSelection> decorations;
    for (const int line : marked_) {
        QTextEdit::ExtraSelection shade{QTextCursor(blockAt(line)), {}};
        shade.format.setBackground(tints_.empty() ? theme::colours().neutral.pale : theme::colours().match.pale);
        shade.format.setProperty(QTextFormat::FullWidthSelection, true);
        decorations << shade;
    }
    for (const Underline& underline : underlines_) {
        const QTextBlock block = blockAt(underline.line);
        const auto column = QString::fromUtf8(block.text().toUtf8().left(std::max(underline.column - 1, 0))).size();
        QTextEdit::ExtraSelection wave{QTextCursor(block), {}};
        wave.cursor.setPosition(block.position() + std::max(0, std::min(static_cast<int>(column), block.length() - 3)));
        wave.cursor.movePosition(QTextCursor::EndOfBlock, QTextCursor::KeepAnchor);
        wave.format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
        wave.format.setUnderlineColor(colourOf(underline.isError ? Ink::Error : Ink::Warning));
        decorations << wave;
    }
    setExtraSelections(decorations);
}

void CodeEditor::insertFromMimeData(const QMimeData* source)
{
    // Qt 6.4 looks at the first format without asking whether there is one, and an empty X clipboard has none.
    if (source != nullptr && !source->formats().isEmpty())
        QPlainTextEdit::insertFromMimeData(source);
}

bool CodeEditor::viewportEvent(QEvent* event)
{
    if (event->type() != QEvent::ToolTip)
        return QPlainTextEdit::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto found =
        std::ranges::find(underlines_, cursorForPosition(help->pos()).blockNumber() + 1, &Underline::line);
    QToolTip::showText(help->globalPos(), found != underlines_.end() ? plainTooltip(found->message) : QString(), this);
    return true;
}

void CodeEditor::changeEvent(QEvent* event)
{
    QPlainTextEdit::changeEvent(event);
    if (event->type() == QEvent::PaletteChange) {
        colouring_.start();
        decorate();
    }
}

void CodeEditor::resizeEvent(QResizeEvent* event)
{
    QPlainTextEdit::resizeEvent(event);
    colouring_.start();
}

} // namespace fuselens::ui
