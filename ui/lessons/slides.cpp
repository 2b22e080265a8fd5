#include "ui/lessons/slides.h"

#include "core/base/wording.h"
#include "core/judge/verify.h"
#include "ui/scene/picture.h"
#include "ui/widgets/passage.h"

#include <QBuffer>
#include <QPdfWriter>

namespace fuselens::ui::lessons {

namespace {

constexpr QRectF slide(0, 0, 960, 540);
constexpr double margin = 36, width = slide.width() - 2 * margin, footerTop = 504;
constexpr int smallestType = 9;
/// A picture of three boxes is not blown up to fill the slide.
constexpr double largestZoom = 1.5;
const QString dot = QStringLiteral("  ·  ");

QString costChange(const analysis::Cost& before, const analysis::Cost& after)
{
    QString text = QString("Kernels %1 → %2").arg(before.kernels).arg(after.kernels);
    if (before.complete() && after.complete())
        text += dot + oneLine("memory traffic " + scaled(before.traffic, "B") + " → " + scaled(after.traffic, "B"));
    return text;
}

class Deck {
public:
    Deck(QPdfWriter& writer, const std::shared_ptr<const trace::Trace>& trace, std::size_t run)
        : writer_(writer), painter_(&writer), cursor_(trace), run_(trace->runs().at(run))
    {
    }

    void addTitle(const QString& sourceTitle)
    {
        const trace::Trace& trace = cursor_.trace();
        const std::string summary = run_.stage.behaviour()->summary();
        painter_.fillRect(QRectF(0, 0, 14, slide.height()), colours_.accent.strong);
        double top = 170;
        top += write(oneLine(run_.stage.name), {80, top, 800, 110}, 44, colours_.text, true) + 10;
        if (!summary.empty())
            top += write(oneLine(summary), {80, top, 800, 70}, 22, colours_.text) + 24;
        top += write(sourceTitle + dot + oneLine(counted(run_.stepCount(), "Step")), {80, top, 800, 50}, 17,
                     colours_.mutedText);
        write(costChange(trace.verdict(run_.begin).cost, trace.verdict(run_.end).cost), {80, top + 6, 800, 50}, 17,
              colours_.mutedText);
    }

    void addSteps(layout::Direction direction, const Progress& progress)
    {
        SceneMaker maker;
        for (std::size_t position = run_.begin + 1; position <= run_.end; ++position) {
            progress.report(position - run_.begin, run_.stepCount());
            cursor_.seek(position);
            if (!run_.stage.judgedAsWhole() || position == run_.begin + 1)
                values_ = trace::verifyStep(cursor_, progress);
            const Scenes scenes =
                maker.make({.cursor = cursor_, .options = {.direction = direction}, .followStep = true}, progress);
            writer_.newPage();
            drawPicture(Picture::ofStep(scenes), writeSentences(*cursor_.step()));
            writeFooter();
        }
    }

private:
    /// Plain text, in smaller type if it would not fit. Returns its height.
    double write(const QString& text, const QRectF& room, int size, const QColor& colour, bool bold = false,
                 Qt::Alignment alignment = Qt::AlignLeft)
    {
        const int flags = Qt::TextWordWrap | static_cast<int>(alignment);
        QFont font = painter_.font();
        font.setBold(bold);
        QRectF needed;
        do {
            font.setPixelSize(size);
            painter_.setFont(font);
            needed = painter_.boundingRect(room, flags, text);
        } while ((needed.height() > room.height() || needed.width() > room.width()) && --size >= smallestType);
        painter_.setPen(colour);
        painter_.drawText(room, flags, text);
        return text.isEmpty() ? 0 : std::min(needed.height(), room.height());
    }

    /// Returns where they end.
    double writeSentences(const Step& step)
    {
        double top = 24;
        top += write(oneLine(step.summary.empty() ? step.title : step.summary), {margin, top, width, 62}, 25,
                     colours_.text, true);
        top += write(oneLine(step.why), {margin, top + 4, width, 44}, 17, colours_.text) + 8;
        QStringList details;
        for (const Detail& detail : step.details)
            details << oneLine(detail.label + ": " + detail.text);
        return top + write(details.join('\n'), {margin, top, width, 66}, 13, colours_.mutedText);
    }

    void drawPicture(const Picture& picture, double top)
    {
        const QRectF room(margin, top + 10, width, footerTop - top - 18);
        QRectF place({}, room.size().boundedTo(picture.size() * largestZoom));
        place.moveCenter(room.center());
        painter_.fillRect(room, colours_.canvas);
        picture.paint(painter_, place);
    }

    void writeFooter()
    {
        const trace::Trace& trace = cursor_.trace();
        const bool whole = run_.stage.judgedAsWhole();
        const trace::Verdict& before = trace.verdict(whole ? run_.begin : cursor_.position() - 1);
        const trace::Verdict& after = trace.verdict(whole ? run_.end : cursor_.position());
        const std::size_t errors = after.introduced.size();
        const QString verdicts = (whole ? "The whole pass: " : "") + costChange(before.cost, after.cost) + dot
            + (errors == 0 ? "no new lint error" : oneLine(counted(errors, "new lint error"))) + dot
            + (values_.same()          ? "same values"
                   : values_.checked() ? "values differ"
                                       : "values not checked");
        write(verdicts, {margin, footerTop, width - 120, 20}, 13,
              errors > 0 || values_.different() ? colours_.error.strong : colours_.mutedText);
        write(QString("%1 of %2").arg(cursor_.position() - run_.begin).arg(run_.stepCount()),
              {margin, footerTop, width, 20}, 13, colours_.mutedText, false, Qt::AlignRight);
    }

    const theme::Colours& colours_ = theme::light();
    QPdfWriter& writer_;
    QPainter painter_;
    trace::Cursor cursor_;
    const trace::StageRun& run_;
    eval::Comparison values_;
};

} // namespace

QByteArray slidesOf(const std::shared_ptr<const trace::Trace>& trace, std::size_t run, const QString& sourceTitle,
                    layout::Direction direction, const Progress& progress)
{
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter writer(&buffer);
    writer.setCreator("Fuselens");
    writer.setTitle(oneLine(trace->runs().at(run).stage.name) + " on " + sourceTitle);
    writer.setResolution(72);
    writer.setPageSize(QPageSize(slide.size(), QPageSize::Point, {}, QPageSize::ExactMatch));
    writer.setPageMargins({});
    {
        Deck deck(writer, trace, run);
        deck.addTitle(sourceTitle);
        deck.addSteps(direction, progress);
    }
    return buffer.data();
}

} // namespace fuselens::ui::lessons
