#include "ui/workspace/install.h"

#include "ui/widgets/paths.h"
#include "ui/window/main_window.h"
#include "ui/workspace/recovery.h"

namespace fuselens::ui {

void installWorkspace(MainWindow& window)
{
    auto* saving = new Saving(window);
    new Recovery(window, *saving);
    window.addDiscardCheck([saving] { return saving->mayDiscard(); });
    window.addOpener([saving](const trace::Request& request, const Landing& landing) {
        if (isWorkspace(request))
            saving->openWorkspace(textOfPath(request.paths.front()), Saving::Origin::Saved, landing);
        return isWorkspace(request);
    });
}

} // namespace fuselens::ui
