#pragma once

#include "ui/widgets/note_list.h"

namespace fuselens::ui {

class MainWindow;

/// Dynamo's graph breaks and recompilations, frame by frame. The tab is there only if the log has some.
class FramesPanel : public NoteList {
    Q_OBJECT

public:
    explicit FramesPanel(MainWindow& window);

private:
    void list();

    MainWindow& window_;
};

} // namespace fuselens::ui
