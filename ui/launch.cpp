#include "ui/launch.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "ui/accuracy/install.h"
#include "ui/canvas/graph_view.h"
#include "ui/debugging/install.h"
#include "ui/document/passes.h"
#include "ui/editing/install.h"
#include "ui/explore/install.h"
#include "ui/export/install.h"
#include "ui/fusion/install.h"
#include "ui/inspector/install.h"
#include "ui/kernels/install.h"
#include "ui/lessons/install.h"
#include "ui/pipeline/install.h"
#include "ui/plots/install.h"
#include "ui/problems/install.h"
#include "ui/summary/install.h"
#include "ui/text/install.h"
#include "ui/theme/theme.h"
#include "ui/values/install.h"
#include "ui/window/canvas_link.h"
#include "ui/window/open_commands.h"
#include "ui/workspace/install.h"
#include "ui/workspace/recovery.h"

#include <QApplication>
#include <QBuffer>
#include <QElapsedTimer>
#include <QIcon>
#include <QLoggingCategory>
#include <QTimer>

#include <fmt/core.h>

namespace fuselens::ui {

namespace {

constexpr int badInput = 2;
constexpr QSize offscreenSize(1560, 900);
constexpr int pollMilliseconds = 50;
/// Value checks can take minutes on a large model. A picture waits for the verdict on its Step, and less for the rest.
constexpr int verdictMilliseconds = 60'000, patienceMilliseconds = 5'000;

bool hasDisplay()
{
    return !qEnvironmentVariableIsEmpty("DISPLAY") || !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY");
}

int fail(std::string_view message)
{
    fmt::print(stderr, "fuselens: {}\n", message);
    return badInput;
}

int savePicture(MainWindow& window, const std::string& path)
{
    QBuffer bytes;
    bytes.open(QIODevice::WriteOnly);
    window.grab().save(&bytes, "PNG");
    try {
        writeFile(path, bytes.data().toStdString());
    } catch (const Error& error) {
        return fail(error.what());
    }
    return 0;
}

int timeToWait(const Document& document)
{
    if (document.jobs().isIdle())
        return 4 * pollMilliseconds;
    const bool awaitsVerdict =
        document.isOpen() && document.position() > 0 && document.valuesOfStep(document.position() - 1) == nullptr;
    return awaitsVerdict ? verdictMilliseconds : patienceMilliseconds;
}

int takeScreenshot(MainWindow& window, std::optional<std::size_t> step, const std::string& path)
{
    const Document& document = window.document();
    QObject::connect(&document, &Document::openFailed, &window,
                     [](const QString& message) { QApplication::exit(fail(message.toStdString())); });
    QElapsedTimer drawn;
    QTimer poll;
    QObject::connect(&poll, &QTimer::timeout, &window, [&] {
        if (!document.isSettled() || (document.isOpen() && !window.canvas().isDrawn())) {
            drawn.invalidate();
        } else if (document.isOpen() && step && *step > document.trace().stepCount()) {
            QApplication::exit(
                fail(fmt::format("--step {} is past the last Step, {}", *step, document.trace().stepCount())));
        } else if (!drawn.isValid()) {
            drawn.start();
        } else if (drawn.hasExpired(timeToWait(document))) {
            QApplication::exit(savePicture(window, path));
        }
    });
    poll.start(pollMilliseconds);
    return QApplication::exec();
}

} // namespace

std::span<const MainWindow::Feature> allFeatures()
{
    // In the order of their places in the menus and on the toolbar.
    static constexpr std::array features{
        installOpening, installPipeline,  installCanvas,   installSummary,   installText,   installInspector,
        installPlots,   installProblems,  installEditing,  installWorkspace, installValues, installFusion,
        installKernels, installDebugging, installAccuracy, installExplore,   installExport, installLessons};
    return features;
}

int launch(int argc, char** argv, const trace::Request& request, std::optional<std::size_t> step,
           const std::string& screenshot)
{
    if (!hasDisplay() && qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
        if (screenshot.empty())
            return fail(
                "there is no display to open the window on; use --screenshot, or a command from 'fuselens help'");
        qputenv("QT_QPA_PLATFORM", "offscreen");
    }
    // Without a desktop, Qt remarks on each thing that it misses, none of which matters to a picture.
    if (!screenshot.empty())
        QLoggingCategory::setFilterRules("default.warning=false");
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("fuselens");
    QApplication::setApplicationName("fuselens");
    QApplication::setDesktopFileName("fuselens");
    QApplication::setWindowIcon(QIcon(":/icons/fuselens.svg"));
    theme::apply(theme::Mode::System);

    MainWindow window(allFeatures());
    if (QApplication::platformName() == "offscreen")
        window.resize(offscreenSize);
    window.show();
    if (!request.paths.empty() || request.pasted)
        window.open(request, step ? landAt(*step) : Landing());
    if (request.paths.size() == 2 && !step)
        Passes::of(window.document()).selectOnceOpen();
    if (!screenshot.empty())
        return takeScreenshot(window, step, screenshot);
    window.findChild<Recovery*>()->offer();
    return QApplication::exec();
}

} // namespace fuselens::ui
