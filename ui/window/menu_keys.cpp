#include "ui/window/menu_keys.h"

#include <QApplication>
#include <QKeyEvent>
#include <QMenu>

namespace fuselens::ui {

MenuKeys::MenuKeys(QObject* parent) : QObject(parent)
{
    QApplication::instance()->installEventFilter(this);
}

bool MenuKeys::eventFilter(QObject* /*watched*/, QEvent* event)
{
    if (event->type() != QEvent::ShortcutOverride || static_cast<QKeyEvent*>(event)->modifiers() != Qt::NoModifier)
        return false;
    if (qobject_cast<QMenu*>(QApplication::activePopupWidget()) == nullptr)
        return false;
    event->accept();
    return true;
}

} // namespace fuselens::ui
