#include "ui/kernels/install.h"

#include "core/formats/hlo/fusion_log.h"
#include "ui/inspector/inspector.h"
#include "ui/kernels/frames_panel.h"
#include "ui/kernels/kernel_section.h"
#include "ui/window/main_window.h"

#include <QDockWidget>

namespace fuselens::ui {

void installKernels(MainWindow& window)
{
    Document& document = window.document();
    auto* list = new KernelList(document, &window);
    auto* panel = new KernelsPanel(document, *list);
    auto* section = new KernelSection(document, *list);
    window.addTab(MainWindow::tr("Kernels"), panel);
    window.part<Inspector>().addLeadingSection(section);
    new FramesPanel(window);

    window.addOpener([&window, &document](const trace::Request& request, const Landing&) {
        trace::Request again = document.source().request;
        if (!request.pasted || !formats::hlo::looksLikeFusionLog(*request.pasted) || !document.isOpen()
            || again.paths.empty())
            return false;
        again.fusionLog = *request.pasted;
        window.open(again);
        return true;
    });

    const auto show = [&window, panel] {
        window.showPanel(panel);
        auto* tabs = window.findChild<QDockWidget*>("details");
        window.resizeDocks({tabs}, {std::max(tabs->height(), window.height() / 3)}, Qt::Vertical);
    };
    window.addCommand(Menu::Passes, MainWindow::tr("List the &kernels"), Qt::Key_K, Needs::Graph, show);
    QObject::connect(section, &KernelSection::kernelWanted, panel,
                     [show, panel](std::size_t kernel, KernelsPanel::Text text) {
                         show();
                         panel->showKernel(kernel, text);
                     });
}

} // namespace fuselens::ui
