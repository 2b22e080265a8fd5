#include "ui/text/install.h"

#include "ui/text/text_view.h"
#include "ui/window/centre_views.h"
#include "ui/window/main_window.h"

namespace fuselens::ui {

void installText(MainWindow& window)
{
    window.part<CentreViews>().addView(MainWindow::tr("Te&xt"), new TextView(window.document()), Qt::Key_4);
}

} // namespace fuselens::ui
