#pragma once

#include "ui/document/thread_pool.h"
#include "ui/scene/scene_maker.h"

#include <QObject>

namespace fuselens::ui {

/// Runs a SceneMaker off the UI thread, one request at a time.
class SceneThread : public QObject {
    Q_OBJECT

public:
    SceneThread() = default;
    ~SceneThread() override;

    bool isBusy() const { return busy_; }
    double fraction() const { return progress_.fraction(); }

    /// Only while it is not busy. With a stage, which ends at the cursor, the scenes are of all of it.
    void start(SceneRequest request, std::optional<std::size_t> stage = std::nullopt);
    /// Nothing more is heard of the request in hand, and another may be started at once.
    void cancel();
    /// Cancels, and lets go of every drawing.
    void forget();
    /// Frees scenes on the thread, since the last hold on a large graph takes a while to drop.
    void dispose(std::shared_ptr<const Scenes> scenes);

signals:
    /// A part of the picture, while it is still busy with the whole.
    void previewed(std::shared_ptr<const fuselens::ui::Scenes> scenes);
    void made(std::shared_ptr<const fuselens::ui::Scenes> scenes);
    void failed(const QString& cause);

private:
    std::unique_ptr<SceneMaker> maker_; ///< Touched only on the thread.
    Progress progress_;
    bool busy_ = false;
    ThreadPool pool_{1};
};

} // namespace fuselens::ui
