#pragma once

#include <QFileSystemWatcher>
#include <QTimer>

#include <functional>

namespace fuselens::ui {

class Debugger;
class MainWindow;

/// Reads the open files again when they change. It keeps the place, the selected node, the passes and the verdict.
class Reloader : public QObject {
    Q_OBJECT

public:
    Reloader(MainWindow& window, Debugger& debugger);

    void reload();

private:
    /// Watches what is there now, and returns its names, sizes and times.
    QStringList survey();
    void checkFiles();

    MainWindow& window_;
    Debugger& debugger_;
    QFileSystemWatcher watcher_;
    QTimer quiet_; ///< Runs out when a compiler has stopped writing.
    QStringList fingerprint_;
    std::string inputsFolder_;      ///< The one that is watched.
    std::function<void()> restore_; ///< For when a reload has run.
    bool isReopened_ = false;
};

} // namespace fuselens::ui
