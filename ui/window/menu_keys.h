#pragma once

#include <QObject>

namespace fuselens::ui {

/// Lets a bare key pick an entry of an open menu. Otherwise Qt gives it to the command that has it as its shortcut.
class MenuKeys : public QObject {
public:
    explicit MenuKeys(QObject* parent);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
};

} // namespace fuselens::ui
