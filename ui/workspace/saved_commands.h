#pragma once

#include "core/sources/consent.h"
#include "ui/window/main_window.h"

namespace fuselens::ui {

/// Shows the commands, and asks whether to run them.
bool acceptsCommands(QWidget& parent, const QStringList& commands);

/// Asks before a stage is switched on whose command came with the workspace.
class SavedCommands : public QObject {
public:
    explicit SavedCommands(MainWindow& window);

    /// That of the workspace that has been opened; null for anything else.
    void setConsent(std::shared_ptr<trace::Consent> consent) { consent_ = std::move(consent); }

private:
    void review();

    MainWindow& window_;
    std::shared_ptr<trace::Consent> consent_;
};

} // namespace fuselens::ui
