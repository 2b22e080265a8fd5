#include "ui/scene/picture.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "ui/scene/scene_painter.h"
#include "ui/widgets/paths.h"

#include <QBuffer>
#include <QFileInfo>
#include <QPdfWriter>
#include <QRegularExpression>
#include <QSvgGenerator>

namespace fuselens::ui {
namespace {

constexpr double headingHeight = 26, legendWidth = 170, legendHeight = 215;
constexpr double mostPixels = 48e6, longestImageSide = 32000, longestPage = 4000;
constexpr QMarginsF boxMargins(30, 26, 30, 26);

std::unordered_set<BoxKey> boxSetOf(const Scene& scene, const std::vector<NodeId>& nodes)
{
    const std::vector<BoxKey> keys = scene.boxesShowing(nodes);
    return {keys.begin(), keys.end()};
}

/// What QSvgGenerator drew, less the empty group that it writes at each change of pen, and with fonts that a browser
/// knows: it would set Qt's "Sans Serif" in a serif face.
QByteArray elementsOf(const QByteArray& svg)
{
    static const QRegularExpression emptyGroup(R"(<g [^>]*>\s*</g>\s*)");
    static const QRegularExpression groupFont(R"(\nfont-family=[^>]*>)");
    static const QRegularExpression textFont(R"re((<text [^>]*font-family=")([^"]*)")re");
    const qsizetype start = svg.indexOf("<g ");
    QString elements = QString::fromUtf8(svg.sliced(start, svg.lastIndexOf("</svg>") - start));
    elements.remove(emptyGroup).replace(groupFont, ">");

    const QString mono = theme::monospaceFont().family();
    const QString monoFaces = QFontInfo(theme::monospaceFont()).family().toHtmlEscaped() + ", monospace";
    const QString plainFaces = QFontInfo(QGuiApplication::font()).family().toHtmlEscaped() + ", sans-serif";
    QString portable;
    qsizetype done = 0;
    for (auto fonts = textFont.globalMatch(elements); fonts.hasNext();) {
        const QRegularExpressionMatch font = fonts.next();
        portable += QStringView(elements).sliced(done, font.capturedStart(2) - done);
        portable += font.capturedView(2) == mono ? monoFaces : plainFaces;
        done = font.capturedEnd(2);
    }
    return (portable + elements.sliced(done)).toUtf8();
}

} // namespace

HeadlessGui::HeadlessGui()
{
    if (QGuiApplication::instance() != nullptr)
        return;
    static std::array<std::string, 3> words{"fuselens", "-platform", "offscreen"};
    static std::array<char*, 4> arguments{};
    static int count = 0;
    arguments = {words[0].data(), words[1].data(), words[2].data(), nullptr};
    count = static_cast<int>(words.size());
    application_ = std::make_unique<QGuiApplication>(count, arguments.data());
}

HeadlessGui::~HeadlessGui() = default;

std::optional<PictureFormat> pictureFormatOf(const QString& path)
{
    const QString suffix = QFileInfo(path).suffix().toLower();
    for (const auto& [name, format] :
         {std::pair("svg", PictureFormat::Svg), {"png", PictureFormat::Png}, {"pdf", PictureFormat::Pdf}}) {
        if (suffix == name)
            return format;
    }
    return std::nullopt;
}

Picture::Picture(const Scenes& scenes, Sides sides)
{
    if (scenes.before && (sides != Sides::After || !scenes.after))
        panels_.push_back({scenes.before, scenes.beforeShift, "BEFORE"});
    if (scenes.after && (sides != Sides::Before || !scenes.before))
        panels_.push_back({scenes.after, {}, "AFTER"});
    for (const Panel& panel : panels_)
        area_ |= panel.scene->bounds().translated(panel.shift);
}

Picture Picture::ofGraph(const Scenes& scenes, Sides sides)
{
    return {scenes, sides};
}

Picture Picture::ofStep(const Scenes& scenes)
{
    Picture picture(scenes, Sides::Both);
    picture.surround(scenes.stepArea());
    return picture;
}

Picture Picture::around(const Scenes& scenes, const std::vector<NodeId>& nodes, Sides sides)
{
    Picture picture(scenes, sides);
    picture.surround(picture.areaOf(nodes));
    picture.outlined_ = nodes;
    return picture;
}

Picture Picture::ofSelection(const Scenes& scenes, const std::vector<NodeId>& nodes, Sides sides)
{
    Picture picture(scenes, sides);
    picture.area_ = picture.areaOf(nodes) + boxMargins;
    picture.only_ = nodes;
    return picture;
}

Picture Picture::ofArea(const Scenes& scenes, const QRectF& area, Sides sides)
{
    Picture picture(scenes, sides);
    if (picture.area_.intersects(area))
        picture.area_ &= area;
    return picture;
}

QRectF Picture::areaOf(const std::vector<NodeId>& nodes) const
{
    QRectF area;
    for (const Panel& panel : panels_) {
        if (const QRectF part = panel.scene->rectOf(panel.scene->boxesShowing(nodes)); !part.isNull())
            area |= part.translated(panel.shift);
    }
    return area;
}

void Picture::surround(const QRectF& area)
{
    if (area.isNull())
        return;
    const layout::Grid& grid = panels_.front().scene->drawing.grid();
    const QPointF reach = toQt(grid.point(grid.breadth(), grid.pitch()));
    const QRectF near(area.topLeft() - reach, area.bottomRight() + reach);
    QRectF boxes = area;
    for (const Panel& panel : panels_) {
        if (const QRectF part = panel.scene->rectOf(panel.scene->boxesIn(near.translated(-panel.shift)));
            !part.isNull())
            boxes |= part.translated(panel.shift);
    }
    const QPointF margin = toQt(grid.point(40, (grid.pitch() - grid.depth()) * 0.6));
    area_ &= QRectF(boxes.topLeft() - margin, boxes.bottomRight() + margin);
}

QRectF Picture::frameOf(std::size_t panel) const
{
    const QSizeF frame(std::ceil(area_.width()), std::ceil(area_.height()) + (panels_.size() > 1 ? headingHeight : 0));
    const bool abreast = panels_.front().scene->drawing.grid().topDown();
    return {(abreast ? QPointF(frame.width(), 0) : QPointF(0, frame.height())) * static_cast<double>(panel), frame};
}

QSizeF Picture::size() const
{
    const QPointF end = frameOf(panels_.size() - 1).bottomRight();
    return colouring.classes.empty() ? QSizeF(end.x(), end.y())
                                     : QSizeF(end.x() + legendWidth, std::max(end.y(), legendHeight));
}

/// One more than the last panel is the legend. `part` is the part of the picture that is wanted.
void Picture::paintPanel(QPainter& painter, std::size_t panel, const QRectF& part) const
{
    ScenePainter scenePainter;
    if (panel == panels_.size()) {
        scenePainter.paintLegend(painter, {size().width() - legendWidth + 4, legendHeight - 6}, colouring, *colours);
        return;
    }
    const Scene& scene = *panels_[panel].scene;
    const QRectF frame = frameOf(panel);
    const std::unordered_set<BoxKey> only = only_ ? boxSetOf(scene, *only_) : std::unordered_set<BoxKey>();
    const Overlay overlay{.colours = colours,
                          .colouring = &colouring,
                          .selected = boxSetOf(scene, outlined_),
                          .only = only_ ? &only : nullptr,
                          .fullDetail =
                              painter.device()->devType() != QInternal::Image || painter.transform().m11() > 0.25};
    const QPointF offset = frame.bottomLeft() - area_.bottomLeft() + panels_[panel].shift;
    painter.save();
    painter.setClipRect(frame, Qt::IntersectClip);
    painter.translate(offset);
    scenePainter.paint(painter, scene, (frame & part).translated(-offset), overlay);
    painter.restore();
    if (panels_.size() == 1)
        return;
    const QRectF heading(frame.topLeft(), QSizeF(frame.width(), headingHeight));
    painter.fillRect(heading, colours->canvas);
    scenePainter.lettering().draw(painter, heading.adjusted(10, 0, 0, 0), panels_[panel].heading,
                                  Lettering::Style::SmallTitle, colours->mutedText);
    if (panel > 0)
        painter.fillRect(
            QRectF(frame.topLeft(), frame.left() > 0 ? QSizeF(1, frame.height()) : QSizeF(frame.width(), 1)),
            colours->border);
}

void Picture::paintAll(QPainter& painter, const QRectF& part) const
{
    painter.fillRect(part, colours->canvas);
    for (std::size_t panel = 0; panel <= panels_.size(); ++panel)
        paintPanel(painter, panel, part);
}

void Picture::paint(QPainter& painter, const QRectF& room) const
{
    const QRectF all({}, size());
    const double scale = std::min(room.width() / all.width(), room.height() / all.height());
    painter.save();
    painter.translate(room.center() - all.center() * scale);
    painter.scale(scale, scale);
    paintAll(painter, all);
    painter.restore();
}

QImage Picture::image() const
{
    const QSizeF whole = size();
    const double scale = std::min({2.0, std::sqrt(mostPixels / (whole.width() * whole.height())),
                                   longestImageSide / std::max(whole.width(), whole.height())});
    QImage image((whole * scale).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
    image.fill(colours->canvas);
    QPainter painter(&image);
    paint(painter, image.rect());
    return image;
}

/// QSvgGenerator cannot clip, so each panel is generated alone and put in a clipping group here.
QByteArray Picture::svg(const Progress& progress) const
{
    const QRectF all({}, size());
    QByteArray document =
        QString(R"(<svg xmlns="http://www.w3.org/2000/svg" width="%1" height="%2" viewBox="0 0 %1 %2">)"
                R"(<rect width="%1" height="%2" fill="%3"/>)")
            .arg(std::lround(all.width()))
            .arg(std::lround(all.height()))
            .arg(colours->canvas.name())
            .toUtf8();
    for (std::size_t panel = 0; panel < panels_.size() + (colouring.classes.empty() ? 0 : 1); ++panel) {
        progress.check();
        QBuffer buffer;
        QSvgGenerator generator;
        generator.setOutputDevice(&buffer);
        QPainter painter(&generator);
        paintPanel(painter, panel, all);
        painter.end();

        const QRect clip = (panel < panels_.size() ? frameOf(panel) : all).toRect();
        document +=
            QString(R"svg(<clipPath id="c%1-%2-%3-%4"><rect x="%1" y="%2" width="%3" height="%4"/></clipPath>)svg"
                    R"svg(<g clip-path="url(#c%1-%2-%3-%4)">)svg")
                .arg(clip.x())
                .arg(clip.y())
                .arg(clip.width())
                .arg(clip.height())
                .toUtf8();
        document += elementsOf(buffer.data()) + "</g>\n";
    }
    return document + "</svg>\n";
}

QByteArray Picture::pdf(const Progress& progress) const
{
    const QSizeF whole = size();
    const layout::Grid& grid = panels_.front().scene->drawing.grid();
    const double length = grid.topDown() ? whole.height() : whole.width();
    const double page = length <= longestPage ? length : std::floor(longestPage / grid.pitch()) * grid.pitch();
    const QSizeF pageSize = grid.topDown() ? QSizeF(whole.width(), page) : QSizeF(page, whole.height());

    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter writer(&buffer);
    writer.setCreator("Fuselens");
    writer.setResolution(72);
    writer.setPageSize(QPageSize(pageSize, QPageSize::Point, {}, QPageSize::ExactMatch));
    writer.setPageMargins({});
    QPainter painter(&writer);
    // A later page starts in the gap between two rows, so that no box is cut.
    const double lead = length <= longestPage
        ? 0
        : (grid.topDown() ? area_.top() - (frameOf(0).height() - area_.height()) : area_.left())
            + (grid.pitch() - grid.depth()) / 2;
    const double first = lead == 0 ? 0 : std::floor(lead / grid.pitch()) * grid.pitch() - lead;
    for (int index = 0; first + index * page < length; ++index) {
        progress.report(static_cast<std::size_t>(index), static_cast<std::size_t>(length / page) + 1);
        if (index > 0)
            writer.newPage();
        const QPointF corner = toQt(grid.point(0, first + index * page));
        painter.setTransform(QTransform::fromTranslate(-corner.x(), -corner.y()));
        paintAll(painter, {corner, pageSize});
    }
    painter.end();
    return buffer.data();
}

QByteArray Picture::bytes(PictureFormat format, const Progress& progress) const
{
    if (format != PictureFormat::Png)
        return format == PictureFormat::Svg ? svg(progress) : pdf(progress);
    QBuffer buffer;
    image().save(&buffer, "PNG");
    return buffer.data();
}

void Picture::save(const QString& path, const Progress& progress) const
{
    const std::optional<PictureFormat> format = pictureFormatOf(path);
    if (!format)
        throw Error({path.toStdString()}, "the name of a picture must end in .svg, .png or .pdf");
    const QByteArray data = bytes(*format, progress);
    writeFile(pathOfText(path), {data.constData(), static_cast<std::size_t>(data.size())});
}

} // namespace fuselens::ui
