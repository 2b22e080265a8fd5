#pragma once

#include "core/base/file_system.h"
#include "core/sources/workspace.h"
#include "ui/window/main_window.h"

namespace fuselens::ui {

class SavedCommands;
class TextPanel;

/// Saves a window's graph or workspace, opens workspaces, and knows when there is work to lose.
class Saving : public QObject {
    Q_OBJECT

public:
    /// Adds its commands to the File menu.
    explicit Saving(MainWindow& window);

    /// Trying other passes on a file is not work to lose. Edits, typed text, rules, and any change to a workspace are.
    bool hasUnsavedWork() const;
    /// Asks, if there is any, and saves it if the user says so.
    bool mayDiscard();

    /// What the window holds now, for a Job to write. With `weights`, the tensors go there.
    std::function<std::string(const Progress&)> snapshot(std::shared_ptr<trace::WeightsFile> weights = {}) const;

    /// Both run in the background, and report a failure in the window.
    void saveWorkspace(const QString& path);
    /// The graph after the Step. With no `format`, the extension decides.
    void saveGraph(const QString& path, const std::string& format = {});

    /// A workspace that was `recovered` has no path of its own, and counts as unsaved.
    enum class Origin : std::uint8_t { Saved, Recovered };
    void openWorkspace(const QString& path, Origin origin, Landing landing = {},
                       trace::Commands commands = trace::Commands::Withhold);

signals:
    /// hasUnsavedWork() may be different, or the work itself.
    void workChanged();
    /// A save has ended, well or badly.
    void finished();

private:
    struct Opening;
    void openBytes(std::shared_ptr<Opening> opening, trace::Commands commands);
    /// With `expected`, saves nothing if the file turns out to be another.
    void startSaving(const QString& path, std::optional<FileStamp> expected);
    bool hasUnsavedDraft() const;
    bool chooseAndSaveWorkspace(bool askForPath);
    void chooseAndSaveGraph();
    QString suggestedPath(const QString& extension) const;
    void greet();
    void restoreView();

    MainWindow& window_;
    Document& document_;
    TextPanel& text_;
    SavedCommands* commands_;
    Job workspaceJob_, graphJob_;
    /// The workspace's file and the draft in it, as this window last read or wrote them.
    std::optional<FileStamp> stamp_;
    std::optional<std::string> savedDraft_;
    std::shared_ptr<Opening> opening_;
    /// Counts changes and openings, so that a save knows whether what it wrote is still what is open.
    std::uint64_t changes_ = 0, openings_ = 0;
};

} // namespace fuselens::ui
