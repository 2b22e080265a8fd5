#include "ui/canvas/scene_thread.h"

#include "ui/canvas/alignment.h"

namespace fuselens::ui {

SceneThread::~SceneThread()
{
    cancel();
}

void SceneThread::start(SceneRequest request, std::optional<std::size_t> stage)
{
    progress_ = {};
    busy_ = true;
    pool_.send([this, stage, request = std::make_shared<SceneRequest>(std::move(request)), progress = progress_] {
        const auto report = [&](bool done, auto signal) {
            pool_.reply([this, progress, done, signal] {
                if (progress.cancelled())
                    return;
                busy_ = !done;
                signal();
            });
        };
        try {
            if (!maker_)
                maker_ = std::make_unique<SceneMaker>();
            if (!stage) {
                request->preview = [&](Scenes part) {
                    bringTogether(part);
                    report(false, [this, scenes = std::make_shared<const Scenes>(std::move(part))] {
                        emit previewed(scenes);
                    });
                };
            }
            Scenes drawn =
                stage ? scenesOfStage(*maker_, *request, *stage, progress) : maker_->make(*request, progress);
            if (!stage)
                bringTogether(drawn);
            const auto scenes = std::make_shared<const Scenes>(std::move(drawn));
            report(true, [this, scenes] { emit made(scenes); });
            if (!stage && request->followStep)
                maker_->prepareNext(request->cursor, scenes->options, progress);
        } catch (const Cancelled&) {
            // Whoever cancelled is no longer waiting.
        } catch (const std::exception& error) {
            report(true, [this, cause = QString(error.what())] { emit failed(cause); });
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
