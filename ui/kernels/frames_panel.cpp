#include "ui/kernels/frames_panel.h"

#include "core/formats/inductor/compile_log.h"
#include "ui/window/main_window.h"

namespace fuselens::ui {

using formats::Frame;

FramesPanel::FramesPanel(MainWindow& window) : window_(window)
{
    window.addTab(tr("Graph breaks"), this);
    window.setTabVisible(this, false);
    connect(&window.document(), &Document::opened, this, &FramesPanel::list);
}

void FramesPanel::list()
{
    const Source& source = window_.document().source();
    const bool hasAny = source.log && hasEvents(*source.log);
    std::vector<Note> notes;
    for (const Frame& frame : hasAny ? source.log->frames : std::vector<Frame>()) {
        if (frame.id.empty())
            continue;
        const QString title = oneLine(frame.title());
        notes.push_back({{}, {{title, Ink::Text, true}}});
        for (const GraphChoice& choice : source.choices) {
            if (!choice.title.startsWith(title + ": ") || !choice.passes.empty())
                continue;
            trace::Request request = source.request;
            request.graph = choice.graph;
            request.passes.clear();
            append(notes.back().tail, "   ",
                   Span::link(choice.title.sliced(title.size() + 2).section(',', 0, 0),
                              [this, request] { window_.open(request); }));
        }
        for (const Frame::Event& event : frame.events) {
            const bool breaks = event.kind == Frame::Event::Kind::GraphBreak;
            notes.push_back({{breaks ? "✂" : "↻", Ink::Warning}, {{oneLine(event.headline()) + ".  "}}});
            notes.back().text.push_back({.text = oneLine(event.code), .monospace = true});
            notes.back().text.push_back({"  " + oneLine(event.explanation), Ink::Muted});
        }
    }
    setNotes(notes.size(), [notes](std::size_t row) { return notes[row]; }, {});
    window_.setTabVisible(this, hasAny);
    if (hasAny)
        window_.showPanel(this);
}

} // namespace fuselens::ui
