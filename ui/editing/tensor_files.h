#pragma once

#include "ui/window/main_window.h"

namespace fuselens::ui {

/// Loads the selected node's tensor from a .npy file, or saves it as one.
class TensorFiles : public QObject {
    Q_OBJECT

public:
    explicit TensorFiles(MainWindow& window);

    /// Adds its commands to the Edit menu.
    QList<QAction*> addCommands();

    /// Into a parameter or constant, as an edit, or as the value of an input. Both run in the background.
    void load(const QString& path);
    /// What the node holds, or else computes.
    void save(const QString& path);

private:
    void chooseFile(bool toSave);

    MainWindow& window_;
    Document& document_;
    Job loading_, saving_;
};

} // namespace fuselens::ui
