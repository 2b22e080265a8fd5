#include "core/sources/consent.h"

#include "core/base/error.h"

namespace fuselens::trace {

namespace {

class Guarded : public Action {
public:
    Guarded(Stage stage, std::shared_ptr<const Consent> consent)
        : stage_(std::move(stage)), consent_(std::move(consent))
    {
    }

    void perform(Workbench& bench) const override
    {
        if (consent_->isLackingFor(stage_))
            throw Error("the command came with the workspace, and has not been accepted");
        stage_.action->perform(bench);
    }

    std::string summary() const override { return stage_.action->summary(); }
    std::optional<std::string> commandLine() const override { return stage_.action->commandLine(); }
    SavedStage saved(const Progress& progress) const override { return stage_.action->saved(progress); }
    std::shared_ptr<const Action> renewed() const override { return std::make_shared<Guarded>(*this); }

private:
    Stage stage_;
    std::shared_ptr<const Consent> consent_;
};

} // namespace

void Consent::require(const std::string& command)
{
    const std::scoped_lock lock(mutex_);
    lacking_.insert(command);
}

void Consent::give(const std::string& command)
{
    const std::scoped_lock lock(mutex_);
    lacking_.erase(command);
}

bool Consent::isLackingFor(const Stage& stage) const
{
    const std::optional<std::string> command = stage.behaviour()->commandLine();
    const std::scoped_lock lock(mutex_);
    return command && lacking_.contains(*command);
}

Stage needingConsent(Stage stage, std::shared_ptr<const Consent> consent)
{
    stage.action = std::make_shared<Guarded>(stage, std::move(consent));
    return stage;
}

} // namespace fuselens::trace
