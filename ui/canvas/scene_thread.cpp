#include "ui/canvas/scene_thread.h"

namespace fuselens::ui {

SceneThread::~SceneThread()
{
    cancel();
}

void SceneThread::start(SceneRequest request)
{
    progress_ = {};
    busy_ = true;
    pool_.send([this, request = std::make_shared<SceneRequest>(std::move(request)), progress = progress_] {
        const auto report = [&](auto signal) {
            pool_.reply([this, progress, signal] {
                if (progress.cancelled())
                    return;
                busy_ = false;
                signal();
            });
        };
        try {
            if (!maker_)
                maker_ = std::make_unique<SceneMaker>();
            report([this, scenes = std::make_shared<const Scenes>(maker_->make(*request, progress))] {
                emit made(scenes);
            });
        } catch (const Cancelled&) {
            // Whoever cancelled is no longer waiting.
        } catch (const std::exception& error) {
            report([this, cause = QString(error.what())] { emit failed(cause); });
        }
    });
}

void SceneThread::cancel()
{
    progress_.cancel();
    busy_ = false;
}

void SceneThread::forget()
{
    cancel();
    pool_.send([this] { maker_.reset(); });
}

void SceneThread::dispose(std::shared_ptr<const Scenes> scenes)
{
    pool_.send([scenes = std::move(scenes)] {});
}

} // namespace fuselens::ui
