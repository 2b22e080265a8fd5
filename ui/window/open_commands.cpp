#include "ui/window/open_commands.h"

#include "core/formats/formats.h"
#include "ui/document/opening.h"
#include "ui/report/kind_picture.h"
#include "ui/widgets/passage.h"
#include "ui/widgets/paths.h"
#include "ui/window/welcome_page.h"

#include <QDir>
#include <QFileDialog>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QMenu>
#include <QMimeData>
#include <QSettings>
#include <QToolBar>

namespace fuselens::ui {

namespace {

constexpr qsizetype mostRecent = 9;
const QString recentKey = QStringLiteral("files/recent");

QString tr(const char* text)
{
    return MainWindow::tr(text);
}

QStringList recentPaths()
{
    QStringList paths = QSettings().value(recentKey).toStringList();
    paths.removeIf([](const QString& path) { return !pathExists(path); });
    return paths;
}

void remember(const Source& source)
{
    const std::vector<std::string>& paths = source.request.paths;
    const QString path =
        source.workspacePath.isEmpty() && paths.size() == 1 ? textOfPath(paths.front()) : source.workspacePath;
    if (path.startsWith(':') || !pathExists(path))
        return;
    QStringList recent = recentPaths();
    recent.prepend(QDir::cleanPath(absolutePath(path)));
    recent.removeDuplicates();
    QSettings().setValue(recentKey, recent.mid(0, mostRecent));
}

QString lastFolder()
{
    const QStringList recent = recentPaths();
    return recent.isEmpty() ? QString() : QFileInfo(recent.front()).path();
}

std::vector<WelcomeEntry> recentEntries(MainWindow& window)
{
    std::vector<WelcomeEntry> entries;
    for (const QString& path : recentPaths()) {
        const QFileInfo file(path);
        entries.push_back({file.fileName(), QDir::toNativeSeparators(file.path()),
                           [&window, path] { window.open({.paths = {pathOfText(path)}}); }});
    }
    return entries;
}

/// The kind of rewrite that saves most kernels.
std::function<void(QPainter&, const QRectF&)> pictureOf(const trace::Request& request, const Progress& progress)
{
    const auto trace = std::make_shared<const trace::Trace>(readRequest(request, progress).second, progress);
    std::optional<trace::PassSummary::Kind> best;
    const auto rank = [](const trace::PassSummary::Kind& kind) { return std::pair(!kind.quiet, -kind.change.kernels); };
    for (std::size_t stage = 0; stage < trace->runs().size(); ++stage) {
        for (const trace::PassSummary::Kind& kind : summarise(trace, stage, progress).kinds) {
            if (!best || rank(kind) > rank(*best))
                best = kind;
        }
    }
    return [best](QPainter& painter, const QRectF& room) {
        if (best)
            paintKind(painter, room, *best, theme::colours());
    };
}

std::vector<WelcomeEntry> exampleEntries(MainWindow& window)
{
    std::vector<WelcomeEntry> entries;
    QFile index(":/examples/index.json");
    index.open(QIODevice::ReadOnly);
    const QJsonArray examples = QJsonDocument::fromJson(index.readAll()).array();
    for (const QJsonValue example : examples) {
        const trace::Request request{.paths = {":/examples/" + example["file"].toString().toStdString()},
                                     .passes = example["passes"].toString().toStdString()};
        entries.push_back({example["title"].toString(), example["summary"].toString(),
                           [&window, request] { window.open(request); },
                           [request](const Progress& progress) { return pictureOf(request, progress); }});
    }
    return entries;
}

void addEntryMenu(MainWindow& window, const QString& title, std::vector<WelcomeEntry> (*entries)(MainWindow&))
{
    QMenu* menu = window.menu(Menu::File).addMenu(title);
    menu->setToolTipsVisible(true);
    QObject::connect(menu, &QMenu::aboutToShow, menu, [&window, menu, entries] {
        menu->clear();
        for (const WelcomeEntry& entry : entries(window))
            menu->addAction(plainLabel(entry.title), menu, entry.open)->setToolTip(plainTooltip(entry.summary));
        if (menu->isEmpty())
            menu->addAction(tr("None yet"))->setEnabled(false);
    });
}

/// All files come first, since the content and not the name decides the format.
QString fileFilter()
{
    QStringList filters{tr("All files (*)"), tr("Fuselens workspace (*.fuselens)")};
    for (const formats::FileKind& kind : formats::readableKinds()) {
        QStringList patterns;
        for (const std::string& extension : kind.extensions)
            patterns << '*' + QString::fromStdString(extension);
        filters << QStringLiteral("%1 (%2)").arg(QString::fromStdString(kind.description), patterns.join(' '));
    }
    return filters.join(";;");
}

void openPaths(MainWindow& window, const QStringList& paths)
{
    trace::Request request;
    for (const QString& path : paths) {
        if (!path.isEmpty())
            request.paths.push_back(path.toStdString());
    }
    if (!request.paths.empty())
        window.open(std::move(request));
}

} // namespace

void installOpening(MainWindow& window)
{
    WelcomePage& welcome = window.welcome();
    QAction* open = window.addCommand(Menu::File, tr("&Open…"), QKeySequence::Open, Needs::Nothing, [&window] {
        openPaths(window, QFileDialog::getOpenFileNames(&window, tr("Open"), lastFolder(), fileFilter()));
    });
    QAction* openFolder =
        window.addCommand(Menu::File, tr("Open &folder…"), Qt::CTRL | Qt::SHIFT | Qt::Key_O, Needs::Nothing, [&window] {
            openPaths(window, {QFileDialog::getExistingDirectory(&window, tr("Open a folder of dumps"), lastFolder())});
        });
    addEntryMenu(window, tr("Open &recent"), recentEntries);
    addEntryMenu(window, tr("Open e&xample"), exampleEntries);

    welcome.addCommand(tr("Open a file…"), open);
    welcome.addCommand(tr("Open a folder…"), openFolder);
    welcome.addSection(tr("Recent"), [&window] { return recentEntries(window); });
    welcome.addSection(tr("Examples"), [&window] { return exampleEntries(window); });

    const auto noteSource = [&window] { remember(window.document().source()); };
    QObject::connect(&window.document(), &Document::opened, &window, noteSource);
    QObject::connect(&window.document(), &Document::sourceChanged, &window, noteSource);
    open->setIconText(tr("Open"));
    window.addToToolbar(open);
    window.toolbar().addSeparator();
}

std::optional<trace::Request> requestFor(const QMimeData& data)
{
    trace::Request request;
    for (const QUrl& url : data.urls()) {
        if (url.isLocalFile())
            request.paths.push_back(
                QByteArray::fromPercentEncoding(url.path(QUrl::FullyEncoded).toLatin1()).toStdString());
    }
    if (!request.paths.empty())
        return request;
    const QString text = data.text();
    const QString line = text.trimmed();
    if (line.isEmpty())
        return std::nullopt;
    if (!line.contains('\n') && QDir::isAbsolutePath(line) && QFileInfo::exists(line))
        request.paths = {line.toStdString()};
    else
        request.pasted = text.toStdString();
    return request;
}

} // namespace fuselens::ui
