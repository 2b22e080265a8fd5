#pragma once

#include "core/trace/trace.h"
#include "ui/scene/view_options.h"

#include <QByteArray>
#include <QString>

namespace fuselens::ui::lessons {

/// A PDF of 16:9 slides on one stage of a Trace: a title slide, then one for each Step, with its sentences, its picture
/// and its verdicts. Any thread may call it. Throws only Cancelled.
QByteArray slidesOf(const std::shared_ptr<const trace::Trace>& trace, std::size_t run, const QString& sourceTitle,
                    layout::Direction direction = layout::Direction::TopDown, const Progress& progress = {});

} // namespace fuselens::ui::lessons
