#include "ui/export/install.h"

#include "ui/canvas/graph_view.h"
#include "ui/scene/picture.h"
#include "ui/window/main_window.h"

#include <QClipboard>
#include <QFileDialog>
#include <QMimeData>

namespace fuselens::ui {
namespace {

enum class Subject : std::uint8_t { View, Selection, Step, Graph };

Picture framed(const GraphView& view, Subject subject)
{
    const Scenes& scenes = *view.scenes();
    switch (subject) {
    case Subject::View:
        return Picture::ofArea(scenes, view.visibleArea(), view.sides());
    case Subject::Selection:
        return Picture::ofSelection(scenes, view.selection(), view.sides());
    case Subject::Step:
        return Picture::ofStep(scenes);
    default:
        return Picture::ofGraph(scenes, view.sides() == Sides::Before ? Sides::Before : Sides::After);
    }
}

/// Paints off the UI thread, since a whole model is a large picture.
class Exporter : public QObject {
public:
    explicit Exporter(MainWindow& window)
        : QObject(&window), window_(window), saving_(window.document().jobs(), Jobs::Kind::Saving),
          copying_(window.document().jobs())
    {
    }

    void addMenu(QMenu& parent, const QString& title, void (Exporter::*deliver)(Subject), const QKeySequence& shortcut)
    {
        QMenu* menu = parent.addMenu(title);
        const QString more = deliver == &Exporter::save ? "…" : "";
        for (const auto& [text, subject] : {std::pair("&View", Subject::View),
                                            {"&Selection", Subject::Selection},
                                            {"&Before and After", Subject::Step},
                                            {"&Whole Graph", Subject::Graph}}) {
            QAction* action = menu->addAction(text + more, this, [this, deliver, what = subject] {
                if (isAvailable(what))
                    (this->*deliver)(what);
            });
            action->setShortcut(subject == Subject::View ? shortcut : QKeySequence());
            connect(menu, &QMenu::aboutToShow, action,
                    [this, action, what = subject] { action->setEnabled(isAvailable(what)); });
            connect(menu, &QMenu::aboutToHide, action, [action] { action->setEnabled(true); });
        }
    }

    void save(Subject subject)
    {
        const QString stem = QFileInfo(window_.document().source().title).baseName();
        const std::size_t position = window_.canvas().scenes()->position;
        auto* dialog = new QFileDialog(&window_, "Export picture");
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        dialog->setAcceptMode(QFileDialog::AcceptSave);
        dialog->setNameFilters({"SVG drawing (*.svg)", "PNG image (*.png)", "PDF document (*.pdf)"});
        dialog->setDefaultSuffix("svg");
        dialog->selectFile((stem.isEmpty() ? "graph" : stem) + (position > 0 ? QString("-step%1").arg(position) : ""));
        connect(dialog, &QFileDialog::filterSelected, dialog,
                [dialog](const QString& filter) { dialog->setDefaultSuffix(filter.left(3).toLower()); });
        connect(dialog, &QFileDialog::fileSelected, this, [this, picture = pictureOf(subject)](const QString& path) {
            saving_.start(
                "Exporting the picture",
                [picture, path](const Progress& progress) {
                    picture.save(path, progress);
                    return QFileInfo(path).fileName();
                },
                [this](const QString& name) { window_.showStatus("Saved " + name + "."); });
        });
        dialog->open();
    }

    void copy(Subject subject)
    {
        copying_.start(
            "Copying the picture",
            [picture = pictureOf(subject)](const Progress& progress) {
                return std::pair(picture.image(), picture.bytes(PictureFormat::Svg, progress));
            },
            [this](const std::pair<QImage, QByteArray>& forms) {
                auto* data = new QMimeData;
                data->setImageData(forms.first);
                data->setData("image/svg+xml", forms.second);
                QGuiApplication::clipboard()->setMimeData(data);
                window_.showStatus("Copied the picture.");
            });
    }

private:
    bool isAvailable(Subject subject) const
    {
        const GraphView& view = window_.canvas();
        return view.scenes() && (subject != Subject::Selection || !view.selection().empty())
            && (subject != Subject::Step || view.scenes()->position > 0);
    }

    Picture pictureOf(Subject subject) const
    {
        Picture picture = framed(window_.canvas(), subject);
        picture.colours = &theme::colours();
        picture.colouring = window_.canvas().colouring();
        return picture;
    }

    MainWindow& window_;
    Job saving_, copying_;
};

} // namespace

void installExport(MainWindow& window)
{
    auto* exporter = new Exporter(window);
    exporter->addMenu(window.menu(Menu::File), "Export &picture", &Exporter::save, Qt::CTRL | Qt::Key_E);
    exporter->addMenu(window.menu(Menu::Edit), "Copy pi&cture", &Exporter::copy, Qt::CTRL | Qt::SHIFT | Qt::Key_C);
}

} // namespace fuselens::ui
