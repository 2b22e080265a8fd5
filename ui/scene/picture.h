#pragma once

#include "ui/scene/colouring.h"
#include "ui/scene/scene_maker.h"
#include "ui/theme/theme.h"

#include <QImage>

#include <optional>
#include <unordered_set>

class QGuiApplication;
class QPainter;

namespace fuselens::ui {

/// Fonts need a QGuiApplication. For as long as it lives, this provides one that needs no display, unless the program
/// has one already.
class HeadlessGui {
public:
    HeadlessGui();
    ~HeadlessGui();

private:
    std::unique_ptr<QGuiApplication> application_;
};

enum class PictureFormat : std::uint8_t { Svg, Png, Pdf };

/// By the extension of a path, in any case.
std::optional<PictureFormat> pictureFormatOf(const QString& path);

/// One or both sides of a Step, for a file, a page or the clipboard. It needs no widget, and any thread may use it.
///
///     SceneMaker maker;   // Keep one for a run of Steps.
///     const Scenes scenes = maker.make({.cursor = cursor, .followStep = true});
///     const QByteArray svg = Picture::ofStep(scenes).bytes(PictureFormat::Svg);
class Picture {
public:
    static Picture ofGraph(const Scenes& scenes, Sides sides = Sides::After);
    /// Before beside after, round what the Step touched. With no Step, the whole graph.
    static Picture ofStep(const Scenes& scenes);
    /// The boxes round some nodes, which are outlined.
    static Picture around(const Scenes& scenes, const std::vector<NodeId>& nodes, Sides sides = Sides::After);
    /// Only these nodes and the lines between them.
    static Picture ofSelection(const Scenes& scenes, const std::vector<NodeId>& nodes, Sides sides = Sides::After);
    static Picture ofArea(const Scenes& scenes, const QRectF& area, Sides sides);

    const theme::Colours* colours = &theme::light();
    Colouring colouring{};

    /// In pixels, at the usual zoom.
    QSizeF size() const;
    /// As large as fits `room`, and in the middle of it.
    void paint(QPainter& painter, const QRectF& room) const;

    /// At twice the usual zoom, or less where that would be too large an image to open.
    QImage image() const;
    /// A long graph runs over several pages of a PDF. Throws only Cancelled.
    QByteArray bytes(PictureFormat format, const Progress& progress = {}) const;
    /// In the format that the extension names. Atomic; throws Error.
    void save(const QString& path, const Progress& progress = {}) const;

private:
    struct Panel {
        std::shared_ptr<const Scene> scene;
        QPointF shift;
        QString heading;
    };

    Picture(const Scenes& scenes, Sides sides);

    QRectF areaOf(const std::vector<NodeId>& nodes) const;
    /// Takes in a little of what is round an area, but no empty space beyond the drawing.
    void surround(const QRectF& area);
    QRectF frameOf(std::size_t panel) const;
    void paintPanel(QPainter& painter, std::size_t panel, const QRectF& part) const;
    void paintAll(QPainter& painter, const QRectF& part) const;
    QByteArray svg(const Progress& progress) const;
    QByteArray pdf(const Progress& progress) const;

    std::vector<Panel> panels_;
    QRectF area_; ///< In the scene.
    std::vector<NodeId> outlined_;
    std::optional<std::vector<NodeId>> only_;
};

} // namespace fuselens::ui
