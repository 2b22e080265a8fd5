#pragma once

#include "core/diagnosis/bisect.h"

#include <string>

namespace fuselens::ui {

/// One HTML page for a bug report, with the verdict, every stage and pictures of the Steps. It has no scripts and loads
/// nothing. Needs a QGuiApplication, and runs on any thread. Throws only Cancelled.
std::string reportPage(const std::string& title, const std::shared_ptr<const trace::Trace>& trace,
                       const trace::Bisection& bisection, const Progress& progress = {});

} // namespace fuselens::ui
