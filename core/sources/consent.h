#pragma once

#include "core/trace/stage.h"

#include <mutex>
#include <set>

namespace fuselens::trace {

/// The commands that came from a file, and that the user has yet to see and accept. For any thread.
class Consent {
public:
    void require(const std::string& command);
    void give(const std::string& command);
    /// Whether the stage would run such a command.
    bool isLackingFor(const Stage& stage) const;

private:
    mutable std::mutex mutex_;
    std::set<std::string> lacking_;
};

/// The stage, but failing instead of running for as long as `consent` is lacking, however it comes to be switched on.
Stage needingConsent(Stage stage, std::shared_ptr<const Consent> consent);

} // namespace fuselens::trace
